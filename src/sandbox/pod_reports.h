#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dialects/pod.h"
#include "kube/http.h"
#include "model/time.h"
#include "objects/value.h"

// What a kubelet reads of a pod, and what it writes about one.
namespace muster::sandbox {

// None where the annotation is missing or malformed: a kubelet has nobody to complain to.
std::optional<Duration> decode_runs_for(const objects::Value& object);

struct BoundPod : dialects::Pod {
  explicit BoundPod(const objects::Value& object);

  struct Container {
    std::string name;
    std::string image;
  };

  std::optional<Duration> runs_for;
  std::vector<Container> containers;
};

// Each request is refused with 409 if the pod has changed since this version.
kube::Request report_running(const BoundPod& pod, Time now);
kube::Request report_exit(const BoundPod& pod, int exit_code, Time now);
kube::Request report_rejected(const BoundPod& pod, const std::string& lacking_resource);
kube::Request confirm_deletion(const BoundPod& pod);

}  // namespace muster::sandbox
