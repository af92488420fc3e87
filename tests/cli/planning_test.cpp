// Traces, comparisons and the HTML report, through the command line.
#include <gmock/gmock.h>

#include "formats/documents.h"
#include "harness/command.h"
#include "support/examples.h"
#include "support/manifests.h"
#include "support/object.h"

namespace muster::test {
namespace {

using formats::Value;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// `wide` needs both nodes, and `late` could take the idle one from it.
constexpr std::string_view kJobs =
    "job_id,submission_time,duration,num_gpu\n"
    "first,0,3600,8\nwide,60,600,16\nlate,1200,7200,4\n";

class Planning : public testing::Test {
 protected:
  Result simulate(const std::string& file, std::string_view text,
                  std::vector<std::string> flags = {"-o", "json"}) {
    flags.insert(flags.begin(), {"simulate", "--cluster=racks=2,cpus=4", "-f",
                                 folder.write(file, std::string(text))});
    return run_muster(flags);
  }

  static std::vector<std::string> column(const Value& report, std::string_view field) {
    std::vector<std::string> cells;
    for (const Value& workload : report["workloads"].items())
      cells.push_back(workload[field].json());
    return cells;
  }

  sandbox::TemporaryFolder folder;
};

TEST_F(Planning, ComparesPoliciesOnOneTrace) {
  std::vector<std::string> flags = {"--policy", "greedy=--reserve-after=never", "--policy",
                                    "muster"};
  EXPECT_THAT(simulate("jobs.csv", kJobs, flags).output,
              testing::ContainsRegex("of multi-node jobs +2h19m +59m"));
  flags.emplace_back("-ojson");
  const Object report(simulate("jobs.csv", kJobs, flags).output);
  const std::vector<Value> policies = report["policies"].items();
  EXPECT_THAT(column(policies.at(0), "started"), ElementsAre("0", "8400", "1200"));
  EXPECT_THAT(column(policies.at(1), "started"), ElementsAre("0", "3600", "4200"));
  EXPECT_THAT(column(policies.at(1), "ringLinks"), ElementsAre("[0,0]", "[0,2]", "[0,0]"));
  EXPECT_EQ(policies.at(1)["summary"]["meanWait"].integer(), (3540 + 3000) / 3);
}

TEST_F(Planning, ReadsATraceAsSpreadsheetsSaveIt) {
  const std::string clean = simulate("jobs.csv", kJobs).output;
  ASSERT_THAT(clean, HasSubstr("Finished"));
  for (const char* saved :
       {"\xEF\xBB\xBF\"Jobs\" of May;;;\r\n;;;\r\nNum GPU;Duration;JOB_ID;Submission time;\r\n"
        "8;3600,0;first;0;\r\n;;;;\r\n16;600;wide;60;\r\n\r\n4;7 200;late;1200;",
        "job_id\tnote\tsubmission_time\tduration\tnum_gpu\rfirst\t\t0\t3.6E+03\t8.0\r"
        "wide\t\"two\rlines\"\t60\t600\t16\r late \t\t1200\t7200\t4\r",
        "job_id,submission_time,duration,num_gpu\nfirst,0,\"3,600\",8\n"
        "job_id,submission_time,duration,num_gpu\nwide,60,600,16\nlate,\"1,200.00\",7200,4"}) {
    EXPECT_EQ(simulate("JOBS.CSV", saved).output, clean);
  }
  EXPECT_THAT(simulate("jobs.csv", std::string(kJobs) + "\nTotal,1260,11400,28\n").output,
              testing::AllOf(HasSubstr("a row of totals is left out"), HasSubstr(clean)));
}

TEST_F(Planning, NamesTheLineAndCauseOfABadTrace) {
  const std::string header = "job_id;submission_time;duration;num_gpu\n\n";
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {header + "a;0;1.500;1",
            "jobs.csv:3: duration: \"1.500\" may be thousands or a fraction"},
           {header + "a;0;-1;1", "jobs.csv:3: duration: \"-1\" is not a number from 0"},
           {header + "a;0;1;0,5", "jobs.csv:3: num_gpu: \"0,5\" is not a whole number"},
           {header + "a;0;1", "jobs.csv:3: num_gpu is empty"},
           {header + "a;0;1;1;1", "jobs.csv:3: has 5 cells, and the header has 4"},
           {header + "\"a;0;1;1\nb;0;1;1", "jobs.csv:3: a quote is never closed"},
           {header + "a;0;1;1\na;5;1;1", "jobs.csv:4: a is listed at "},
           {"job_id,duration,num_gpu\n", "jobs.csv:1: the header lacks submission_time"},
           {"\xFF\xFEj", "is not UTF-8 text"}}) {
    const Result result = simulate("jobs.csv", text);
    EXPECT_EQ(result.exit_code, 1);
    EXPECT_THAT(result.output, HasSubstr(message));
  }
}

TEST_F(Planning, ReadsTheStandardWorkloadFormat) {
  const std::string output = simulate("log.swf",
                                      "; MaxProcs: 8\n"
                                      " 1  0 -1 100 8 -1 -1 -1 200 -1 1 1 1 -1 2 -1 -1 -1\n"
                                      " 2  5 -1  -1 1 -1 -1  1  -1 -1 5 1 1 -1 2 -1 -1 -1\n"
                                      " 3 10 -1  50 1 -1 -1  1  -1 -1 1 1 1 -1 2 -1 -1 -1\n"
                                      " 4 10 -1  50 1 -1 -1  1  -1 -1 1 1 1 -1 2 -1  3 -1\n")
                                 .output;
  EXPECT_THAT(output, HasSubstr("log.swf:3: skipped a job whose"));
  const Object report(output.substr(output.find('{')));
  EXPECT_THAT(column(report, "started"), ElementsAre("0", "100", "150"));
  EXPECT_EQ(report["workloads"].items()[0]["pods"].items().size(), 2);
}

TEST_F(Planning, ReadsListsOfPodsNodesAndHosts) {
  const auto nodes =
      folder.write("nodes.csv", "sn,cpu_milli,memory_mib,gpu,model\nold,8000,9,2,P100\n");
  const auto hosts = folder.write("hosts.csv", "ip,DSW,PSW,ASW\nh1,G,P1,S1\nh2,G,P2,S1\n");
  const auto pods = folder.write(
      "pods.csv",
      "name,cpu_milli,memory_mib,num_gpu,gpu_spec,creation_time,deletion_time,scheduled_time\n"
      "picky,1000,1,1,T4|P100,10,100,40\n");
  const auto jobs =
      folder.write("jobs.csv", "job_id,submission_time,duration,num_gpu\npair,20,1,16\n");
  const Object report(
      run_muster({"simulate", "-ojson", "-f", pods, "-f", jobs, "-f", nodes, "-f", hosts}).output);
  EXPECT_THAT(column(report, "finished"), ElementsAre("70", "21"));
  EXPECT_THAT(column(report, "pods")[0], HasSubstr("old"));
  EXPECT_EQ(column(report, "ringLinks")[1], "[2,2]");
}

// Two of a rack's four nodes send out of it, through an uplink that is as wide as one.
TEST_F(Planning, TheNetworkModelStretchesTheCommunication) {
  std::string text = topology() + rack("b0-r0", 4) + rack("b0-r1", 4);
  for (int rank = 0; rank < 4; ++rank) {
    text +=
        "---\n{kind: Pod, metadata: {name: p" + std::to_string(rank) +
        ", labels: {kueue.x-k8s.io/pod-group-name: g}, annotations: {muster.dev/runs-for: 100s, "
        "kueue.x-k8s.io/pod-group-total-count: 4}}, spec: {schedulerName: muster, containers: "
        "[{}], "
        "nodeName: b0-r" +
        std::to_string(rank % 2) + "-n0}}\n";
  }
  const Object report(run_muster({"simulate", "-ojson", "-f", folder.write("ring.yaml", text),
                                  "--network-model=communication=0.25,oversubscription=4"})
                          .output);
  EXPECT_THAT(column(report, "ringLinks"), ElementsAre("[0,4]"));
  EXPECT_THAT(column(report, "finished"), ElementsAre("125"));
}

TEST_F(Planning, TheLocalityExamplePrintsWhatTheManualShows) {
  const Result result = run_muster(
      {"simulate", "-f", example_path("locality.yaml"), "--cluster=blocks=2,racks=8,nodes=8",
       "--network-model=communication=0.2", "--policy=blind=--topology-blind", "--policy=muster"});
  EXPECT_THAT(result.output, HasSubstr("modelled"));
  EXPECT_THAT(formats::read_file(MUSTER_SOURCE "/docs/planning.md"), HasSubstr(result.output));
}

TEST_F(Planning, SaysHowFarItIs) {
  EXPECT_THAT(simulate("jobs.csv", kJobs, {"--progress"}).output,
              HasSubstr("muster: 0s simulated, 0 workloads ended"));
}

TEST_F(Planning, ChromiumShowsThePlotsAndNamesStayText) {
  const std::string name = "</title></svg><b id=x>&amp;";
  const std::string page = simulate("jobs.csv",
                                    "job_id,submission_time,duration,num_gpu,queue\na,0,60,16\n" +
                                        name + ",0,1,1," + name,
                                    {"-o", "html", "--policy", "'\"><b id"})
                               .output;
  const Result shown =
      run_program({"/usr/bin/chromium", "--headless", "--no-sandbox",
                   "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                   "--user-data-dir=" + (folder.path() / "profile").string(), "--dump-dom",
                   folder.write("report.html", page)});
  for (const char* title :
       {"Use over time", "Mean wait by job size", "Shares by queue", "Locality"}) {
    EXPECT_THAT(shown.output, HasSubstr(std::string("<figcaption>") + title));
  }
  EXPECT_THAT(shown.output,
              HasSubstr("<td>default/&lt;/title&gt;&lt;/svg&gt;&lt;b id=x&gt;&amp;amp;</td>"));
  EXPECT_THAT(shown.output, Not(testing::ContainsRegex("<b id=\"")));
  EXPECT_THAT(page, Not(testing::ContainsRegex("nan|src=|href=")));
}

}  // namespace
}  // namespace muster::test
