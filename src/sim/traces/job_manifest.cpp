#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "dialects/kueue/annotations.h"
#include "dialects/muster/simulation_annotations.h"
#include "sim/traces/trace.h"

namespace muster::sim {
namespace {

namespace json = boost::json;
using std::chrono::seconds;

Amount divide_up(Amount whole, Amount each) { return (whole + each - 1) / each; }

Amount pods_for(const Trace::Job& job, const Resources& node) {
  Amount pods = 1;
  for (const auto& [name, amount] : job.requests) {
    if (!job.is_one_pod && node[name] > 0) pods = std::max(pods, divide_up(amount, node[name]));
  }
  return pods;
}

// A trace records work that did run, so the limit is never shorter than the run time.
std::optional<seconds> limit_of(const Trace::Job& job, double factor) {
  if (!job.runs_for || factor == 0) return std::nullopt;
  const Duration limit =
      job.limit.value_or(std::chrono::ceil<Duration>(*job.runs_for * factor) + seconds(60));
  return std::min(std::chrono::ceil<seconds>(std::max(limit, *job.runs_for + seconds(1))),
                  seconds(INT32_MAX));
}

json::object metadata_of(const Trace::Job& job, double limit_factor) {
  json::object labels;
  if (!job.queue.empty()) labels[dialects::kQueueNameLabel] = job.queue;
  if (const std::optional<seconds> limit = limit_of(job, limit_factor)) {
    labels["kueue.x-k8s.io/max-exec-time-seconds"] = std::to_string(limit->count());
  }
  json::object annotations{{"muster.dev/submit-at", fmt::format("{}ms", job.submitted.count())}};
  if (job.runs_for) annotations[dialects::kRunsFor] = fmt::format("{}ms", job.runs_for->count());
  if (!job.follows.empty()) annotations["muster.dev/depends-on"] = job.follows + ":ended";
  return {
      {"name", job.name}, {"namespace", job.ns}, {"labels", labels}, {"annotations", annotations}};
}

json::object on_models(const std::vector<std::string>& models) {
  const json::object rule{{"key", kGpuModelLabel},
                          {"operator", "In"},
                          {"values", json::array(models.begin(), models.end())}};
  const json::object term{{"matchExpressions", json::array(1, rule)}};
  json::object affinity;
  affinity["nodeAffinity"].emplace_object()["requiredDuringSchedulingIgnoredDuringExecution"] =
      json::object{{"nodeSelectorTerms", json::array(1, term)}};
  return affinity;
}

}  // namespace

std::string job_manifest(const Trace::Job& job, const Resources& node, double limit_factor,
                         const std::string& scheduler_name) {
  const Amount pods = pods_for(job, node);
  json::object requests;
  for (const auto& [name, amount] : job.requests)
    requests[name] = format_amount(name, divide_up(amount, pods));
  const json::object container{{"name", "main"},
                               {"resources", json::object{{"requests", requests}}}};
  json::object pod{{"schedulerName", scheduler_name}, {"containers", json::array(1, container)}};
  if (!job.gpu_models.empty()) pod["affinity"] = on_models(job.gpu_models);
  return json::serialize(
      json::object{{"apiVersion", "batch/v1"},
                   {"kind", "Job"},
                   {"metadata", metadata_of(job, limit_factor)},
                   {"spec", json::object{{"completionMode", "Indexed"},
                                         {"completions", pods},
                                         {"parallelism", pods},
                                         {"template", json::object{{"spec", pod}}}}}});
}

}  // namespace muster::sim
