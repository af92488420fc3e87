#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "dialects/autoscaling/cluster_api.h"
#include "dialects/autoscaling/markers.h"
#include "dialects/autoscaling/provisioning.h"
#include "formats/documents.h"
#include "support/manifests.h"

namespace muster::test {
namespace {

dialects::NodeGroupObject group_with(const std::string& usual, const std::string& instead) {
  dialects::NodeGroupObject group;
  formats::read_documents(absl::StrReplaceAll(node_group({"pool"}), {{usual, instead}}), "group",
                          [&](const formats::Value& object, const auto&) {
                            group = dialects::decode_machine_group(object);
                          });
  return group;
}

TEST(NodeGroups, LabelsMayBeSeparatedAsPeopleTypeThem) {
  const dialects::NodeGroupObject clean = group_with("", "");
  EXPECT_EQ(clean.error, "");
  EXPECT_EQ(clean.machine.allocatable.accelerators(), 8);
  for (const char* separator : {", ", ";", " ", ",,"})
    EXPECT_EQ(group_with("gpu,example", fmt::format("gpu{}example", separator)), clean)
        << separator;
}

TEST(NodeGroups, EachBrokenAnnotationIsNamed) {
  using testing::HasSubstr;
  EXPECT_THAT(group_with("'96'", "many").error, HasSubstr("kubernetes.io/cpu"));
  EXPECT_THAT(group_with("'10'", "'-1'").error, HasSubstr("max-size"));
  EXPECT_THAT(group_with("min-size: '0'", "min-size: '11'").error, HasSubstr("is below"));
  EXPECT_THAT(group_with("pool=gpu", "pool").error, HasSubstr("kubernetes.io/labels"));
  EXPECT_THAT(group_with("gpu-type", "gpu-kind").error, HasSubstr("gpu-type is missing"));
  EXPECT_THAT(group_with("/memory", "/ram").error, HasSubstr("kubernetes.io/memory"));
}

template <typename Decode>
auto decoded_from(const std::string& fields, const Decode& decode) {
  decltype(decode(formats::Value())) decoded{};
  formats::read_documents(
      "{apiVersion: v1, kind: Any, " + fields + "}", "object",
      [&](const formats::Value& object, const auto&) { decoded = decode(object); });
  return decoded;
}

std::optional<Duration> undisturbed_for(const std::string& annotations) {
  return decoded_from("metadata: {annotations: {" + annotations + "}}",
                      dialects::decode_do_not_disrupt);
}

TEST(DoNotDisrupt, IsTrueOrADuration) {
  EXPECT_EQ(undisturbed_for(""), std::nullopt);
  EXPECT_EQ(undisturbed_for("karpenter.sh/do-not-disrupt: 'true'"), Duration::max());
  EXPECT_EQ(undisturbed_for("karpenter.sh/do-not-disrupt: 1.5h"), std::chrono::minutes(90));
  for (const std::string other : {"'false'", "soon", "-5m"})
    EXPECT_EQ(undisturbed_for("karpenter.sh/do-not-disrupt: " + other), Duration::zero()) << other;
}

TEST(DoNotDisrupt, MustersOwnDoesNotBindMuster) {
  std::string annotations;
  for (const auto& [key, value] :
       dialects::gang_protection_annotations(dialects::Evictability::Free, false))
    annotations += fmt::format("{}: '{}', ", key, value);
  EXPECT_THAT(annotations, testing::HasSubstr("karpenter.sh/do-not-disrupt: 'true'"));
  EXPECT_EQ(undisturbed_for(annotations), Duration::zero());
}

TEST(DoNotDisrupt, WhatAMemberStatesIsNotOverwritten) {
  using enum dialects::Evictability;
  using testing::Key;
  EXPECT_THAT(dialects::gang_protection_annotations(StatedFree, false), testing::IsEmpty());
  EXPECT_THAT(dialects::gang_protection_annotations(StatedPinned, false),
              testing::Contains(Key("karpenter.sh/do-not-disrupt")));
  EXPECT_THAT(dialects::gang_protection_annotations(Free, true),
              testing::ElementsAre(Key("cluster-autoscaler.kubernetes.io/safe-to-evict")));
}

TEST(KarpentersTaints, AreNotLearntAsAGroupsOwn) {
  EXPECT_TRUE(dialects::means_unready({"karpenter.sh/unregistered"}));
  EXPECT_FALSE(dialects::means_unready({"karpenter.sh/disrupted"}));
  EXPECT_TRUE(dialects::is_transient({"karpenter.sh/disrupted"}));
}

TEST(ProvisioningConfigs, WhatTheApiServerWouldRefuseInARequestIsNamed) {
  const auto error = [](const std::string& spec) {
    return decoded_from("metadata: {name: config}, spec: {" + spec + "}",
                        dialects::decode_provisioning_config)
        .error;
  };
  const auto with_parameter = [&](size_t length) {
    return error("provisioningClassName: a--b.example.com, parameters: {long: " +
                 std::string(length, 'x') + "}");
  };
  EXPECT_EQ(with_parameter(255), "");
  EXPECT_THAT(with_parameter(256), testing::HasSubstr("parameter long"));
  EXPECT_THAT(error("provisioningClassName: Atomic"), testing::HasSubstr("DNS subdomain"));
}

}  // namespace
}  // namespace muster::test
