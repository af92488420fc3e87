#include "harness/gang_load.h"

#include <map>
#include <random>
#include <set>

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "clients/http/curl_transport.h"
#include "support/manifests.h"
#include "tools/sandbox/watch_cache.h"

namespace muster::test {
namespace {

constexpr size_t kGangsAtOnce = 9;
constexpr int kGpusPerNode = 8;
constexpr const char* kAllPods = "/api/v1/namespaces/default/pods";
constexpr const char* kAllJobs = "/apis/batch/v1/namespaces/default/jobs";

// A pod, decoded without the product's dialects so that the check is independent.
struct SeenPod {
  explicit SeenPod(const formats::Value& pod)
      : gang(pod["metadata"]["labels"]["app"].text()),
        node(pod["spec"]["nodeName"].text()),
        phase(pod["status"]["phase"].text()),
        is_leaving(pod["metadata"]["deletionTimestamp"]),
        gpus(*pod["spec"]["containers"]
                  .items()[0]["resources"]["limits"]["nvidia.com/gpu"]
                  .integer()) {}

  bool takes_room() const { return !node.empty() && phase != "Failed"; }

  std::string gang;
  std::string node;
  std::string phase;
  bool is_leaving;
  int64_t gpus;
};

}  // namespace

class GangLoad::Driver {
 public:
  Driver(GangLoad& load, kube::Transport& transport, Options options)
      : load_(load), transport_(transport), options_(options) {}

 private:
  struct Gang {
    int pods = 0;
    bool is_job = false;
    bool is_queued = false;
    bool is_whole = false;
    std::set<std::string> bound = {};  // the uids of all its pods that ever were
  };

  void submit() {
    const int number = load_.submitted_++;
    const std::string name = fmt::format("g{}", number);
    const Gang& gang =
        gangs_[name] = {2 + static_cast<int>(random_() % 3), number % 3 != 0, number % 3 == 1};
    const Work work{
        .name = name,
        .pods = gang.pods,
        .gpus = 4 << random_() % 2,
        .annotations = kRequireRack,
        .spec = fmt::format(
            "schedulerName: muster, affinity: {{podAntiAffinity: {{"
            "requiredDuringSchedulingIgnoredDuringExecution: [{{topologyKey: "
            "kubernetes.io/hostname, labelSelector: {{matchLabels: {{app: {}}}}}}}]}}}}",
            name),
        .queue = gang.is_queued ? "team" : ""};
    if (gang.is_job) {
      // A queued Job is created suspended, as the webhook would make it.
      create(kAllJobs, absl::StrReplaceAll(
                           indexed_job(work),
                           {{"\nspec:", gang.is_queued ? "\nspec:\n  suspend: true" : "\nspec:"}}));
    } else {
      for (const auto pod : absl::StrSplit(pod_group(work), "---\n", absl::SkipEmpty()))
        create(kAllPods, std::string(pod));
    }
    if (!options_.renews_nodes) return;
    create("/api/v1/nodes", absl::StrReplaceAll(rack("spare-" + name, 1), {{"gpu: 8", "gpu: 0"}}));
    if (number >= 10) remove(fmt::format("/api/v1/nodes/spare-g{}-n0", number - 10));
  }

  void create(std::string path, std::string manifest) {
    insist({"POST", std::move(path), std::move(manifest), "application/yaml"});
  }

  void remove(std::string path) {
    insist({"DELETE", std::move(path), R"({"propagationPolicy":"Background"})"});
  }

  // Retries a request until it has taken effect. A 409 or 404 means that an earlier try worked.
  void insist(const kube::Request& request) {
    transport_.send(request, [this, request](const kube::Response& response) {
      const int as_wanted = request.method == "POST" ? 409 : 404;
      if (response.ok() || response.status == as_wanted) return;
      transport_.after(Duration(200), [this, request] { insist(request); });
    });
  }

  void look() {
    std::map<std::string, int64_t> gpus_on;
    std::map<std::string, std::vector<const SeenPod*>> members;
    int64_t quota_used = 0;
    for (const auto& [uid, pod] : pods_.items()) {
      if (pod.takes_room() && (gpus_on[pod.node] += pod.gpus) > kGpusPerNode)
        complain(pod.node + " is overfilled");
      const auto gang = gangs_.find(pod.gang);
      if (gang == gangs_.end() || pod.node.empty()) continue;
      members[pod.gang].push_back(&pod);
      load_.binds_ += static_cast<int>(gang->second.bound.insert(uid).second);
      quota_used += gang->second.is_queued ? pod.gpus : 0;
    }
    if (quota_used > kQuota) complain("the quota is exceeded");
    int partial = 0;
    for (const auto& [name, pods] : members) {
      check(name, pods);
      partial += static_cast<int>(std::ssize(pods) < gangs_.at(name).pods);
    }
    load_.partial_ = partial;
    while (load_.submits_ && gangs_.size() < kGangsAtOnce) submit();
  }

  void check(const std::string& name, const std::vector<const SeenPod*>& pods) {
    Gang& gang = gangs_.at(name);
    std::set<std::string> nodes;
    std::set<std::string> racks;
    int running = 0;
    for (const SeenPod* pod : pods) {
      if (pod->is_leaving || pod->phase == "Failed") complain(name + " has lost a pod");
      nodes.insert(pod->node);
      racks.insert(pod->node.substr(0, pod->node.rfind('-')));
      running += static_cast<int>(pod->phase == "Running");
    }
    if (std::ssize(gang.bound) > gang.pods) complain(name + " was started twice");
    if (nodes.size() < pods.size()) complain(name + " has two pods on one node");
    if (racks.size() > 1) complain(name + " is in several racks");
    if (running == gang.pods && !std::exchange(gang.is_whole, true))
      transport_.after(options_.run_time, [this, name] { finish(name); });
  }

  void finish(const std::string& name) {
    remove(gangs_.at(name).is_job ? fmt::format("{}/{}", kAllJobs, name)
                                  : fmt::format("{}?labelSelector=app%3D{}", kAllPods, name));
    gangs_.erase(name);
    ++load_.finished_;
  }

  void complain(const std::string& breach) {
    if (std::ranges::count(load_.breaches_, breach) == 0) load_.breaches_.push_back(breach);
  }

  GangLoad& load_;
  kube::Transport& transport_;
  Options options_;
  std::mt19937 random_{1};
  std::map<std::string, Gang> gangs_;
  sandbox::WatchCache<SeenPod> pods_{
      transport_, {kAllPods, "uid", [this] { look(); }, [this](const std::string&) { look(); }}};
};

GangLoad::GangLoad(http::ApiServer server, Options options)
    : thread_([this, server = std::move(server), options](const std::stop_token& stop) {
        http::CurlTransport transport(server);
        // NOLINTNEXTLINE(misc-const-correctness): callbacks change it
        Driver driver(*this, transport, options);
        transport.run(stop);
      }) {}

std::vector<std::string> GangLoad::breaches() {
  thread_ = {};
  return breaches_;
}

}  // namespace muster::test
