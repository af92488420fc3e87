#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clients/kube/http.h"
#include "dialects/core/pod.h"
#include "formats/value.h"
#include "model/time.h"
#include "tools/sandbox/vgpu_plugin.h"

// What a kubelet reads of a pod, and what it writes about one.
namespace muster::sandbox {

// What a pod's containers do, by the annotations of the pod or its Job. A missing or malformed
// annotation gives an absent value, because a kubelet has nowhere to report it.
struct ContainerScript {
  explicit ContainerScript(const formats::Value& object);

  void fill_in_from(const ContainerScript& job);

  std::optional<Duration> runs_for;
  std::optional<int> exit_code_on_stop;
  std::optional<std::string> cannot_start;  // the containers' waiting reason
};

struct BoundPod : dialects::Pod {
  explicit BoundPod(const formats::Value& object);

  struct Container {
    std::string name;
    std::string image;
    size_t vgpus = 0;
  };

  ContainerScript script;
  VgpuPod vgpus;
  std::vector<Container> containers;
  std::string waiting_reason;  // as last reported
};

// Whether a device plugin would offer the resource.
inline bool is_device(const std::string& resource) {
  return resource.find('/') != std::string::npos;
}

// Each request is refused with 409 if the pod has changed since this version.
kube::Request report_waiting(const BoundPod& pod, const std::string& reason, Time now);
kube::Request report_running(const BoundPod& pod, Time now);
kube::Request report_exit(const BoundPod& pod, int exit_code, Time now);
kube::Request report_rejected(const BoundPod& pod, const std::string& lacking_resource);
kube::Request report_failed_allocation(const BoundPod& pod);
kube::Request confirm_deletion(const BoundPod& pod);

}  // namespace muster::sandbox
