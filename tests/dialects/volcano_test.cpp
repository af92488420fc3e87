#include <boost/json/serialize.hpp>
#include <gmock/gmock.h>

#include "dialects/kinds.h"
#include "dialects/volcano/job_children.h"
#include "objects/documents.h"

namespace muster::dialects::volcano {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// The manifest of the second task's second pod, or the Job's problem.
std::string second_pod(const std::string& first_task, const std::string& spec) {
  const std::string yaml = R"(
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: j, namespace: own}
spec:
  tasks:
  - &task
    name: worker
    replicas: 2
    template:
      metadata: {namespace: other, annotations: {yunikorn.apache.org/user.info: boss}}
      spec: {containers: [{name: main}]}
  - {<<: *task, replicas: 1, name: )" +
                           first_task + "}\n  " + spec;
  std::string result;
  objects::read_documents(yaml, "test", [&](const objects::Value& object, const objects::Origin&) {
    const auto job = std::get<Framework>(find_kind(object)->decode(object));
    result = job.problem.empty() ? boost::json::serialize(JobChildren(job).pod(0, 1).manifest)
                                 : job.problem;
  });
  return result;
}

TEST(VolcanoJob, MakesPodsOnlyInItsOwnNamespaceAndUnderNoUsersName) {
  EXPECT_THAT(second_pod("master", ""), AllOf(HasSubstr(R"("name":"j-worker-1","namespace":"own")"),
                                              testing::Not(HasSubstr("boss"))));
}

TEST(VolcanoJob, TellsEachPodWhereItsPeersAre) {
  EXPECT_THAT(second_pod("boot", "plugins: {pytorch: [--master=boot, --port, 7]}"),
              AllOf(HasSubstr(R"("MASTER_ADDR","value":"j-boot-0.j")"),
                    HasSubstr(R"("MASTER_PORT","value":"7")"),
                    HasSubstr(R"("WORLD_SIZE","value":"3")"), HasSubstr(R"("RANK","value":"2")"),
                    HasSubstr(R"("hostname":"j-worker-1","subdomain":"j")")));
  EXPECT_THAT(second_pod("ps", "plugins: {tensorflow: []}"),
              AllOf(HasSubstr(R"(\"ps\":[\"j-ps-0.j:2222\"])"),
                    HasSubstr(R"({\"type\":\"worker\",\"index\":1})")));
  EXPECT_THAT(second_pod("head", "plugins: {ray: []}"),
              HasSubstr(R"(["ray","start","--block","--address=j-head-0.j:6379"])"));
  EXPECT_THAT(second_pod("a", "volumes: [{mountPath: /data, volumeClaim: {}}]"),
              AllOf(HasSubstr(R"("claimName":"j-pvc-0")"), HasSubstr(R"("mountPath":"/data")")));
}

TEST(VolcanoJob, ThatMakesNoSenseSaysWhy) {
  EXPECT_EQ(second_pod("worker", ""), "has two roles named worker");
  EXPECT_EQ(second_pod("a", "minAvailable: 4"), "minAvailable is above the number of replicas");
  EXPECT_EQ(second_pod("a, dependsOn: {name: [b]}", ""), "a depends on b, which is no task");
  EXPECT_EQ(second_pod("a", "plugins: {hcclrank: []}"), "hcclrank: Muster has no such plugin");
  EXPECT_THAT(second_pod("a", "policies: [{action: AbortJob}]"),
              HasSubstr("either events or an exitCode"));
  EXPECT_THAT(second_pod("a, partitionPolicy: {totalPartitions: 2, partitionSize: 2}", ""),
              HasSubstr("must be the task's replicas"));
}

}  // namespace
}  // namespace muster::dialects::volcano
