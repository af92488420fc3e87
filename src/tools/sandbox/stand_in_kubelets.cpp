#include "tools/sandbox/stand_in_kubelets.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <utility>

#include "clients/http/curl_transport.h"
#include "dialects/fields.h"
#include "tools/sandbox/pod_reports.h"
#include "tools/sandbox/vgpu_plugin.h"
#include "tools/sandbox/watch_cache.h"

namespace muster::sandbox {
namespace {

using dialects::Phase;

constexpr Duration kRetryPeriod{500};
constexpr int kExitOnSigterm = 143;
constexpr int kExitOfUnstarted = 137;

// A node without conditions counts as alive, since tests make such nodes.
bool has_dead_kubelet(const formats::Value& node) {
  const formats::Value ready = dialects::find_condition(node["status"], "Ready");
  return (ready && ready["status"].text() != "True") ||
         std::ranges::count(dialects::decode_taints(node["spec"]["taints"]), kUnreachableTaint,
                            &Taint::key) > 0;
}

struct NodeCapacity {
  explicit NodeCapacity(const formats::Value& node)
      : allocatable(dialects::decode_resources(node["status"]["allocatable"])),
        is_dead(has_dead_kubelet(node)),
        has_vgpu_plugin(node["metadata"]["annotations"][kVgpuRegister]) {}
  Resources allocatable;
  bool is_dead;
  bool has_vgpu_plugin;
};

// What only the kubelet knows about a pod.
struct Run {
  std::optional<kube::Instant> started;
  std::string lacking_resource;  // why it was rejected
  bool was_refused_by_plugin = false;
  std::optional<VgpuPod> allocated;  // as the plugin left it; the watch may lag
  std::string answered_version;      // each version of the pod gets at most one write
  kube::Transport::Ticket exit_timer = 0;
};

// The loop that acts as every node's kubelet. Each write changes a pod, and the watch event for
// that change leads to the next write.
class KubeletLoop {
 public:
  KubeletLoop(kube::Transport& transport, std::atomic<int>& rejections)
      : transport_(transport),
        rejections_(rejections),
        nodes_(transport, {"/api/v1/nodes", "name", [this] { sync_all(); },
                           [this](const std::string& name) { sync_node(name); }}),
        jobs_(transport, {"/apis/batch/v1/jobs", "uid",
                          [this] {
                            knows_jobs_ = true;
                            sync_all();
                          },
                          [this](const std::string& uid) { sync_job(uid); }}),
        pods_(transport, {"/api/v1/pods?fieldSelector=" + kube::escape("spec.nodeName!="), "uid",
                          [this] { sync_all(); }, [this](const std::string& uid) { sync(uid); }}) {}

 private:
  void sync_all() {
    std::erase_if(runs_, [&](const auto& run) { return !pods_.find(run.first); });
    sync_where([](const BoundPod& /*pod*/) { return true; });
  }

  void sync_node(const std::string& name) {
    sync_where([&](const BoundPod& pod) { return pod.spec.node == name; });
  }

  void sync_job(const std::string& uid) {
    const ContainerScript* job = jobs_.find(uid);
    if (!job) return;
    const auto is_its = [&](const BoundPod& pod) { return pod.owner && pod.owner->uid == uid; };
    if (job->runs_for || waiting_jobs_.erase(uid) > 0) sync_where(is_its);
  }

  void sync_where(const std::function<bool(const BoundPod&)>& concerned) {
    // Running pods are synced first, so that their resources are counted before another pod is
    // admitted.
    for (const bool running : {true, false}) {
      for (const auto& [uid, pod] : pods_.items()) {
        if ((pod.phase == Phase::Running) == running && concerned(pod)) sync(uid);
      }
    }
  }

  void sync(const std::string& uid) {
    const BoundPod* pod = pods_.find(uid);
    if (!pod) runs_.erase(uid);
    if (!pod || !knows_jobs_) return;
    if (!nodes_.find(pod->spec.node) || nodes_.find(pod->spec.node)->is_dead) return;

    Run& run = runs_[uid];
    const bool is_rejected = !run.lacking_resource.empty() || run.was_refused_by_plugin;
    if (!pod->ended() && !run.started && !is_rejected) admit(*pod, run);
    if (run.answered_version == pod->metadata.resource_version) return;
    if (std::optional<kube::Request> request = next_report(*pod, run)) {
      run.answered_version = pod->metadata.resource_version;
      send(uid, std::move(*request));
    }
  }

  void admit(const BoundPod& pod, Run& run) {
    if (pod.phase == Phase::Pending) {
      run.lacking_resource = lacking_resource(pod);
      run.was_refused_by_plugin = run.lacking_resource.empty() && !obtain_vgpus(pod);
    }
    if (run.lacking_resource.empty() && !run.was_refused_by_plugin) {
      run.started = transport_.now();
      pods_by_node_[pod.spec.node].insert(pod.metadata.uid);
    } else {
      ++rejections_;
    }
  }

  // Asks the vGPU plugin once for each container. As the real plugin can, it may take the shares of
  // another pod.
  bool obtain_vgpus(const BoundPod& pod) {
    if (!nodes_.find(pod.spec.node)->has_vgpu_plugin || pod.started != kNever) return true;
    for (const BoundPod::Container& container : pod.containers) {
      if (container.vgpus == 0) continue;
      std::optional<VgpuAllocation> allocation =
          allocate_vgpus(vgpu_pods(pod.spec.node), pod.spec.node, container.vgpus);
      if (!allocation) return false;
      const std::string uid = allocation->pod.uid;
      runs_[uid].allocated = std::move(allocation->pod);
      if (uid != pod.metadata.uid) transport_.after({}, [this, uid] { sync(uid); });
    }
    return true;
  }

  std::vector<VgpuPod> vgpu_pods(const std::string& node) const {
    std::vector<VgpuPod> pods;
    for (const auto& [uid, pod] : pods_.items()) {
      if (pod.vgpus.node != node) continue;
      const auto run = runs_.find(uid);
      pods.push_back(run == runs_.end() ? pod.vgpus : run->second.allocated.value_or(pod.vgpus));
    }
    return pods;
  }

  // Returns a resource that the node lacks for the pod, if any. Resources are free once the API
  // server shows that, which is the soonest that a scheduler can know.
  std::string lacking_resource(const BoundPod& pod) {
    std::set<std::string>& admitted = pods_by_node_[pod.spec.node];
    std::erase_if(admitted, [&](const std::string& uid) {
      const BoundPod* other = pods_.find(uid);
      return !other || other->ended();
    });
    Resources used;
    for (const std::string& uid : admitted) used.add(pods_.find(uid)->spec.shape->requests);

    const Resources& allocatable = nodes_.find(pod.spec.node)->allocatable;
    std::string lacking;
    for (const auto& [name, amount] : pod.spec.shape->requests) {
      const bool is_claimed = pod.extended_claim && allocatable[name] == 0;
      // No plugin offers this resource, and a kubelet ignores a resource that it does not know.
      if (name == "volcano.sh/vgpu-memory-percentage") continue;
      if (amount == 0 || is_claimed || used[name] + amount <= allocatable[name]) continue;
      // A lacking device is reported first, because a kubelet allocates devices before it checks
      // the rest.
      if (lacking.empty() || is_device(name)) lacking = name;
    }
    return lacking;
  }

  std::optional<kube::Request> next_report(const BoundPod& pod, Run& run) {
    if (run.allocated && run.allocated->unallocated != pod.vgpus.unallocated)
      return report_allocation(*run.allocated);
    if (pod.ended()) {
      return pod.metadata.deleting ? std::optional(confirm_deletion(pod)) : std::nullopt;
    }
    if (run.was_refused_by_plugin) return report_failed_allocation(pod);
    if (!run.started) return report_rejected(pod, run.lacking_resource);
    const ContainerScript script = script_of(pod);
    const Time now = transport_.wall_time();
    if (pod.phase == Phase::Pending) {
      if (pod.metadata.deleting) return report_exit(pod, kExitOfUnstarted, now);
      run.started = transport_.now();
      if (!script.cannot_start) return report_running(pod, now);
      if (pod.owner) waiting_jobs_.insert(pod.owner->uid);
      if (pod.waiting_reason == script.cannot_start) return std::nullopt;
      return report_waiting(pod, *script.cannot_start, now);
    }
    if (pod.metadata.deleting)
      return report_exit(pod, script.exit_code_on_stop.value_or(kExitOnSigterm), now);

    if (!script.runs_for) return std::nullopt;
    const auto left =
        std::chrono::ceil<Duration>(*run.started + *script.runs_for - transport_.now());
    if (left <= Duration::zero()) return report_exit(pod, 0, now);
    transport_.cancel(run.exit_timer);
    run.exit_timer = transport_.after(left, [this, uid = pod.metadata.uid] { sync(uid); });
    return std::nullopt;
  }

  ContainerScript script_of(const BoundPod& pod) const {
    ContainerScript script = pod.script;
    if (const ContainerScript* job = pod.owner ? jobs_.find(pod.owner->uid) : nullptr)
      script.fill_in_from(*job);
    return script;
  }

  void send(const std::string& uid, kube::Request request) {
    transport_.send(std::move(request), [this, uid](const kube::Response& response) {
      const bool change_is_coming =
          response.ok() || response.status == 404 || response.status == 409;
      if (change_is_coming) return;
      transport_.after(kRetryPeriod, [this, uid] {
        runs_[uid].answered_version.clear();
        sync(uid);
      });
    });
  }

  kube::Transport& transport_;
  std::atomic<int>& rejections_;
  std::map<std::string, Run> runs_;                            // by pod uid
  std::map<std::string, std::set<std::string>> pods_by_node_;  // admitted pods' uids, by node
  std::set<std::string> waiting_jobs_;  // uids of Jobs with a pod that cannot start
  bool knows_jobs_ = false;             // until then a pod could ignore its Job's script
  WatchCache<NodeCapacity> nodes_;
  WatchCache<ContainerScript> jobs_;
  WatchCache<BoundPod> pods_;
};

}  // namespace

StandInKubelets::StandInKubelets(http::ApiServer server)
    : thread_([this, server = std::move(server)](const std::stop_token& stop) {
        http::CurlTransport transport(server);
        // NOLINTNEXTLINE(misc-const-correctness): callbacks change it
        KubeletLoop loop(transport, rejections_);
        transport.run(stop);
      }) {}

}  // namespace muster::sandbox
