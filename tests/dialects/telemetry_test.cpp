#include <gmock/gmock.h>

#include "dialects/core/network_labels.h"
#include "dialects/telemetry/policy.h"
#include "dialects/telemetry/readings.h"
#include "formats/documents.h"
#include "support/object.h"

namespace muster::dialects {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

TelemetryPolicy policy_in(const std::string& yaml) {
  TelemetryPolicy policy;
  formats::read_documents(yaml, "test", [&](const formats::Value& object, const auto&) {
    policy = decode_telemetry_policy(object);
  });
  return policy;
}

TEST(TelemetryPolicies, LoseOnlyTheStrategyThatMakesNoSense) {
  for (const auto& [rule, words] : std::vector<std::pair<std::string, std::string>>{
           {"{metricname: a, operator: Resembles}", "\"Resembles\" is not known"},
           {R"({metricname: 'a"} or vector(1) #', operator: Equals})", "only letters"},
           {"{metricname: a, operator: Equals, labels: [a=b=c]}", "is not a label"},
           {"{metricname: a, operator: Equals, labels: [k=a]}, {metricname: a, operator: LessThan, "
            "labels: [k=b]}",
            "different operators"}}) {
    const TelemetryPolicy policy =
        policy_in("{metadata: {name: p}, spec: {strategies: {labeling: {rules: [" + rule +
                  "]}, dontschedule: {rules: [{metricName: a, operator: lessthan}]}}}}");
    EXPECT_THAT(policy.error,
                testing::AllOf(HasSubstr("labeling is not applied"), HasSubstr(words)));
    EXPECT_THAT(policy.spec.labeling.rules, IsEmpty());
    EXPECT_THAT(policy.spec.dont_schedule.rules, SizeIs(1));
  }
}

TEST(TelemetryPolicies, TheOneForGpusIsValidAndClusterWide) {
  const TelemetryPolicy policy =
      policy_in(formats::read_file(MUSTER_SOURCE "/deploy/gpu-health.yaml"));
  EXPECT_EQ(policy.error, "");
  EXPECT_TRUE(policy.spec.is_cluster_wide);
  EXPECT_THAT(policy.spec.deschedule.rules, SizeIs(8));
}

TEST(Readings, FromPrometheusGoByNodeAndCardAndLeaveOutWhatIsNotFinite) {
  const MetricReadings readings =
      decode_prometheus_reply("m", test::Object(R"({"data": {"resultType": "vector", "result": [
    {"metric": {"Hostname": "a", "gpu": "3", "instance": "x:1"}, "value": [1, "71.5"]},
    {"metric": {"instance": "b:9100"}, "value": [1, "-2e3"]},
    {"metric": {"instance": "c"}, "value": [1, "+Inf"]}, {"metric": {"instance": "d"}, "value": [1, "NaN"]}]}})"),
                              {"Hostname", "instance"});
  ASSERT_THAT(readings.nodes, SizeIs(2));
  EXPECT_THAT(readings.nodes.at("a"), ElementsAre(testing::FieldsAre(71.5, 3)));
  EXPECT_THAT(readings.nodes.at("b"), ElementsAre(testing::FieldsAre(-2000, -1)));
  EXPECT_EQ(readings.error, "a value is not a finite number");
}

TEST(Readings, FromTheMetricsApiAreQuantitiesThatExpire) {
  const MetricReadings readings = decode_metric_list("m", test::Object(R"({"items": [
    {"describedObject": {"name": "a"}, "timestamp": "2026-01-02T03:04:05Z", "value": "71500m"},
    {"describedObject": {"name": "b"}, "timestamp": "2026-01-02T03:00:00Z", "value": "1Ki"}]})"),
                                                     *parse_time("2026-01-02T03:03:00Z"));
  ASSERT_THAT(readings.nodes, SizeIs(1));
  EXPECT_EQ(readings.nodes.at("a")[0].value, 71.5);
}

TEST(NetworkLabels, GiveTheLevelsThatMostNodesHaveWidestFirst) {
  NetworkLabels known;
  EXPECT_THAT(known.levels(), IsEmpty());
  const Labels oci = {{"oci.oraclecloud.com/rdma.local_block_id", "l"},
                      {"oci.oraclecloud.com/rdma.network_block_id", "n"},
                      {"oci.oraclecloud.com/rdma.hpc_island_id", "no-imds-data"}};
  known.count(oci, 1);
  known.count(oci, 1);
  known.count({{"fabric.topograph.run/tier-0", "a"}, {"fabric.topograph.run/tier-1", "b"}}, 1);
  EXPECT_THAT(known.levels(), ElementsAre(HasSubstr("network_block"), HasSubstr("local_block"),
                                          HasSubstr("hostname")));
  known.count(oci, -1);
  known.count(oci, -1);
  EXPECT_THAT(known.levels(),
              ElementsAre(HasSubstr("tier-1"), HasSubstr("tier-0"), HasSubstr("hostname")));
}

}  // namespace
}  // namespace muster::dialects
