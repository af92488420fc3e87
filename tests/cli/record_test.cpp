#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/command.h"
#include "harness/fixtures.h"
#include "tools/sandbox/port.h"
#include "tools/sandbox/programs.h"

namespace muster::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class DecisionLog : public testing::Test {
 protected:
  static std::string record(int second, const std::string& uid, const std::string& decision,
                            const std::string& workload = "team/train",
                            const std::string& kind = "Job") {
    return fmt::format(R"({{"format":1,"time":"2026-01-02T03:04:{:02}Z","workload":"{}",)"
                       R"("kind":"{}","uid":"{}","decision":"{}","reason":"has its reason"}})"
                       "\n",
                       second, workload, kind, uid, decision);
  }

  std::string file(const std::string& text) {
    return folder_.write(std::to_string(++files_), text);
  }

  Result explain(const std::string& subject, const std::string& log,
                 const std::string& output = {}) {
    std::vector<std::string> arguments = {"explain", subject, "-n", "team", "--log", file(log)};
    if (!output.empty()) arguments.push_back("--output=" + output);
    return run_muster(arguments);
  }

 private:
  sandbox::TemporaryFolder folder_;
  int files_ = 0;
};

TEST_F(DecisionLog, TellsTheRunsOfOneNameApartAcrossFiles) {
  const std::string older =
      file(record(1, "a", "Scheduled") + record(2, "x", "Scheduled", "b/train") +
           record(3, "a", "Preempted"));
  const std::string newer =
      file(R"({"format":1,"time":"2026-01-02T03:04:09Z","workload":"team/train","kind":"Job",)"
           R"("uid":"b","decision":"Scheduled","reason":"has \u001b[2J pods","dryRun":true})");
  const Result result =
      run_program({"/bin/sh", "-c", R"("$0" explain train -n team --log "$1" - <"$2")",
                   MUSTER_BINARY, newer, older});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(result.output, R"(Job team/train, uid a
TIME                  DECISION   REASON
2026-01-02T03:04:01Z  Scheduled  has its reason
2026-01-02T03:04:03Z  Preempted  has its reason

Job team/train, uid b
TIME                  DECISION             REASON
2026-01-02T03:04:09Z  Scheduled (dry run)  has ?[2J pods
)");
}

TEST_F(DecisionLog, PassesOverWhatIsNoRecord) {
  const std::string first = record(1, "a", "Waiting");
  const std::string rest = record(2, "a", "Scheduled") + record(3, "a", "Finished");
  const std::string cut = first.substr(0, 30);
  const Result result = explain(
      "train", "\xef\xbb\xbf" + first.substr(0, first.size() - 1) + "\r\n\nplain \"decision\"\n" +
                   R"({"format":7,"msg":"decision"})" + "\n" + R"({"decision":"allow"})" + "\n" +
                   std::string(3 << 20, '{') + "\n[pod/muster] " + record(2, "a", "Scheduled") +
                   cut + record(3, "a", "Finished") + cut);
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(result.output, explain("train", first + rest).output);
  EXPECT_THAT(explain("train", rest + first.substr(0, first.size() - 5)).output,
              HasSubstr(":3: passed over a damaged record"));
}

TEST_F(DecisionLog, ChoosesByKindAndWritesJsonAndYaml) {
  const std::string log =
      record(1, "a", "Waiting") + record(2, "b", "Held", "team/train", "JobSet");
  EXPECT_EQ(Object(explain("train", log, "json").output)["runs"].items().size(), 2);
  EXPECT_EQ(Object(explain("jobset/train", log, "json").output)["runs"].json(),
            R"([{"kind":"JobSet","uid":"b","decisions":[{"time":"2026-01-02T03:04:02Z",)"
            R"("decision":"Held","reason":"has its reason","dryRun":false}]}])");
  EXPECT_THAT(explain("job/train", log, "yaml").output, HasSubstr("decision: Waiting\n"));
}

TEST_F(DecisionLog, KeepsTheLatestOfVeryManyDecisions) {
  std::string log = record(9, "a", "Finished");
  for (int count = 0; count < 10'001; ++count) log += record(1, "a", "Waiting");
  const std::string history = explain("train", log).output;
  EXPECT_TRUE(history.starts_with("Left out: 2 earlier decisions\n"));
  EXPECT_TRUE(history.ends_with("Finished  has its reason\n"));
}

TEST_F(DecisionLog, SaysWhyThereIsNoStory) {
  const std::string known = record(1, "a", "Waiting");
  const std::vector<std::pair<Result, std::string>> cases = {
      {explain("trian", known), "no workload trian in the namespace team; did you mean train?"},
      {explain("pod/train", known), "there is Job/train"},
      {explain("train", record(1, "a", "Waiting", "vision/train")), "add -n vision"},
      {explain("train", "\x1f\x8b"), "has no decisions"},
      {explain("train", known + R"({"format":2,"decision":{}})"), ":2: the record is of format 2"},
      {run_muster({"explain", "train", "-n", "team", "--log", file("") + "x"}), "No such file"},
      {run_muster({"explain", "train", "-n", "team", "--log", MUSTER_SOURCE}), "Is a directory"}};
  for (const auto& [result, words] : cases) {
    EXPECT_EQ(result.exit_code, 1) << words;
    EXPECT_THAT(result.output, HasSubstr(words));
  }
  EXPECT_EQ(run_muster({"explain", "train", "--log", file(known), "--watch"}).exit_code, 2);
}

// The real Prometheus, with a past that promtool has written.
class UsageReport : public NeedsControlPlane {
 protected:
  static constexpr int64_t kNewYear = 1'735'689'600;  // of 2025

  // The times are in minutes from New Year, and the values in hours.
  void add(const std::string& labels, int since, const std::vector<std::pair<int, int>>& samples) {
    for (const auto& [minute, hours] : samples) {
      past_ += fmt::format("muster_accelerator_seconds_total{{{},since=\"{}\"}} {} {}\n", labels,
                           1000 * (kNewYear + int64_t{60} * since), 3600 * hours,
                           kNewYear + int64_t{60} * minute);
    }
  }

  void start_prometheus() {
    const std::string data = folder_.path() / "data";
    const Result import =
        run_program({sandbox::find_program("promtool"), "tsdb", "create-blocks-from", "openmetrics",
                     folder_.write("past", past_ + "# EOF\n"), data});
    ASSERT_EQ(import.exit_code, 0) << import.output;
    prometheus_.emplace(
        std::vector<std::string>{sandbox::find_program("prometheus"),
                                 "--config.file=" + folder_.write("config", "{}").string(),
                                 "--web.listen-address=" + port_.address(),
                                 "--storage.tsdb.path=" + data},
        folder_.path() / "log");
    http::Client client({url()}, 0);
    prometheus_->wait_until([&] { return client.call({.path = "/-/ready"}).ok(); });
  }

  std::string url() const { return "http://" + port_.address(); }

  Result usage(std::vector<std::string> flags) const {
    flags.insert(flags.begin(), {"usage", "--prometheus", url()});
    return run_muster(std::move(flags));
  }

 private:
  std::string past_;
  sandbox::TemporaryFolder folder_;
  sandbox::Port port_;
  std::optional<sandbox::Process> prometheus_;
};

TEST_F(UsageReport, IsExactAcrossRestartsFirstSamplesAndTheEndsOfThePeriod) {
  const std::string ada = R"(queue="a",namespace="vision",user="ada",)";
  add(ada + R"(use="owned",instance="x")", -900, {{-2, 100}, {1, 101}, {20, 110}});
  add(ada + R"(use="owned",instance="twice")", -900, {{-2, 100}, {20, 110}});
  add(ada + R"(use="owned",instance="x")", 21, {{22, 200}, {59, 205}, {61, 209}});
  add(ada + R"(use="lost")", 21, {{22, 3}});
  // Prometheus has not seen the beginning of this one.
  add(R"(queue="a",namespace="muster",exported_namespace="speech",user="bo",use="borrowed")", -900,
      {{10, 500}, {30, 507}});
  add(R"(namespace="speech",user="cy",use="owned")", -1, {{1, 2}});
  start_prometheus();

  const std::string one = "2025-01-01T01:00:00Z";
  EXPECT_EQ(usage({"--from", "2025-01-01", "--to", one}).output,
            R"(Accelerator-hours from 2025-01-01T00:00:00Z to 2025-01-01T01:00:00Z
QUEUE   NAMESPACE  USER  OWNED   BORROWED  LOST
<none>  speech     cy    2.00    0.00      0.00
a       speech     bo    0.00    7.00      0.00
a       vision     ada   215.00  0.00      3.00
TOTAL                    217.00  7.00      3.00
)");
  const std::string heading = "namespace,owned_hours,borrowed_hours,lost_hours\n";
  EXPECT_EQ(usage({"--from", one, "--by=namespace", "-ocsv"}).output,
            heading + "\"vision\",4.0000,0.0000,0.0000\n");
  EXPECT_EQ(usage({"--from=2025-01-01", "--by=namespace", "-nspeech", "-ocsv"}).output,
            heading + "\"speech\",2.0000,7.0000,0.0000\n");
  EXPECT_THAT(usage({"--from=1h"}).output, HasSubstr("No usage found"));
  const Result astray = run_muster({"usage", "--prometheus", url() + "/elsewhere"});
  EXPECT_EQ(astray.exit_code, 1);
  EXPECT_THAT(astray.output, HasSubstr("HTTP 404"));
}

TEST_F(UsageReport, KeepsNamesTextInASpreadsheet) {
  const std::map<std::string, std::string> cells = {
      {"=1+1", "'=1+1"},   {"+1", "'+1"},      {"-1", "'-1"},
      {"@sum", "'@sum"},   {" =1", "' =1"},    {"007", "'007"},
      {"1e5", "'1e5"},     {"1-2", "'1-2"},    {"mar-1", "'mar-1"},
      {"SEPT2", "'SEPT2"}, {"true", "'true"},  {"marketing-1", "marketing-1"},
      {"may", "may"},      {"Émile", "Émile"}, {R"(a,\"b\"\nc)", R"(a,""b""?c)"}};
  for (const auto& [name, cell] : cells)
    add(fmt::format(R"(user="{}",use="owned")", name), 0, {{1, 1}});
  start_prometheus();
  const std::string csv = usage({"--from=2025-01-01", "--by=user", "-ocsv"}).output;
  for (const auto& [name, cell] : cells)
    EXPECT_THAT(csv, HasSubstr("\n\"" + cell + "\",1.0000,0.0000,0.0000\n"));
}

TEST(UsageFlags, AreCheckedBeforeAnythingIsAsked) {
  EXPECT_THAT(run_muster({"usage"}).output, HasSubstr("--prometheus is required"));
  const sandbox::Port nobody;
  const std::string address = "--prometheus=http://" + nobody.address();
  for (const char* flag : {"--from=2026", "--from=01/02/2026", "--from=2026-02-30", "--to=8d",
                           "--from=", "--by=team", "--output=json"})
    EXPECT_EQ(run_muster({"usage", address, flag}).exit_code, 2) << flag;
  const Result result = run_muster({"usage", address});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.output, HasSubstr("cannot ask Prometheus at"));
  EXPECT_THAT(result.output, Not(HasSubstr("No usage")));
}

}  // namespace
}  // namespace muster::test
