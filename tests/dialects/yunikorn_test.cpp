#include <gmock/gmock.h>

#include "dialects/yunikorn/config.h"

namespace muster::dialects::yunikorn {
namespace {

std::string complaint_about(const std::string& queues) {
  try {
    decode_config("partitions:\n- name: default\n  queues:\n  - name: first\n" + queues);
    return "";
  } catch (const formats::InputError& error) {
    return error.what();
  }
}

TEST(QueuesYaml, ThatIsInvalidIsRefusedWithItsLine) {
  const std::map<std::string, std::string> faults = {
      {"  - name: a.b", "queues.yaml:5: \"a.b\" is not a queue's name"},
      {"  - name: FIRST", "queues.yaml:5: root.first is listed twice"},
      {"    resources:\n      max:\n        vcore: x",
       "queues.yaml:6: vcore: \"x\" is not a quantity"},
      {"    resources: {max: {vcore: 1}}\n    queues:\n    - {name: a, resources: {max: {vcore: "
       "2}}}",
       "queues.yaml:7: root.first.a has a higher max than its parent in cpu"},
      {"    parent: true\n    submitacls: '*'", "queues.yaml:6: there is no field submitacls"},
      {"    submitacl: a b c", "queues.yaml:5: submitacl: has more than one space"},
      {"    limits:\n    - {users: [a]}",
       "queues.yaml:6: a limit needs maxapplications or maxresources"},
      {"  placementrules:\n  - name: user\n  - name: guess",
       "queues.yaml:7: name: \"guess\" is not known"},
      {"\t- name: tab", "queues.yaml:5:"}};
  for (const auto& [queues, message] : faults)
    EXPECT_THAT(complaint_about(queues), testing::StartsWith(message));
}

}  // namespace
}  // namespace muster::dialects::yunikorn
