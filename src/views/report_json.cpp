#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "views/report.h"

namespace muster::views {
namespace {

namespace json = boost::json;

json::value seconds(std::optional<Duration> time) {
  if (!time) return nullptr;
  if (time->count() % 1000 == 0) return time->count() / 1000;
  return std::chrono::duration<double>(*time).count();
}

json::object to_object(const Report::Workload& workload) {
  json::array pods;
  for (const auto& [name, pod_set, rank, node] : workload.pods) {
    pods.push_back(json::object{{"name", name},
                                {"podSet", pod_set},
                                {"rank", rank},
                                {"node", node},
                                {"devices", json::array()}});
  }
  return {{"namespace", workload.space},
          {"name", workload.name},
          {"kind", workload.kind},
          {"state", name_of(workload.state)},
          {"submitted", seconds(workload.submitted)},
          {"started", seconds(workload.started)},
          {"finished", seconds(workload.finished)},
          {"evictions", workload.evictions},
          {"reason", workload.reason},
          {"pods", std::move(pods)}};
}

json::object to_object(const Report::Event& event) {
  return {{"time", seconds(event.time)}, {"type", event.type}, {"workload", event.workload}};
}

json::object summary(const Report& report) {
  Amount gpus = 0;
  Amount free_gpus = 0;
  for (const Report::Node& node : report.nodes) {
    gpus += node.gpus;
    free_gpus += node.free_gpus;
  }
  using enum Report::State;
  return {{"time", seconds(report.time)},
          {"pending", report.count(Pending)},
          {"running", report.count(Running)},
          {"finished", report.count(Finished)},
          {"failed", report.count(Failed)},
          {"nodes", report.nodes.size()},
          {"gpus", gpus},
          {"freeGpus", free_gpus}};
}

// A row to a line, so that grep and diff work on a report.
template <typename Row>
void append_rows(std::string& text, const std::vector<Row>& rows) {
  text += '[';
  for (const Row& row : rows) {
    text += &row == rows.data() ? "\n    " : ",\n    ";
    text += json::serialize(to_object(row));
  }
  text += rows.empty() ? "]" : "\n  ]";
}

}  // namespace

std::string to_json(const Report& report) {
  std::string text = "{\n  \"workloads\": ";
  append_rows(text, report.workloads);
  text += ",\n  \"events\": ";
  append_rows(text, report.events);
  text += ",\n  \"summary\": " + json::serialize(summary(report)) + "\n}\n";
  return text;
}

}  // namespace muster::views
