#include "tools/discovery/discovered_topology.h"

#include <gmock/gmock.h>

#include "dialects/names.h"
#include "dialects/telemetry/policy.h"

namespace muster::discovery {
namespace {

using testing::HasSubstr;

TEST(Slurm, SwitchesBecomeTiersHoweverTheFileIsTyped) {
  const DiscoveredTopology clean = discover_from_slurm(
      "SwitchName=s0 Nodes=gpu[08-10,12]\nSwitchName=s1 Nodes=a,b[1-2]x[0-1]\n"
      "SwitchName=top Switches=s[0-1]\nSwitchName=apart Nodes=c\n",
      "f");
  EXPECT_EQ(draw(clean), R"(Levels: muster.dev/network-tier-1, muster.dev/network-tier-0
apart
  apart: c
top
  s0: gpu08 gpu09 gpu10 gpu12
  s1: a b1x0 b1x1 b2x0 b2x1
)");
  EXPECT_EQ(discover_from_slurm(
                "\xEF\xBB\xBF# Title\r\n\r\nswitchname = top\tSWITCHES=s0,s1 LinkSpeed=9 # core\r\n"
                "SwitchName=s0 \\\r\n Nodes=\"gpu[08-10],gpu12\"\r\nSwitchName=s1 "
                "Nodes=a,b[1,2]x[0-1]\r\nSwitchName=apart Nodes=c",
                "f"),
            clean);
}

TEST(Slurm, NonsenseIsRefusedWithItsCause) {
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"\nNodes=a", "f:2: expected SwitchName="},
           {"SwitchName=s Nodes=a[1-", "f:1: its brackets"},
           {"SwitchName=s Nodes=a[9-1]", "f:1: a range"},
           {"SwitchName=s Nodes=a[1-999999999]", "over 1000000 names"},
           {"SwitchName=s Nodes=a Switches=t\nSwitchName=t Switches=s", "form a cycle"},
           {"SwitchName=s Nodes=a\rSwitchName=t\xC2\xA0Nodes=b", "f:2: expected words"},
           {"# nothing", "names no nodes"}}) {
    EXPECT_THAT([&file = text] { discover_from_slurm(file, "f"); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr(words)));
  }
}

TEST(SwitchNames, FromTheWireBecomeLabelsThatStayApart) {
  EXPECT_EQ(as_label("leaf-7"), "leaf-7");
  std::set<std::string> labels;
  for (const std::string& name : {std::string("a b"), std::string("a/b"), std::string("\x1b[2J\"}"),
                                  std::string(), std::string(300, 'a'), std::string(301, 'a')}) {
    EXPECT_TRUE(dialects::is_label_value(as_label(name))) << as_label(name);
    EXPECT_TRUE(labels.insert(as_label(name)).second);
  }
}

}  // namespace
}  // namespace muster::discovery
