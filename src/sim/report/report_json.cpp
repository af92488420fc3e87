#include <array>
#include <cmath>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "sim/report/report.h"
#include "sim/report/statistics.h"

namespace muster::sim {
namespace {

namespace json = boost::json;

constexpr std::array kStartKindNames = {"immediate", "reserved", "backfilled"};

json::value encode_seconds(std::optional<Duration> time) {
  if (!time) return nullptr;
  if (time->count() % 1000 == 0) return time->count() / 1000;
  return std::chrono::duration<double>(*time).count();
}

double round_to_thousandths(double number) { return std::round(number * 1000) / 1000; }

json::object encode_row(const Report::Workload& workload) {
  json::array pods;
  for (const auto& [name, pod_set, rank, node, devices] : workload.pods) {
    pods.push_back(json::object{{"name", name},
                                {"podSet", pod_set},
                                {"rank", rank},
                                {"node", node},
                                {"devices", json::array(devices.begin(), devices.end())}});
  }
  json::object row = {
      {"namespace", workload.ns},
      {"name", workload.name},
      {"kind", workload.kind},
      {"state", name_of(workload.state)},
      {"submitted", encode_seconds(workload.submitted)},
      {"started", encode_seconds(workload.started)},
      {"finished", encode_seconds(workload.finished)},
      {"evictions", workload.evictions},
      {"lostGpuHours", round_to_thousandths(workload.lost_gpu_hours)},
      {"reason", workload.reason},
      {"how", workload.started
                  ? json::value(kStartKindNames.at(static_cast<size_t>(workload.start)))
                  : json::value()},
      {"estimatedStart", encode_seconds(workload.estimated_start)},
      {"estimate", workload.estimate},
      {"queue", workload.queue},
      {"ringLinks", json::array(workload.ring_links.begin(), workload.ring_links.end())},
      {"pods", std::move(pods)}};
  if (workload.useful_fraction)
    row["useful"] = std::round(*workload.useful_fraction * 10'000) / 10'000;
  if (!workload.cluster.empty()) row["cluster"] = workload.cluster;
  return row;
}

json::object encode_row(const Report::Event& event) {
  json::object row = {
      {"time", encode_seconds(event.time)}, {"type", event.type}, {"workload", event.workload}};
  if (!event.group.empty()) row.insert({{"group", event.group}, {"nodes", event.nodes}});
  if (!event.cluster.empty()) row["cluster"] = event.cluster;
  return row;
}

json::object encode_summary(const Report& report) {
  Amount gpus = 0;
  Amount free_gpus = 0;
  for (const status::NodeSummary& node : report.nodes) {
    gpus += node.gpus;
    free_gpus += node.free_gpus;
  }
  const Statistics statistics(report);
  using enum status::WorkloadState;
  return {
      {"time", encode_seconds(report.time)},
      {"pending", report.count(Pending)},
      {"running", report.count(Running)},
      {"finished", report.count(Finished)},
      {"failed", report.count(Failed)},
      {"nodes", report.nodes.size()},
      {"faults", report.faults.value_or(0)},
      {"gpus", gpus},
      {"freeGpus", free_gpus},
      {"lostGpuHours", round_to_thousandths(statistics.lost_gpu_hours)},
      {"meanWait", encode_seconds(statistics.waits.mean())},
      {"p99Wait", encode_seconds(statistics.waits.percentile(99))},
      {"p99GangWait", encode_seconds(statistics.gang_waits.percentile(99))},
      {"meanRunTime", encode_seconds(statistics.run_times.mean())},
      {"modelled", report.is_modelled},
      {"use", statistics.utilization ? json::value(*statistics.utilization) : json::value()},
      {"nodeHours", round_to_thousandths(report.costs.node_hours)},
      {"idleGpuHours", round_to_thousandths(statistics.idle_gpu_hours)},
      {"cost", round_to_thousandths(report.costs.cost)},
      {"levels", json::array(report.levels.begin(), report.levels.end())},
      {"meanRingLinks", json::array(statistics.ring_links.begin(), statistics.ring_links.end())}};
}

// Writes one row on each line, so that grep and diff work on a report.
template <typename Row>
void append_rows(std::string& text, const std::vector<Row>& rows) {
  text += '[';
  for (const Row& row : rows) {
    text += &row == rows.data() ? "\n    " : ",\n    ";
    text += json::serialize(encode_row(row));
  }
  text += rows.empty() ? "]" : "\n  ]";
}

std::string report_fields(const Report& report) {
  std::string text = "\n  \"workloads\": ";
  append_rows(text, report.workloads);
  text += ",\n  \"events\": ";
  append_rows(text, report.events);
  return text + ",\n  \"summary\": " + json::serialize(encode_summary(report)) + '\n';
}

}  // namespace

std::string to_json(const Report& report) { return '{' + report_fields(report) + "}\n"; }

std::string to_json(std::span<const PolicyRun> runs) {
  std::string text = R"({"policies": [)";
  for (const PolicyRun& run : runs) {
    text += &run == runs.data() ? "{\n  \"name\": " : ", {\n  \"name\": ";
    text += json::serialize(json::string(run.policy)) + ',' + report_fields(run.report) + '}';
  }
  return text + "]}\n";
}

}  // namespace muster::sim
