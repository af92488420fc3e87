// Reads the tables that Microsoft (ITP) and Alibaba (GPU and Lingjun) have published.

#include <array>

#include <absl/strings/str_split.h>

#include "dialects/fields.h"
#include "dialects/muster/gpu_cluster.h"
#include "formats/table.h"
#include "sim/traces/trace.h"

namespace muster::sim {
namespace {

using formats::TableRow;

const std::string kGpu(dialects::kGpuResource);

std::optional<Duration> time_in(const TableRow& row, std::string_view column) {
  const std::optional<double> seconds = row.number(column, kMaxTraceSeconds);
  return seconds ? std::optional(from_seconds(*seconds)) : std::nullopt;
}

Resources resources_in(const TableRow& row, std::string_view gpu_column) {
  return {{std::string(kCpu), row.count("cpu_milli", kMaxTraceCount)},
          {std::string(kMemory), row.count("memory_mib", kMaxTraceCount) << 20},
          {kGpu, row.count(gpu_column, kMaxTraceCount)}};
}

void read_training_job(const TableRow& row, Trace& trace) {
  trace.jobs.push_back(
      {.origin = row.origin(),
       .name = row.required_text("job_id"),
       .requests = {{kGpu, row.count("num_gpu", kMaxTraceCount)}},
       .submitted = from_seconds(row.required_number("submission_time", kMaxTraceSeconds)),
       .runs_for = from_seconds(row.required_number("duration", kMaxTraceSeconds)),
       .limit = time_in(row, "time_limit"),
       .queue = row.text("queue")});
}

void read_pod(const TableRow& row, Trace& trace) {
  Trace::Job job{.origin = row.origin(),
                 .name = row.required_text("name"),
                 .requests = resources_in(row, "num_gpu"),
                 .is_one_pod = true,
                 .submitted = time_in(row, "creation_time").value_or(Duration{}),
                 .queue = row.text("queue"),
                 .gpu_models = absl::StrSplit(row.text("gpu_spec"), '|', absl::SkipEmpty())};
  if (const std::optional<Duration> deleted = time_in(row, "deletion_time")) {
    job.runs_for = *deleted - time_in(row, "scheduled_time").value_or(job.submitted);
    if (job.runs_for < Duration{}) row.origin().reject("deletion_time is before the pod's start");
  }
  if (job.requests[kGpu] > 0 && row.number("gpu_milli", 1000).value_or(1000) < 1000) {
    trace.notices.emplace_back("a share of a GPU is taken as a whole one", row.origin());
  }
  trace.jobs.push_back(std::move(job));
}

void read_node(const TableRow& row, Trace& trace) {
  Node node{.name = row.required_text("sn"), .allocatable = resources_in(row, "gpu")};
  node.allocatable.set(kPods, 1000);
  if (std::string model = row.text("model"); !model.empty())
    node.labels.set(kGpuModelLabel, std::move(model));
  trace.hosts.push_back({row.origin(), std::move(node)});
}

// An aggregation group is a block, and an access switch a rack.
void read_host(const TableRow& row, Trace& trace) {
  trace.has_network = true;
  const std::string block = row.required_text("DSW") + '-' + row.required_text("PSW");
  trace.hosts.push_back({row.origin(),
                         {.name = row.required_text("ip"),
                          .labels = {{std::string(dialects::kBlockLabel), block},
                                     {std::string(dialects::kRackLabel), row.required_text("ASW")}},
                          .allocatable = dialects::GpuCluster{}.node_resources()}});
}

bool is_a_sum(const std::string& name) {
  return std::ranges::any_of(std::array{"total", "totals", "grand total"}, [&](const char* word) {
    return dialects::equals_ignoring_case(name, word);
  });
}

}  // namespace

void read_csv_trace(const std::filesystem::path& file, Trace& trace) {
  const std::array<formats::Layout, 4> layouts = {
      {{"job_id", "submission_time", "duration", "num_gpu"},
       {"name", "cpu_milli", "memory_mib", "num_gpu"},
       {"sn", "cpu_milli", "memory_mib", "gpu"},
       {"ip", "DSW", "PSW", "ASW"}}};
  constexpr std::array kReaders = {read_training_job, read_pod, read_node, read_host};
  formats::read_table(formats::read_file(file), file, layouts,
                      [&](size_t layout, const TableRow& row) {
                        if (is_a_sum(row.text(layouts.at(layout)[0]))) {
                          trace.notices.emplace_back("a row of totals is left out", row.origin());
                        } else {
                          kReaders.at(layout)(row, trace);
                        }
                      });
}

}  // namespace muster::sim
