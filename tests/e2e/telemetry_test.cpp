// Prometheus and its node exporter are the real ones. The values are files that the tests write.

#include <thread>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <httplib.h>

#include "clients/metrics/metrics_poller.h"
#include "e2e/cluster_test.h"
#include "tools/sandbox/programs.h"

namespace muster::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;

const Kind kTasPolicy{"telemetry.intel.com/v1alpha1", "TASPolicy"};

constexpr std::string_view kHealthPolicy = R"(
apiVersion: telemetry.intel.com/v1alpha1
kind: TASPolicy
metadata:
  name: health
  annotations: {muster.dev/move-after: 2s, muster.dev/clear-after: 1s}
spec:
  strategies:
    dontschedule: {rules: [{metricname: temp, operator: GreaterThan, target: 80}]}
    scheduleonmetric: {rules: [{metricname: temp, operator: LessThan}]}
    deschedule: {rules: [{metricname: memory, operator: GreaterThan, target: 90}]}
    labeling: {rules: [{metricname: memory, operator: GreaterThan, target: 90, labels: [memory=high]}]}
)";

// An HTTP server on loopback, which runs until it is destroyed.
class LocalServer {
 public:
  LocalServer() : port_(http.bind_to_any_port("127.0.0.1")) {}
  LocalServer(const LocalServer&) = delete;
  LocalServer& operator=(const LocalServer&) = delete;
  ~LocalServer() { http.stop(); }

  std::string start() {
    thread_ = std::jthread([this] { http.listen_after_bind(); });
    EXPECT_TRUE(eventually([&] { return std::string(http.is_running() ? "running" : "stopped"); },
                           "running"));
    return fmt::format("http://127.0.0.1:{}", port_);
  }

  httplib::Server http;

 private:
  int port_;
  std::jthread thread_;
};

class Telemetry : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    start({.cluster = {.blocks = 1, .racks_per_block = 1, .nodes_per_rack = 3}});
  }

  void measure(std::array<int, 3> temps, std::array<int, 3> memories) {
    std::string text;
    for (const auto& [metric, values] : {std::pair("temp", temps), std::pair("memory", memories)}) {
      for (size_t node = 0; node < values.size(); ++node)
        text += fmt::format("{}{{node=\"b0-r0-n{}\"}} {}\n", metric, node, values.at(node));
    }
    std::filesystem::rename(folder_.write("next", text), folder_.path() / "values.prom");
  }

  std::string start_prometheus() {
    exporter_.emplace(
        std::vector<std::string>{sandbox::find_program("prometheus-node-exporter"),
                                 "--web.listen-address=" + exporter_port_.address(),
                                 "--collector.disable-defaults", "--collector.textfile",
                                 "--collector.textfile.directory=" + folder_.path().string()},
        folder_.path() / "exporter.log");
    const auto config =
        folder_.write("prometheus.yml",
                      fmt::format("{{global: {{scrape_interval: 500ms}}, scrape_configs: "
                                  "[{{job_name: nodes, static_configs: [{{targets: ['{}']}}]}}]}}",
                                  exporter_port_.address()));
    prometheus_.emplace(
        std::vector<std::string>{sandbox::find_program("prometheus"),
                                 "--config.file=" + config.string(),
                                 "--web.listen-address=" + prometheus_port_.address(),
                                 "--storage.tsdb.path=" + (folder_.path() / "data").string()},
        folder_.path() / "prometheus.log");
    return "http://" + prometheus_port_.address();
  }

  void stop_prometheus() { prometheus_.reset(); }

  sandbox::SchedulerProcess& start_with(const std::string& settings,
                                        std::vector<std::string> flags = {}) {
    flags.push_back("--config=" + folder_.write("muster.yaml", settings).string());
    return sandbox().start_scheduler(flags);
  }

  static std::string reading_from(const std::string& url) {
    return fmt::format(
        "telemetry: {{prometheus: '{}', interval: 1s, lifetime: 3s, trustedNamespaces: [default]}}",
        url);
  }

  [[nodiscard]] AssertionResult policy_says(const std::string& compliance,
                                            const std::string& words = {}) {
    return becomes(kTasPolicy, "health",
                   AllOf(has_field({"status", "compliance"}, compliance),
                         has_field({"status", "message"}, HasSubstr(words))));
  }

  void add_job(const std::string& name, std::string_view scheduler = "muster",
               std::string_view limits = "nvidia.com/gpu: 8") {
    api().create(
        fmt::format("{{apiVersion: batch/v1, kind: Job, metadata: {{name: {0}}}, spec: {{template: "
                    "{{metadata: {{labels: {{app: {0}, telemetry-policy: health}}}}, "
                    "spec: {{schedulerName: {1}, restartPolicy: Never, containers: [{{name: main, "
                    "image: none, resources: {{limits: {{{2}}}}}}}]}}}}}}}}",
                    name, scheduler, limits));
  }

  std::string label(const std::string& node, std::string_view key) {
    return api().get(kNode, node)["metadata"]["labels"][key].text();
  }
  const sandbox::TemporaryFolder& folder() const { return folder_; }

 private:
  sandbox::TemporaryFolder folder_;
  sandbox::Port exporter_port_;
  sandbox::Port prometheus_port_;
  std::optional<sandbox::Process> exporter_;
  std::optional<sandbox::Process> prometheus_;
};

TEST_F(Telemetry, FiltersRanksLabelsMovesAndClearsByRealPrometheusAndOutlastsIt) {
  constexpr std::string_view kLabel = "telemetry.aware.scheduling.health/memory";
  measure({90, 60, 40}, {10, 10, 10});
  const sandbox::SchedulerProcess& scheduler = start_with(reading_from(start_prometheus()));
  api().create(kHealthPolicy);
  ASSERT_TRUE(policy_says("Violated", "nodes in violation: 1"));
  add_job("train", "muster", "nvidia.com/gpu: 8, telemetry/scheduling: 1");
  ASSERT_TRUE(binds("train", 1));
  EXPECT_THAT(nodes_of("train"), ElementsAre("b0-r0-n2"));

  measure({90, 60, 40}, {10, 10, 95});
  ASSERT_TRUE(eventually([&] { return label("b0-r0-n2", kLabel); }, "high"));
  EXPECT_EQ(label("b0-r0-n2", "health"), "violating");
  ASSERT_TRUE(eventually([&] { return nodes_of("train"); }, ElementsAre("b0-r0-n1")));
  add_job("next");
  ASSERT_TRUE(waits_saying("next", "ruled out by the policy health, as temp > 80 at 90"));
  EXPECT_TRUE(reports(scheduler, R"(muster_writes_total{outcome="done",type="label_node"} 1)"))
      << "an unchanged reading is not written";

  measure({90, 60, 40}, {10, 10, 10});
  ASSERT_TRUE(binds("next", 1));
  EXPECT_TRUE(
      eventually([&] { return std::pair(label("b0-r0-n2", kLabel), label("b0-r0-n2", "health")); },
                 Pair("", "")));

  measure({90, 60, 40}, {95, 95, 95});
  ASSERT_TRUE(policy_says("Halted", "3 of 3 nodes"));
  EXPECT_TRUE(reports(scheduler, "muster_halted_policies 1"));
  stop_prometheus();
  ASSERT_TRUE(policy_says("Degraded", "gave no answer"));
  add_job("blind");
  EXPECT_TRUE(binds("blind", 1));
  EXPECT_THAT(nodes_of("train"), ElementsAre("b0-r0-n1"));
  EXPECT_EQ(label("b0-r0-n0", kLabel), "high") << "an outage changes no label";
}

TEST_F(Telemetry, KubeSchedulerGetsTheSamePoliciesThroughTheExtender) {
  measure({90, 60, 40}, {10, 10, 10});
  const sandbox::Port port;
  start_with(reading_from(start_prometheus()), {"--extender-listen=" + port.address()});
  api().create(kHealthPolicy);
  ASSERT_TRUE(policy_says("Violated"));
  sandbox().control_plane().start_kube_scheduler(
      {"--config=" +
       folder()
           .write("scheduler.yaml",
                  fmt::format(R"(
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {{kubeconfig: {}}}
leaderElection: {{leaderElect: false}}
extenders: [{{urlPrefix: "http://{}/scheduler", filterVerb: filter, prioritizeVerb: prioritize, weight: 100}}]
)",
                              sandbox().control_plane().kubeconfig().string(), port.address()))
           .string()});
  for (const auto& [job, node] : {std::pair("a", "b0-r0-n2"), std::pair("b", "b0-r0-n1")}) {
    add_job(job, "default-scheduler");
    ASSERT_TRUE(binds(job, 1));
    EXPECT_THAT(nodes_of(job), ElementsAre(node));
  }
  add_job("c", "default-scheduler");
  EXPECT_TRUE(waits_saying("c", "ruled out by the policy health"));
}

TEST_F(Telemetry, ASlowOrHugeReplyHarmsOnlyItsOwnMetric) {
  LocalServer server;
  server.http.Get("/api/v1/query", [](const httplib::Request& request,
                                      httplib::Response& response) {
    const std::string query = request.get_param_value("query");
    if (query == R"({__name__="slow"})") std::this_thread::sleep_for(std::chrono::seconds(3));
    response.body =
        query == R"({__name__="huge"})"
            ? std::string(size_t{65} << 20, ' ')
            : R"({"data": {"resultType": "vector", "result": [{"metric": {"node": "b0-r0-n0"}, "value": [1, "99"]}]}})";
  });
  start_with(fmt::format("telemetry: {{prometheus: '{}', interval: 2s}}", server.start()));
  api().create(
      R"({apiVersion: telemetry.intel.com/v1alpha1, kind: TASPolicy, metadata: {name: health}, spec: {strategies: {dontschedule: {rules: [
    {metricname: slow, operator: Equals}, {metricname: huge, operator: Equals}, {metricname: temp, operator: GreaterThan}]}}}})");
  EXPECT_TRUE(policy_says("Degraded",
                          "huge: the reply is over 64 MiB; slow: its source gave no answer within "
                          "2s; nodes in violation: 1"));
}

// The API server forwards nothing to loopback, so the poller goes straight to an adapter's
// stand-in.
TEST(CustomMetrics, AreFoundByDiscovery) {
  LocalServer server;
  server.http.Get("/apis/custom.metrics.k8s.io",
                  [](const httplib::Request&, httplib::Response& response) {
                    response.body = R"({"preferredVersion": {"version": "v1beta1"}})";
                  });
  server.http.Get(R"(/apis/custom.metrics.k8s.io/v1beta1/nodes/\*/temp)",
                  [](const httplib::Request&, httplib::Response& response) {
                    response.body =
                        R"({"items": [{"describedObject": {"name": "a"}, "value": "71500m"}]})";
                  });
  std::atomic<double> value = 0;
  clients::MetricsPoller poller({server.start()}, clients::MetricsPoller::Protocol::CustomMetrics,
                                {}, [&](const std::vector<dialects::MetricReadings>& all) {
                                  if (all[0].nodes.contains("a"))
                                    value = all[0].nodes.at("a")[0].value;
                                });
  poller.want({"temp"});
  EXPECT_TRUE(eventually([&] { return value.load(); }, 71.5));
}

TEST_F(Telemetry, ASitesExtendersFilterAndScoreAndOneThatFailsHoldsOnlyItsOwnPods) {
  LocalServer server;
  server.http.Post(
      "/site/filter", [](const httplib::Request& request, httplib::Response& response) {
        EXPECT_THAT(request.body, AllOf(HasSubstr("telemetry-policy"), HasSubstr("allocatable")));
        response.body =
            R"({"NodeNames": ["b0-r0-n1", "b0-r0-n2"], "FailedNodes": {"b0-r0-n0": "no licence"}})";
      });
  server.http.Post("/site/score", [](const httplib::Request&, httplib::Response& response) {
    response.body = R"([{"Host": "b0-r0-n2", "Score": 9}])";
  });
  start_with(fmt::format(R"(extenders:
- {{urlPrefix: "{0}/site", filterVerb: filter, prioritizeVerb: score}}
- {{urlPrefix: "{0}/gone", filterVerb: filter, ignorable: true}}
- {{urlPrefix: "{0}/gone", filterVerb: filter, managedResources: [{{name: example.com/seat, ignoredByScheduler: true}}]}}
)",
                         server.start()));
  add_job("seated", "muster", "example.com/seat: 1");
  ASSERT_TRUE(waits_saying("seated", "an extender failed: HTTP 404"));
  const Work queued{.name = "queued",
                    .spec = "schedulerName: muster, subdomain: telemetry-policy",
                    .queue = "team"};
  api().create(gpu_queue("team", 8) + indexed_job(queued));
  ASSERT_TRUE(binds("queued", 1));
  EXPECT_THAT(nodes_of("queued"), ElementsAre("b0-r0-n2"));
  add_job("second");
  ASSERT_TRUE(binds("second", 1));
  add_job("third");
  EXPECT_TRUE(waits_saying("third", "ruled out by an extender: no licence"));
  EXPECT_THAT(nodes_of("seated"), IsEmpty());
}

TEST_F(Telemetry, APodThatIsStuckOnAnUnreachableNodeIsErased) {
  api().create(
      "{apiVersion: v1, kind: Node, metadata: {name: dead}, spec: {taints: [{key: "
      "node.kubernetes.io/unreachable, effect: NoExecute}]}}\n" +
      lone_pods(
          {.name = "stuck",
           .gpus = 0,
           .spec = "schedulerName: muster, nodeName: dead, terminationGracePeriodSeconds: 1"}));
  const sandbox::SchedulerProcess& scheduler =
      sandbox().start_scheduler({"--force-delete-after=1s"});
  api().remove(kPod, "stuck-0");
  EXPECT_TRUE(becomes(kPod, "stuck-0", Not(exists())));
  EXPECT_TRUE(
      comes_to_report(scheduler, R"(muster_writes_total{outcome="done",type="force_delete"} 1)"));
}

}  // namespace
}  // namespace muster::test
