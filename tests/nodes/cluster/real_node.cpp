#include "nodes/cluster/real_node.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include <absl/strings/str_split.h>

#include "nodes/cluster/image.h"
#include "nodes/machine/layout.h"
#include "nodes/machine/system.h"

namespace muster::test {
namespace {

constexpr std::string_view kKubeletConfig = R"(apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {{x509: {{clientCAFile: "{authority}"}}, webhook: {{enabled: false}}}}
authorization: {{mode: AlwaysAllow}}
resolvConf: ""
# It is to change nothing of the host's.
protectKernelDefaults: true
makeIPTablesUtilChains: false
volumePluginDir: /var/lib/kubelet/volume-plugins
# The defaults need CAP_SYS_RESOURCE.
oomScoreAdj: 0
maxOpenFiles: 4096
# The host's swap and free disk space are no reason to stop or to evict.
failSwapOn: false
imageGCHighThresholdPercent: 100
evictionHard: {{memory.available: 1Mi}}
{timings})";

constexpr std::string_view kQuickTimings = R"(nodeLeaseDurationSeconds: 4
nodeStatusUpdateFrequency: 2s
nodeStatusReportFrequency: 5m
)";

constexpr std::string_view kContainerdConfig = R"(version = 2
# The first would write to the host's /opt, and the second load a kernel module.
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]

[plugins."io.containerd.grpc.v1.cri"]
  disable_apparmor = true
  restrict_oom_score_adj = true
  sandbox_image = "{image}"

[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "{programs}"
  conf_dir = "{networks}"
)";

constexpr std::string_view kPodNetwork = R"({{
  "cniVersion": "1.0.0",
  "name": "pods",
  "plugins": [{{"type": "bridge", "isDefaultGateway": true, "ipam": {{"type": "host-local", "subnet": "{}"}}}}]
}})";

// Those of the sandbox's nodes.
std::string labels_of(const std::string& node) {
  const std::vector<std::string> parts = absl::StrSplit(node, '-');
  return fmt::format("pool=gpu,example.com/block={},example.com/rack={}", parts.at(0), parts.at(1));
}

}  // namespace

RealNode::RealNode(const sandbox::ControlPlane& plane, Options options)
    : options_(std::move(options)), folder_(plane.folder().path() / options_.name) {
  for (const char* inner : {"networks", kPreparedFolder, kUnhealthyFolder})
    std::filesystem::create_directories(folder_ / inner);
  std::filesystem::create_symlink(options_.images, folder_ / kImagesFolder);
  std::filesystem::create_symlink(plane.kubeconfig(), folder_ / kKubeconfigFile);
  write_text(folder_ / "ca.crt", plane.authority().certificate());
  write_text(
      folder_ / kKubeletConfigFile,
      fmt::format(kKubeletConfig, fmt::arg("authority", (folder_ / "ca.crt").string()),
                  fmt::arg("timings", options_.timings == Timings::Quick ? kQuickTimings : "")));
  write_text(folder_ / kContainerdConfigFile,
             fmt::format(kContainerdConfig, fmt::arg("image", kShellImage),
                         fmt::arg("programs", debian_file("usr/lib/cni").string()),
                         fmt::arg("networks", (folder_ / "networks").string())));
  write_text(folder_ / "networks/pods.conflist",
             fmt::format(kPodNetwork, pod_range(options_.index)));
}

void RealNode::power_on() {
  if (is_on()) return;
  process_.emplace(std::vector<std::string>{MUSTER_TEST_NODE, folder_,
                                            std::to_string(options_.index), labels_of(name())},
                   folder_ / "node.log");
}

void RealNode::power_off() {
  if (!is_on()) return;
  process_->signal(SIGTERM);
  process_->wait();
  process_.reset();
}

void RealNode::restart_kubelet() {
  write_text(folder_ / kRestartFile, "");
  process_.value().wait_until([this] { return !std::filesystem::exists(folder_ / kRestartFile); });
}

void RealNode::break_gpus(const std::vector<int>& indexes) {
  for (int index = 0; index < kPluginGpus; ++index) {
    const std::filesystem::path mark = folder_ / kUnhealthyFolder / fmt::format("gpu{}", index);
    if (std::ranges::count(indexes, index) > 0) {
      write_text(mark, "");
    } else {
      std::filesystem::remove(mark);
    }
  }
}

std::vector<std::string> RealNode::prepared_devices() const {
  std::vector<std::string> devices;
  for (const auto& claim : std::filesystem::directory_iterator(folder_ / kPreparedFolder)) {
    std::ranges::copy(read_lines(claim.path()), std::back_inserter(devices));
  }
  std::ranges::sort(devices);
  return devices;
}

void RealNode::require_running() {
  if (is_on()) process_->require_running();
}

}  // namespace muster::test
