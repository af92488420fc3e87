// Plays the simulator's scenarios on a real control plane, which holds the two to each other.
#include "support/scenarios.h"

#include "dialects/pod.h"
#include "e2e/cluster_test.h"

namespace muster::test {
namespace {

using objects::Value;

struct Seen {
  std::map<int, std::string> nodes;  // by rank
  std::set<std::string> messages;
};

class Live : public ClusterTest, public testing::WithParamInterface<std::string> {
 protected:
  std::map<std::string, Seen> workloads() {
    std::map<std::string, Seen> seen;
    for (const Object& object : api().list(kPod)) {
      const dialects::Pod pod = dialects::decode_pod(object);
      const std::string owner = pod.owner ? pod.owner->name : pod.metadata.name;
      Seen& workload = seen[pod.membership.group.empty() ? owner : pod.membership.group];
      if (pod.bound()) {
        workload.nodes[pod.completion_index.value_or(pod.bound_rank.value_or(0))] = pod.spec.node;
      } else {
        workload.messages.insert(pod.condition.message);
      }
    }
    return seen;
  }

  // Empty when all is as expected.
  std::string differences(const Value& expectations) {
    std::map<std::string, Seen> seen = workloads();
    std::string text;
    for (const Value& expected : expectations.fields()) {
      const Seen& workload = seen[std::string(expected.key())];
      std::vector<std::string> nodes;
      for (const auto& [rank, node] : workload.nodes) nodes.push_back(node);
      // A pod that is itself the cause does not repeat its name.
      const std::string reason = expected["reason"].text();
      const auto explains = [&](const std::string& message) {
        return !message.empty() && (reason.empty() || reason.ends_with(message));
      };
      const bool explained = std::ranges::all_of(workload.messages, explains) &&
                             (reason.empty() || !workload.messages.empty());
      if (nodes == expected["nodes"].texts() && explained) continue;
      text += std::string(expected.key()) + " is on " + testing::PrintToString(nodes) +
              " and says " + testing::PrintToString(workload.messages) + '\n';
    }
    return text;
  }
};

TEST_P(Live, EndsAsTheSimulatorDoes) {
  const ScenarioFile scenario(GetParam());
  start({.cluster = {.blocks = 0}});
  api().remove({"kueue.x-k8s.io/v1beta2", "Topology"}, "network");
  api().create(scenario.manifests);
  // In the simulator, too, all objects of one instant appear before any decision.
  ASSERT_TRUE(eventually([&] {
    return std::ranges::all_of(api().list(kJob), [](const Object& job) {
      return job["status"]["active"].integer() == job["spec"]["parallelism"].integer();
    });
  }));
  sandbox().start_scheduler();
  const Value expectations = scenario.document["expect"];
  EXPECT_TRUE(
      eventually([&] { return differences(expectations).empty(); }, std::chrono::seconds(40)))
      << differences(expectations);
  EXPECT_EQ(sandbox().kubelets().rejections(), 0);
}

INSTANTIATE_TEST_SUITE_P(Scenario, Live, testing::ValuesIn(live_scenario_names()),
                         name_of_scenario);

}  // namespace
}  // namespace muster::test
