#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/command.h"
#include "tools/sandbox/port.h"

namespace muster::test {
namespace {

using testing::HasSubstr;

TEST(Manners, ASlipGetsTheWordThatWasMeant) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"explian", "train"}, "there is no command explian; did you mean explain?"},
      {{"get", "workloads", "--wacth"}, "there is no flag --wacth; did you mean --watch?"},
      {{"simulate", "--filenme=a"}, "there is no flag --filenme; did you mean --filename?"},
      {{"get", "queus"}, "there is no list of queus; did you mean queues?"},
      {{"get", "pods"}, "there is no list of pods"}};
  for (const auto& [arguments, words] : cases) {
    const Result result = run_muster(arguments);
    EXPECT_NE(result.exit_code, 0);
    EXPECT_THAT(result.output, HasSubstr(words));
  }
  const sandbox::Port nobody;
  EXPECT_THAT(run_muster({"topology", "--url", nobody.address()}).output,
              HasSubstr("cannot be reached"));
}

TEST(Manners, AConfigurationIsValidatedWithNoCluster) {
  const sandbox::TemporaryFolder folder;
  const auto validate = [&](const std::string& text) {
    return run_muster({"run", "--validate", "--kubeconfig", folder.path() / "none", "--config",
                       folder.write("muster.yaml", text)});
  };
  const Result good = validate("{maxEvictedPerHour: 64, scope: {namespaces: [a], queues: [b]}}");
  EXPECT_EQ(good.exit_code, 0) << good.output;
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"scorer: tight", "there is no scorer tight"},
           {"maxEvictedPerHour: -1", "maxEvictedPerHour"},
           {"scope: {queues: [b]}", "no namespaces"},
           {"telemetry: {prometheus: 'http://a b'}", "is not an address"}}) {
    const Result bad = validate(text);
    EXPECT_EQ(bad.exit_code, 1) << text;
    EXPECT_THAT(bad.output, HasSubstr(words));
  }
}

TEST(Manners, EveryHelpHasExamples) {
  const std::vector<std::string> commands =
      absl::StrSplit(run_muster({"__complete", ""}).output, '\n', absl::SkipEmpty());
  ASSERT_GT(commands.size(), 10);
  for (const std::string& command : commands)
    EXPECT_THAT(run_muster({command, "--help"}).output, HasSubstr("Examples:\n")) << command;
}

TEST(Manners, BashCompletesCommandsListsAndFlags) {
  const auto complete = [](const std::string& words, int last) {
    return run_program(
               {"/bin/bash", "-c",
                fmt::format(
                    "muster() {{ '{}' \"$@\"; }}; source <(muster completion bash); "
                    "COMP_WORDS=(muster {}); COMP_CWORD={}; _muster; echo ${{COMPREPLY[@]}}",
                    MUSTER_BINARY, words, last)})
        .output;
  };
  EXPECT_EQ(complete("ex", 1), "explain\n");
  EXPECT_EQ(complete("get -A q", 3), "queues\n");
  EXPECT_EQ(complete("get nodes --wa", 3), "--watch\n");
  EXPECT_EQ(complete("get -n ''", 3), "\n");
}

}  // namespace
}  // namespace muster::test
