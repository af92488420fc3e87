#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tools/sandbox/control_plane.h"
#include "tools/sandbox/process.h"

namespace muster::test {

// With Kubernetes' default timings a dead node is noticed after 50 s, and with the quick ones after
// 8 s. A change of its GPUs is reported within 10 s or 2 s.
enum class Timings { Default, Quick };

// A kubelet, containerd and runc, with made-up GPUs from a device plugin and from a DRA driver.
// None of these functions tells the API server anything, or waits for it to notice.
class RealNode {
 public:
  struct Options {
    std::string name;  // "b0-r1-n2" is in the block b0 and the rack r1
    int index = 0;     // it decides the addresses
    Timings timings = Timings::Default;
    std::filesystem::path images;  // a folder of archives
  };

  // The node is powered off at first.
  RealNode(const sandbox::ControlPlane& plane, Options options);
  RealNode(const RealNode&) = delete;
  RealNode& operator=(const RealNode&) = delete;
  ~RealNode() { power_off(); }

  // Boots the node, with what was on its disk.
  void power_on();
  // Kills its kubelet, its runtime and its containers at once.
  void power_off();
  bool is_on() const { return process_.has_value(); }

  // Kills the kubelet and starts another. The containers run on.
  void restart_kubelet();

  // These GPUs of the device plugin are unhealthy from now on, and the others healthy.
  void break_gpus(const std::vector<int>& indexes);

  // The devices of the claims that the kubelet has had the DRA driver prepare.
  std::vector<std::string> prepared_devices() const;

  // Throws if it is on and has failed, with the end of its log.
  void require_running();

  const std::string& name() const { return options_.name; }
  // Of its outermost process, while it is on.
  pid_t pid() const { return process_.value().pid(); }
  // The folder holds kubelet.log and containerd.log.
  const std::filesystem::path& folder() const { return folder_; }

 private:
  Options options_;
  std::filesystem::path folder_;
  std::optional<sandbox::Process> process_;
};

}  // namespace muster::test
