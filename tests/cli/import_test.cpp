#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/command.h"
#include "support/examples.h"

namespace muster::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Result import_text(const std::string& text, std::vector<std::string> flags = {}) {
  const sandbox::TemporaryFolder folder;
  flags.insert(flags.begin(), {"import", folder.write("file", text)});
  return run_muster(flags);
}

std::string capacity_scheduler(const std::map<std::string, std::string>& properties) {
  std::string text = "<?xml version=\"1.0\"?>\r\n<configuration>\r\n";
  for (const auto& [name, value] : properties)
    text += fmt::format(
        "<property><name> yarn.scheduler.capacity.{} </name><value>{}</value></property>\r\n", name,
        value);
  return text + "</configuration>";
}

TEST(Import, TurnsCapacitiesIntoAmountsAndListsTheRest) {
  const std::string file =
      capacity_scheduler({{"root.queues", "Prod,\n dev"},
                          {"root.acl_submit_applications", " "},
                          {"root.Prod.capacity", "75"},
                          {"root.Prod.queues", "etl"},
                          {"root.Prod.etl.capacity", "[memory=2048,vcores=3]"},
                          {"root.Prod.etl.acl_submit_applications", "ann, bob ops"},
                          {"root.dev.capacity", "25"},
                          {"root.dev.maximum-capacity", "50"},
                          {"root.dev.user-limit-factor", "0.5"},
                          {"queue-mappings", "g:ops:etl,u:%user:%primary_group"},
                          {"node-locality-delay", "40"}});
  EXPECT_THAT(
      import_text(file, {"--total=vcores=80,memory=8Gi"}).output,
      AllOf(
          HasSubstr(
              R"({"guaranteed":{"vcore":"20","memory":"2Gi"},"max":{"vcore":"40","memory":"4Gi"}})"),
          HasSubstr(R"({"guaranteed":{"vcore":"3","memory":"2Gi"}})"),
          HasSubstr(R"(maxresources: {"vcore":"10","memory":"1Gi"})"),
          HasSubstr(R"(submitacl: "ann,bob ops")"), HasSubstr(R"(submitacl: "")"),
          HasSubstr(R"(value: "root.prod.etl")"),
          HasSubstr("not carried over: yarn.scheduler.capacity.node-locality-delay = 40"),
          HasSubstr("queue-mappings = u:%user:%primary_group")));
  EXPECT_THAT(import_text(file).output,
              AllOf(HasSubstr(R"("muster.dev/weight":"75")"),
                    HasSubstr("maximum-capacity = 50, which needs --total")));
}

TEST(Import, TakesTheFairScheduler) {
  EXPECT_THAT(
      import_text(R"(<allocations>
  <queue name="a"><minResources>1024 mb,2vcores</minResources><maxResources>vcores=4, memory-mb=2048</maxResources>
    <weight>2.0</weight><maxAMShare>0.1</maxAMShare><queue name="b"><maxRunningApps>5</maxRunningApps></queue></queue>
  <user name="ann"><maxRunningApps>3</maxRunningApps></user>
</allocations>)")
          .output,
      AllOf(
          HasSubstr(
              R"({"guaranteed":{"vcore":"2","memory":"1Gi"},"max":{"vcore":"4","memory":"2Gi"}})"),
          HasSubstr(R"(maxapplications: "5")"), HasSubstr(R"(users: ["ann"])"),
          HasSubstr("not carried over: <maxAMShare> in root.a")));
}

TEST(Import, GivesVolcanosSettingsAsAConfigurationThatIsAccepted) {
  const Result result = import_text(R"(
kind: ConfigMap
data:
  volcano-scheduler.conf: |
    actions: "enqueue, allocate, Reclaim"
    tiers: [{plugins: [{name: proportion}, {name: sla, arguments: {sla-waiting-time: 90m}}]}]
)");
  EXPECT_THAT(result.output,
              HasSubstr("reclaim: Weighted\n  preempt: false\n  slaWaitingTime: 1h30m"));
  const sandbox::TemporaryFolder folder;
  EXPECT_THAT(run_muster({"simulate", "--config", folder.write("a.yaml", result.output),
                          "--cluster=nodes=2", "-f", example_path("volcano.yaml")})
                  .output,
              HasSubstr("1 running"));
  EXPECT_THAT(
      import_text("actions: shuffle\ntiers: [{plugins: [{name: tdm}]}]").output,
      AllOf(HasSubstr("not carried over: the action shuffle"), HasSubstr("the plugin tdm")));
}

TEST(Import, ResolvesNoEntityAndNamesTheLineOfBrokenXml) {
  const sandbox::TemporaryFolder folder;
  const Result result =
      import_text(fmt::format("<!DOCTYPE a [<!ENTITY x SYSTEM \"file://{}\">]><allocations><queue "
                              "name=\"a\"><aclSubmitApps>&x;"
                              "</aclSubmitApps></queue></allocations>",
                              folder.write("private", "hidden").string()));
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.output,
              AllOf(HasSubstr("declares entities"), testing::Not(HasSubstr("hidden"))));
  EXPECT_THAT(import_text("<allocations>\n<queue>\n</allocations>").output, HasSubstr("file:3: "));
}

}  // namespace
}  // namespace muster::test
