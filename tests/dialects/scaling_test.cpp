#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "dialects/scaling/cluster_api.h"
#include "objects/documents.h"
#include "support/manifests.h"

namespace muster::test {
namespace {

dialects::NodeGroupObject group_with(const std::string& usual, const std::string& instead) {
  dialects::NodeGroupObject group;
  objects::read_documents(absl::StrReplaceAll(node_group({"pool"}), {{usual, instead}}), "group",
                          [&](const objects::Value& object, const auto&) {
                            group = dialects::decode_machine_group(object);
                          });
  return group;
}

TEST(NodeGroups, LabelsMayBeSeparatedAsPeopleTypeThem) {
  const dialects::NodeGroupObject clean = group_with("", "");
  EXPECT_EQ(clean.problem, "");
  EXPECT_EQ(clean.machine.allocatable.accelerators(), 8);
  for (const char* separator : {", ", ";", " ", ",,"})
    EXPECT_EQ(group_with("gpu,example", fmt::format("gpu{}example", separator)), clean)
        << separator;
}

TEST(NodeGroups, EachBrokenAnnotationIsNamed) {
  using testing::HasSubstr;
  EXPECT_THAT(group_with("'96'", "many").problem, HasSubstr("kubernetes.io/cpu"));
  EXPECT_THAT(group_with("'10'", "'-1'").problem, HasSubstr("max-size"));
  EXPECT_THAT(group_with("min-size: '0'", "min-size: '11'").problem, HasSubstr("is below"));
  EXPECT_THAT(group_with("pool=gpu", "pool").problem, HasSubstr("kubernetes.io/labels"));
  EXPECT_THAT(group_with("gpu-type", "gpu-kind").problem, HasSubstr("gpu-type is missing"));
  EXPECT_THAT(group_with("/memory", "/ram").problem, HasSubstr("kubernetes.io/memory"));
}

}  // namespace
}  // namespace muster::test
