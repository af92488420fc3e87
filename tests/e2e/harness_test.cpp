// The tests' own tools: a shared control plane must leak nothing from one test into the next.
#include "e2e/cluster_test.h"

namespace muster::test {
namespace {

using testing::IsEmpty;
using testing::Not;

const Kind kCrd{"apiextensions.k8s.io/v1", "CustomResourceDefinition"};
const Kind kNamespace{"v1", "Namespace"};

constexpr const char* kLeftovers = R"(
- {apiVersion: v1, kind: Namespace, metadata: {name: left}}
- apiVersion: v1
  kind: Pod
  metadata: {name: kept, namespace: left, finalizers: [example.com/keep]}
  spec: {nodeName: nowhere, containers: [{name: main, image: none}]}
- {apiVersion: example.com/v1, kind: Widget, metadata: {name: kept, finalizers: [example.com/keep]}}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: {name: dead}
  webhooks:
  - name: dead.example.com
    clientConfig: {service: {namespace: left, name: absent}}
    rules: [{apiGroups: [''], apiVersions: [v1], operations: ['*'], resources: [pods]}]
    admissionReviewVersions: [v1]
    sideEffects: None
)";

using Sharing = ClusterTest;

TEST_F(Sharing, TheNextTestGetsTheSameServersWithNothingLeftInThem) {
  std::string token;
  {
    const SharedControlPlane first;
    token = first.get()->token();
    Api api(first.get()->server());
    add_crds(api, {{"example.com/v1", "Widget"}});
    api.create(kLeftovers);
    first.get()->folder().write("note", "text");
  }
  const SharedControlPlane second;
  ASSERT_EQ(second.get()->token(), token);
  Api api(second.get()->server());
  EXPECT_THAT(api.list(kPod), IsEmpty());
  EXPECT_THAT(api.get(kNamespace, "left"), Not(exists()));
  EXPECT_THAT(api.get(kCrd, "widgets.example.com"), Not(exists()));
  EXPECT_FALSE(std::filesystem::exists(second.get()->folder().path() / "note"));
  EXPECT_NO_THROW(api.create(lone_pods({.name = "next"})));
}

TEST_F(Sharing, ATestThatChangedWhatWasThereOrStoppedAServerIsFollowedByNewServers) {
  std::set<std::string> tokens;
  {
    const SharedControlPlane changed;
    tokens.insert(changed.get()->token());
    Api(changed.get()->server()).patch(kNamespace, "default", "metadata: {labels: {team: a}}");
  }
  {
    const SharedControlPlane stopped;
    tokens.insert(stopped.get()->token());
    stopped.get()->stop_api_server();
  }
  tokens.insert(SharedControlPlane().get()->token());
  EXPECT_EQ(tokens.size(), 3);
}

TEST(Waits, ThatTimeOutSayWhatTheyExpectedAndWhatTheyLastSaw) {
  const auto job = [] {
    return Object(R"({"metadata": {"name": "train"}, "status": {"ready": 3}})");
  };
  EXPECT_TRUE(eventually(job, has_field({"status", "ready"}, "3"), {}));
  const AssertionResult result = eventually(job, has_field({"status", "ready"}, "4"), {});
  EXPECT_FALSE(result);
  EXPECT_THAT(
      result.message(),
      testing::HasSubstr(R"(status.ready is equal to "4", and last saw train status={"ready":3})"));
}

}  // namespace
}  // namespace muster::test
