#include "nodes/api_clusters.h"

#include <chrono>
#include <thread>

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "dialects/writes.h"
#include "harness/fixtures.h"
#include "nodes/cluster/shared_cluster.h"
#include "nodes/eviction.h"

namespace muster::test {
namespace {

// Whatever kubelets stand behind a real API server and a real Job controller.
class ApiCluster : public AnyCluster {
 public:
  void create(const std::string& manifests) override {
    if (first_version_.empty()) {
      first_version_ =
          Object(api().client().require({.path = kPods}))["metadata"]["resourceVersion"].text();
    }
    api().create(manifests);
  }

  void bind(const std::string& pod, const std::string& node) override {
    api().client().require(
        {"POST", api().path(kPod, pod) + "/binding",
         fmt::format(R"({{"metadata": {{"name": "{}"}}, "target": {{"name": "{}"}}}})", pod,
                     node)});
  }

  void remove(const std::string& pod) override { api().remove(kPod, pod); }

  void force_remove(const std::string& pod) override {
    api().client().require({"DELETE", api().path(kPod, pod) + "?gracePeriodSeconds=0"});
  }

  void evict(const std::string& pod) override { evict_pod(api(), pod); }

  void set_failed(const std::string& pod) override {
    api().patch_status(kPod, pod, "status: {phase: Failed}");
  }

  void untrack(const std::string& pod) override {
    const dialects::RemoveJobFinalizer write{dialects::decode_pod(api().get(kPod, pod)).metadata};
    api().client().require(dialects::requests_for(write, {}).at(0));
  }

  void set_suspended(const std::string& job, bool suspended) override {
    api().patch(kJob, job, fmt::format("spec: {{suspend: {}}}", suspended));
  }

  std::vector<dialects::Pod> pods() override {
    std::vector<dialects::Pod> pods;
    for (const Object& pod : api().list(kPod)) pods.push_back(dialects::decode_pod(pod));
    return pods;
  }

  dialects::Job job(const std::string& name) override {
    return dialects::decode_job(api().get(kJob, name));
  }

  std::vector<dialects::Pod> history(const std::string& pod) override {
    const std::string events = api().client().require(
        {.path = fmt::format(
             "{}?watch=true&timeoutSeconds=1&resourceVersion={}&fieldSelector=metadata.name={}",
             kPods, first_version_, pod)});
    std::vector<dialects::Pod> states;
    for (const std::string& event :
         std::vector<std::string>(absl::StrSplit(events, '\n', absl::SkipEmpty()))) {
      states.push_back(dialects::decode_pod(Object(event)["object"]));
    }
    return states;
  }

  std::string waiting_reason(const std::string& pod) override {
    const Object object = api().get(kPod, pod);
    const std::vector<formats::Value> containers = object["status"]["containerStatuses"].items();
    return containers.empty() ? "" : containers[0]["state"]["waiting"]["reason"].text();
  }

  bool wait_until(const std::function<bool()>& holds) override {
    return eventually([&] { return holds() ? 1 : 0; }, 1);
  }

  // The Job controller gathers changes for a second, and a kubelet looks at its containers as
  // often.
  void settle() override { std::this_thread::sleep_for(std::chrono::seconds(3)); }

 private:
  virtual Api& api() = 0;

  static constexpr const char* kPods = "/api/v1/namespaces/default/pods";
  std::string first_version_;
};

class ClusterOfRealNodes final : public ApiCluster {
 public:
  ClusterOfRealNodes() = default;
  ClusterOfRealNodes(const ClusterOfRealNodes&) = delete;
  ClusterOfRealNodes& operator=(const ClusterOfRealNodes&) = delete;
  ~ClusterOfRealNodes() override { return_real_cluster(); }

  void kill_node(const std::string& node) override {
    cluster_.node(node).power_off();
    ASSERT_TRUE(eventually([&] { return api().get(kNode, node); },
                           has_condition("Ready", "status", "Unknown")));
  }

 private:
  Api& api() override { return cluster_.api(); }

  RealCluster& cluster_ =
      take_real_cluster({.nodes = {kFirstNode, kSecondNode}, .timings = Timings::Quick});
};

class ClusterOfStandIns final : public ApiCluster {
 public:
  // The kubelets watch nodes and pods apart, so they may hear of a later deletion first.
  void kill_node(const std::string& node) override {
    api_.patch_status(kNode, node, "status: {conditions: [{type: Ready, status: Unknown}]}");
    settle();
  }

 private:
  Api& api() override { return api_; }

  SharedControlPlane plane_;
  sandbox::Sandbox sandbox_{{.cluster = {.blocks = 1, .racks_per_block = 1, .nodes_per_rack = 2},
                             .control_plane = plane_.get()}};
  Api api_{sandbox_.control_plane().server()};
};

bool test_goes_on() { return !testing::Test::IsSkipped() && !testing::Test::HasFailure(); }

}  // namespace

std::unique_ptr<AnyCluster> make_real_cluster() {
  skip_without_real_nodes();
  if (test_goes_on()) skip_without_control_plane();
  return test_goes_on() ? std::make_unique<ClusterOfRealNodes>() : nullptr;
}

std::unique_ptr<AnyCluster> make_sandbox_cluster() {
  skip_without_control_plane();
  return test_goes_on() ? std::make_unique<ClusterOfStandIns>() : nullptr;
}

void stop_api_clusters() {
  stop_real_cluster();
  SharedControlPlane::stop_idle();
}

}  // namespace muster::test
