#include <gmock/gmock.h>

#include "dialects/catalog.h"
#include "formats/documents.h"

namespace muster::dialects {
namespace {

using testing::HasSubstr;

template <typename Type>
Type decode(const std::string& yaml) {
  Type decoded;
  formats::read_documents(yaml, "test", [&](const formats::Value& value, const auto& /*origin*/) {
    decoded = std::get<Type>(find_kind(value)->decode(value));
  });
  return decoded;
}

Pod pod_with(const std::string& rest) {
  return decode<Pod>("kind: Pod\nmetadata: {name: a}\n" + rest);
}

Amount millicores(const std::string& rest) { return pod_with(rest).spec.shape->requests[kCpu]; }

TEST(Requests, CountSidecarsThatStartBeforeAnInitContainerAndOverhead) {
  EXPECT_EQ(millicores(R"(spec:
  overhead: {cpu: 0.25}
  initContainers:
  - resources: {requests: {cpu: 4}}
  - {restartPolicy: Always, resources: {requests: {cpu: 1}}}
  - resources: {requests: {cpu: 5}}
  containers: [{resources: {requests: {cpu: 2}}}]
)"),
            6250);
}

TEST(Requests, TakeALimitOnlyWhereNoRequestIsGiven) {
  EXPECT_EQ(millicores(R"(spec:
  containers: [{resources: {limits: {cpu: 3}}}, {resources: {requests: {cpu: 0}, limits: {cpu: 8}}}]
)"),
            3000);
}

TEST(Requests, AtPodLevelReplaceThoseOfContainersButNotTheirGpus) {
  const Pod pod = pod_with(R"(spec:
  resources: {requests: {cpu: 10}}
  containers: [{resources: {requests: {cpu: 1, memory: 5, nvidia.com/gpu: 2}}}]
)");
  EXPECT_EQ(pod.spec.shape->requests,
            (Resources{{"cpu", 10'000}, {"memory", 5}, {"nvidia.com/gpu", 2}, {"pods", 1}}));
}

TEST(Requests, AreTheLargerSizeDuringAResizeUnlessThatCannotHappen) {
  const std::string growing = R"(spec:
  containers: [{name: main, resources: {requests: {cpu: 8}}}]
status:
  containerStatuses: [{name: main, resources: {requests: {cpu: 2}}}]
)";
  EXPECT_EQ(millicores(growing), 8000);
  EXPECT_EQ(millicores(growing + "  conditions: [{type: PodResizePending, reason: Infeasible}]"),
            2000);
}

TEST(HostPorts, ConflictByNumberProtocolAndAddress) {
  const auto conflict = [](const std::string& one, const std::string& other) {
    const auto port = [](const std::string& fields) {
      return pod_with("spec: {hostNetwork: true, containers: [{ports: [{" + fields + "}]}]}")
          .spec.shape->exclusive_resources.at(0);
    };
    return port(one).conflicts_with(port(other));
  };
  EXPECT_TRUE(conflict("containerPort: 80", "hostPort: 80, protocol: TCP, hostIP: 127.0.0.1"));
  EXPECT_FALSE(conflict("hostPort: 80", "hostPort: 80, protocol: UDP"));
  EXPECT_FALSE(conflict("hostPort: 80, hostIP: 127.0.0.2", "hostPort: 80, hostIP: 127.0.0.1"));
}

TEST(Pods, WithAFieldThatCannotBeReadSayWhichAndStillTakeTheirRoom) {
  const Pod pod = pod_with(R"(spec:
  containers: [{resources: {requests: {cpu: 2}}}]
  tolerations: [{operator: Resembles}]
)");
  EXPECT_EQ(pod.spec.common->error, "operator: \"Resembles\" is not known");
  EXPECT_EQ(pod.spec.shape->requests[kCpu], 2000);
}

TEST(Pods, WithAClaimThatNamesNothingAreNotGuessedAt) {
  EXPECT_THAT(
      pod_with("spec: {containers: [{}], resourceClaims: [{name: gpu}]}").spec.common->error,
      HasSubstr("either resourceClaimName or"));
}

TEST(Jobs, AreGangsWhenIndexedAndWhole) {
  const auto is_gang = [](const std::string& spec) {
    return decode<Job>("{kind: Job, metadata: {name: a}, spec: {" + spec + "}}").is_gang();
  };
  EXPECT_TRUE(is_gang("completionMode: Indexed, completions: 2, parallelism: 2"));
  EXPECT_FALSE(is_gang("completionMode: Indexed, completions: 3, parallelism: 2"));
  EXPECT_FALSE(is_gang("completions: 2, parallelism: 2"));
}

TEST(Jobs, KnowWhichIndexesWillGetNoFurtherPod) {
  const Job job = decode<Job>(
      R"({kind: Job, metadata: {name: a}, status: {completedIndexes: "0,2-4", failedIndexes: "5"}})");
  EXPECT_EQ(job.ended_indexes.size(), 5);
  EXPECT_EQ(job.ended_indexes.next_absent(0), 1);
  EXPECT_EQ(job.ended_indexes.next_absent(2), 6);
}

TEST(Kinds, OfOtherApiGroupsAreNotMistakenForKubernetesOwn) {
  formats::JsonParser parser;
  EXPECT_FALSE(find_kind(parser.parse(R"({"apiVersion":"batch.example.com/v1","kind":"Job"})")));
  EXPECT_TRUE(
      find_kind(parser.parse(R"({"apiVersion":"kueue.x-k8s.io/v1alpha1","kind":"topology"})")));
}

TEST(Topologies, NeedDistinctLevelsWithTheHostLast) {
  const auto error = [](const std::string& levels) {
    return decode<TopologyObject>("{kind: Topology, metadata: {name: a}, spec: {levels: [" +
                                  levels + "]}}")
        .error;
  };
  EXPECT_EQ(error("{nodeLabel: rack}"), "");
  EXPECT_THAT(error(""), HasSubstr("missing"));
  EXPECT_THAT(error("{nodeLabel: rack}, {nodeLabel: rack}"), HasSubstr("repeated"));
  EXPECT_THAT(error("{nodeLabel: kubernetes.io/hostname}, {nodeLabel: rack}"), HasSubstr("last"));
}

}  // namespace
}  // namespace muster::dialects
