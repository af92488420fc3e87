#include "sandbox/kubelets.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <utility>

#include "dialects/fields.h"
#include "net/curl_transport.h"
#include "sandbox/mirror.h"
#include "sandbox/pod_reports.h"

namespace muster::sandbox {
namespace {

using dialects::Phase;

constexpr Duration kRetryPeriod{500};
constexpr int kExitOnSigterm = 143;

struct NodeRoom {
  explicit NodeRoom(const objects::Value& node)
      : allocatable(dialects::decode_resources(node["status"]["allocatable"])),
        is_dead(std::ranges::count(dialects::decode_taints(node["spec"]["taints"]),
                                   kUnreachableTaint, &Taint::key) > 0) {}
  Resources allocatable;
  bool is_dead;
};

struct JobLength {
  explicit JobLength(const objects::Value& job) : runs_for(decode_runs_for(job)) {}
  std::optional<Duration> runs_for;
};

// What only the kubelet knows about a pod.
struct Run {
  std::optional<kube::Instant> started;
  std::string lacking_resource;  // why it was rejected
  std::string answered_version;  // each version of the pod gets at most one write
  kube::Transport::Ticket exit_timer = 0;
};

// Every write changes the pod, and the change that comes back leads to the next write.
class Fleet {
 public:
  Fleet(kube::Transport& transport, std::atomic<int>& rejections)
      : transport_(transport),
        rejections_(rejections),
        nodes_(transport, {"/api/v1/nodes", "name", [this] { sync_all(); },
                           [this](const std::string& name) { sync_node(name); }}),
        jobs_(transport, {"/apis/batch/v1/jobs", "uid", [this] { sync_all(); },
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
    const JobLength* job = jobs_.find(uid);
    if (!job || !job->runs_for) return;
    sync_where([&](const BoundPod& pod) { return pod.owner && pod.owner->uid == uid; });
  }

  void sync_where(const std::function<bool(const BoundPod&)>& concerned) {
    // Pods that run already take their room before any other is admitted.
    for (const bool running : {true, false}) {
      for (const auto& [uid, pod] : pods_.items()) {
        if ((pod.phase == Phase::Running) == running && concerned(pod)) sync(uid);
      }
    }
  }

  void sync(const std::string& uid) {
    const BoundPod* pod = pods_.find(uid);
    if (!pod) runs_.erase(uid);
    if (!pod || !nodes_.find(pod->spec.node) || nodes_.find(pod->spec.node)->is_dead) return;

    Run& run = runs_[uid];
    if (!pod->ended() && !run.started && run.lacking_resource.empty()) admit(*pod, run);
    if (run.answered_version == pod->metadata.version) return;
    if (std::optional<kube::Request> request = next_report(*pod, run)) {
      run.answered_version = pod->metadata.version;
      send(uid, std::move(*request));
    }
  }

  void admit(const BoundPod& pod, Run& run) {
    if (pod.phase == Phase::Pending) run.lacking_resource = lacking_resource(pod);
    if (run.lacking_resource.empty()) {
      run.started = transport_.now();
      residents_[pod.spec.node].insert(pod.metadata.uid);
    } else {
      ++rejections_;
    }
  }

  // Room is free once the API server shows it so, which is the soonest that a scheduler may know.
  std::string lacking_resource(const BoundPod& pod) {
    std::set<std::string>& residents = residents_[pod.spec.node];
    std::erase_if(residents, [&](const std::string& uid) {
      const BoundPod* resident = pods_.find(uid);
      return !resident || resident->ended();
    });
    Resources used;
    for (const std::string& uid : residents) used.add(pods_.find(uid)->spec.shape->requests);

    const Resources& allocatable = nodes_.find(pod.spec.node)->allocatable;
    for (const auto& [name, amount] : pod.spec.shape->requests) {
      const bool is_claimed = pod.extended_claim && allocatable[name] == 0;
      if (amount > 0 && !is_claimed && used[name] + amount > allocatable[name]) return name;
    }
    return {};
  }

  std::optional<kube::Request> next_report(const BoundPod& pod, Run& run) {
    if (pod.ended()) {
      return pod.metadata.deleting ? std::optional(confirm_deletion(pod)) : std::nullopt;
    }
    if (!run.started) return report_rejected(pod, run.lacking_resource);
    if (pod.metadata.deleting) return report_exit(pod, kExitOnSigterm, transport_.wall_time());
    if (pod.phase == Phase::Pending) return report_running(pod, transport_.wall_time());

    const std::optional<Duration> length = runs_for(pod);
    if (!length) return std::nullopt;
    const auto left = std::chrono::ceil<Duration>(*run.started + *length - transport_.now());
    if (left <= Duration::zero()) return report_exit(pod, 0, transport_.wall_time());
    transport_.cancel(run.exit_timer);
    run.exit_timer = transport_.after(left, [this, uid = pod.metadata.uid] { sync(uid); });
    return std::nullopt;
  }

  std::optional<Duration> runs_for(const BoundPod& pod) const {
    if (pod.runs_for || !pod.owner) return pod.runs_for;
    const JobLength* job = jobs_.find(pod.owner->uid);
    return job ? job->runs_for : std::nullopt;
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
  std::map<std::string, Run> runs_;                         // by pod uid
  std::map<std::string, std::set<std::string>> residents_;  // admitted pods' uids, by node
  Mirror<NodeRoom> nodes_;
  Mirror<JobLength> jobs_;
  Mirror<BoundPod> pods_;
};

}  // namespace

Kubelets::Kubelets(net::ApiServer server)
    : thread_([this, server = std::move(server)](const std::stop_token& stop) {
        net::CurlTransport transport(server);
        Fleet fleet(transport, rejections_);  // NOLINT(misc-const-correctness): callbacks change it
        transport.run(stop);
      }) {}

}  // namespace muster::sandbox
