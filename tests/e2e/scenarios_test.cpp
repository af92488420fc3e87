// Plays the simulator's scenarios on a real control plane, to check that the two agree.
#include "support/scenarios.h"

#include "dialects/kueue/workload.h"
#include "e2e/cluster_test.h"

namespace muster::test {
namespace {

using formats::Value;
using testing::IsEmpty;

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
      Seen& workload = seen[pod.membership->group.empty() ? owner : pod.membership->group];
      if (pod.bound()) {
        workload.nodes[pod.completion_index.value_or(pod.bound_rank.value_or(0))] = pod.spec.node;
      } else {
        workload.messages.insert(pod.condition->message);
      }
    }
    // A queued Job has no pods to say why it waits.
    for (const Object& object : api().list({"kueue.x-k8s.io/v1beta2", "Workload"})) {
      const dialects::KueueWorkload record = dialects::decode_workload(object);
      const dialects::Condition* reserved = record.status.conditions.find("QuotaReserved");
      if (reserved && !reserved->is_true)
        seen[record.owners.at(0).name].messages.insert(reserved->message);
    }
    return seen;
  }

  // Returns an empty text when all is as expected.
  std::string differences(const Value& expectations) {
    std::map<std::string, Seen> seen = workloads();
    std::string text;
    for (const Value& expected : expectations.fields()) {
      const Seen& workload = seen[std::string(expected.key())];
      std::vector<std::string> nodes;
      nodes.reserve(workload.nodes.size());
      for (const auto& [rank, node] : workload.nodes) nodes.push_back(node);
      // A pod that is itself the cause does not repeat its name.
      const std::string reason = expected["reason"].text();
      const auto explains = [&](const std::string& message) {
        const size_t estimate =
            std::min(message.find("; no start estimate"), message.find("; expected to start"));
        return !message.empty() &&
               (reason.empty() || reason.ends_with(message.substr(0, estimate)));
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
  api().remove({"kueue.x-k8s.io/v1beta2", "ResourceFlavor"}, "gpu");
  api().create(scenario.manifests);
  // In the simulator, too, all objects of one instant appear before any decision.
  const auto jobs_that_lack_pods = [&] {
    std::vector<Object> jobs = api().list(kJob);
    std::erase_if(jobs, [](const Object& job) {
      return job["spec"]["suspend"].boolean() == true ||
             job["status"]["active"].integer() == job["spec"]["parallelism"].integer();
    });
    return jobs;
  };
  ASSERT_TRUE(eventually(jobs_that_lack_pods, IsEmpty()));
  const auto settings =
      sandbox().control_plane().folder().write("settings.json", scenario.settings);
  sandbox().start_scheduler({"--config=" + settings.string()});
  const Value expectations = scenario.document["expect"];
  EXPECT_TRUE(
      eventually([&] { return differences(expectations); }, IsEmpty(), std::chrono::seconds(40)));
  EXPECT_EQ(sandbox().kubelets().rejections(), 0);
}

INSTANTIATE_TEST_SUITE_P(Scenario, Live, testing::ValuesIn(live_scenario_names()),
                         name_of_scenario);

}  // namespace
}  // namespace muster::test
