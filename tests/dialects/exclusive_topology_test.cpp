#include "dialects/frameworks/exclusive_topology.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "dialects/frameworks/framework_job.h"
#include "formats/documents.h"

namespace muster::dialects {
namespace {

FrameworkJob framework_in(const std::string& manifest) {
  const JobKinds kinds;
  FrameworkJob framework;
  formats::read_documents(manifest, "test", [&](const formats::Value& object, const auto&) {
    framework = decode_framework(*kinds.find(decode_owner(object).kind), kinds, object);
  });
  return framework;
}

Role annotated_job(std::string_view of_set, std::string_view of_job, std::string_view of_pods) {
  return framework_in(fmt::format(R"(
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {{name: tiles, annotations: {{{}}}}}
spec:
  replicatedJobs:
  - name: slice
    template:
      metadata: {{annotations: {{{}}}}}
      spec:
        parallelism: 4
        template: {{metadata: {{annotations: {{{}}}}}, spec: {{containers: [{{name: main}}]}}}}
)",
                                  of_set, of_job, of_pods))
      .roles.at(0);
}

const std::string kByRack = "alpha.jobset.sigs.k8s.io/exclusive-topology: rack";
const std::string kByBlock = "alpha.jobset.sigs.k8s.io/exclusive-topology: block";
const std::string kBySelector = "alpha.jobset.sigs.k8s.io/node-selector: x";

TEST(Exclusivity, OfAReplicatedJobOverridesTheJobSetsWhichOverridesThePods) {
  EXPECT_EQ(annotated_job(kByBlock, kByRack, "").exclusive_topology.level, "rack");
  EXPECT_EQ(annotated_job(kByBlock, "", kByRack).exclusive_topology.level, "block");
  EXPECT_EQ(annotated_job("", "", kByRack).exclusive_topology.level, "rack");
}

TEST(Exclusivity, SelectsNodesOnlyWhereTheJobGetsBothAnnotations) {
  const ExclusiveTopology both =
      annotated_job(kByRack + ", " + kBySelector, "", "").exclusive_topology;
  EXPECT_TRUE(both.selects_nodes);
  EXPECT_EQ(both.level, "");
  const ExclusiveTopology apart = annotated_job(kBySelector, kByRack, "").exclusive_topology;
  EXPECT_FALSE(apart.selects_nodes);
  EXPECT_EQ(apart.level, "rack");
}

TEST(Exclusivity, KeepsTheSlicesOfTheTemplateWithinEachJob) {
  const Role role = annotated_job(kByRack, "",
                                  "kueue.x-k8s.io/podset-slice-required-topology: tray, "
                                  "kueue.x-k8s.io/podset-slice-size: '2'");
  EXPECT_EQ(role.pods.common->network.topology.slices,
            (std::vector<SliceRequest>{{"rack", 4, true}, {"tray", 2}}));
}

std::string sub_groups_of(int size, std::string_view policy) {
  const FrameworkJob framework = framework_in(fmt::format(R"(
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {{name: model, annotations: {{leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology: rack}}}}
spec:
  leaderWorkerTemplate:
    size: {}
    subGroupPolicy: {{subGroupSize: 2, subGroupPolicyType: {}}}
    workerTemplate: {{spec: {{containers: [{{name: main}}]}}}}
)",
                                                          size, policy));
  std::string numbers;
  for (const Role& role : framework.roles) {
    for (int position = 0; position < role.count(); ++position) {
      Labels labels;
      add_group_labels(framework, role, position, {}, labels);
      const std::string* number = labels.find(kLeaderWorkerSubGroup.index);
      numbers += number ? *number : "-";
    }
  }
  return numbers;
}

TEST(Exclusivity, NumbersSubGroupsAsTheWebhookDoes) {
  EXPECT_EQ(sub_groups_of(6, "LeaderWorker"), "001122");
  EXPECT_EQ(sub_groups_of(5, "LeaderWorker"), "00011");
  EXPECT_EQ(sub_groups_of(5, "LeaderExcluded"), "-0011");
}

TEST(Exclusivity, FoldsTheWebhooksTermsButNotThoseOfAUser) {
  const std::string key(kJobOfSet.key);
  PodShape shape{.inter_pod_terms = {
                     {InterPodTerm::Kind::Affinity, 0, "rack", {{{key, Operator::In, {"own"}}}}},
                     {InterPodTerm::Kind::AntiAffinity,
                      0,
                      "rack",
                      {{{key, Operator::Exists}, {key, Operator::NotIn, {"own"}}}}}}};
  const auto fold = [&] {
    return fold_exclusive_terms({std::make_shared<PodShape>(shape),
                                 "default",
                                 {{key, "own"}, {std::string(kJobOfSet.index), "0"}}});
  };
  PodShape planned;
  add_exclusive_terms({.owner = ExclusiveTopology::OwnerKind::JobSet, .level = "rack"}, planned);
  EXPECT_EQ(fold(), planned);
  shape.inter_pod_terms[1].pods.labels.push_back({"team", Operator::In, {"vision"}});
  EXPECT_EQ(fold(), std::nullopt);
}

}  // namespace
}  // namespace muster::dialects
