#include "scheduler/loop/bid.h"

#include <gmock/gmock.h>

#include "scheduler/controllers/harness.h"

namespace muster::test {
namespace {

using Bids = ControlTest;

TEST_F(Bids, NameNoWorkOfAnotherNamespace) {
  constexpr std::string_view kOtherQueue = R"(---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: team, namespace: other}
spec: {clusterQueue: team}
)";
  create(
      rack("b0-r0", 2) + gpu_queue("team", 16, "queueingStrategy: StrictFIFO") +
      "---\n{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: gpu}}\n" +
      std::string(kOtherQueue) + indexed_job({.name = "running", .pods = 1, .queue = "team"}));
  settle<dialects::Bind>();
  create(indexed_job({.name = "secret", .pods = 2, .queue = "team"}));
  settle<dialects::Bind>();
  pass(std::chrono::minutes(1));
  turn();

  const auto reason_in = [&](const std::string& ns) {
    const sandbox::TemporaryFolder folder;
    const auto file =
        folder.write("a.yaml", indexed_job({.name = "next", .pods = 1, .queue = "team"}));
    auto job = std::get<dialects::Job>(sim::read_scenario({file}, settings).changes.at(0).object);
    job.metadata.ns = ns;
    job.suspended = true;
    return loop::bid_for(std::move(job), scheduler, cluster.now()).reason;
  };
  EXPECT_THAT(reason_in("default"), testing::HasSubstr("default/secret"));
  EXPECT_THAT(reason_in("other"), testing::AllOf(testing::HasSubstr("another team's workload"),
                                                 testing::Not(testing::HasSubstr("secret"))));
}

}  // namespace
}  // namespace muster::test
