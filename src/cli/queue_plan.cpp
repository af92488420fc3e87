#include "cli/queue_plan.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <map>
#include <memory>
#include <set>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "dialects/kueue/recorded_eviction.h"
#include "formats/text.h"
#include "scheduler/status/messages.h"
#include "service/views/json.h"
#include "sim/simulated_cluster.h"
#include "tools/admin/snapshot.h"

namespace muster::cli {
namespace {

// Long enough for victims to terminate, and for the evictions that follow from theirs.
constexpr Duration kQueuePlanHorizon = std::chrono::minutes(10);

struct PlannedEviction {
  cache::WorkloadKey workload;
  std::string kind;
  std::string queue;
  std::string reason;
  double accelerators = 0;
  int pods = 1;
};

// A simulation that records which of the initially running pods are evicted.
class EvictionSimulation final : public sim::Watcher {
 public:
  EvictionSimulation(sim::Scenario scenario, const Settings& settings)
      : running_(running_in(scenario)), cluster_(std::move(scenario), settings, {}, false) {
    cluster_.api_server().add_watcher(*this);
  }

  // Returns the evictions by pod uid.
  std::map<std::string, PlannedEviction> run(Duration horizon) {
    const Time end = cluster_.api_server().now() + horizon;
    for (Time now = cluster_.api_server().now(); now <= end; now = cluster_.next_deadline()) {
      cluster_.api_server().advance_to(now);
      cluster_.apply_due_changes();
      cluster_.run_until_idle();
      if (cluster_.is_quiescent()) break;
    }
    return std::move(evictions_);
  }

  const cache::CacheView& cache() { return cluster_.scheduler().cache(); }

  // Every evicted pod is marked as disrupted before it is deleted, and the eviction's cause is
  // known only until the pod has gone.
  void changed(const dialects::Object& object) override {
    const auto* pod = std::get_if<dialects::Pod>(&object);
    if (!pod || !pod->disrupted || running_.erase(pod->metadata.uid) == 0) return;
    const cache::PodRecord* record = cache().pod(pod->metadata.key());
    if (!record || !record->entry) return;
    const cache::WorkloadEntry& part = *record->entry;
    const cache::WorkloadEntry* parent =
        part.as_child ? cache().workload(part.as_child->parent) : nullptr;
    const cache::WorkloadEntry& whole =
        parent && (part.is_single_pod_child() || part.is_increment()) ? *parent : part;
    const Admission* admission = cluster_.scheduler().engine().admission(part.id);
    std::string reason = cause_for(part);
    if (reason.empty() && parent) reason = cause_for(*parent);
    evictions_[pod->metadata.uid] = {
        *whole.key, whole.kind_name(), admission ? admission->queue : "",
        reason.empty() ? "had pods moved" : reason, cache().accelerators_of(*record)};
  }

  void deleted(const dialects::Object& /*object*/) override {}

 private:
  static std::set<std::string> running_in(const sim::Scenario& scenario) {
    std::set<std::string> uids;
    for (const sim::Scenario::TimedChange& change : scenario.changes) {
      const auto* pod = std::get_if<dialects::Pod>(&change.object);
      if (pod && pod->bound() && pod->live() && !pod->disrupted) uids.insert(pod->metadata.uid);
    }
    return uids;
  }

  std::string cause_for(const cache::WorkloadEntry& victim) {
    for (const dialects::KueueWorkload& workload : victim.kueue_workloads) {
      if (const auto recorded = dialects::recorded_eviction(workload))
        return recorded->condition.message;
    }
    const Eviction* eviction = cluster_.scheduler().engine().eviction(victim.id);
    return eviction ? status::describe(*eviction) : "";
  }

  std::set<std::string> running_;
  std::map<std::string, PlannedEviction> evictions_;
  sim::SimulatedCluster cluster_;
};

// Goes through an unnamed temporary file, so that a signal cannot leave the snapshot on disk.
sim::Scenario scenario_of_snapshot(const std::string& json, const Settings& settings) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  if (!file || std::fwrite(json.data(), 1, json.size(), file.get()) != json.size() ||
      std::fflush(file.get()) != 0)
    throw fmt::system_error(errno, "cannot write the snapshot to a temporary file");
  sim::Scenario scenario =
      sim::read_scenario({fmt::format("/dev/fd/{}", fileno(file.get()))}, settings);
  // Every object of a real cluster exists from the start, whatever its simulation annotations say.
  std::erase_if(scenario.changes,
                [](const sim::Scenario::TimedChange& change) { return change.deletes; });
  for (sim::Scenario::TimedChange& change : scenario.changes) change.at = {};
  return scenario;
}

bool is_multikueue_check(const sim::Scenario::TimedChange& change) {
  const auto* check = std::get_if<dialects::AdmissionCheck>(&change.object);
  return check && check->multikueue_config;
}

boost::json::array planned_victims(const std::map<std::string, PlannedEviction>& evictions) {
  std::map<cache::WorkloadKey, PlannedEviction> workloads;
  for (const auto& [uid, eviction] : evictions) {
    const auto [sum, added] = workloads.try_emplace(eviction.workload, eviction);
    if (added) continue;
    sum->second.accelerators += eviction.accelerators;
    ++sum->second.pods;
  }
  boost::json::array victims;
  for (const auto& [workload, sum] : workloads) {
    victims.push_back(boost::json::object{{"namespace", workload.ns},
                                          {"name", workload.name},
                                          {"kind", sum.kind},
                                          {"queue", sum.queue},
                                          {"pods", sum.pods},
                                          {"accelerators", views::encode_number(sum.accelerators)},
                                          {"reason", sum.reason}});
  }
  return victims;
}

}  // namespace

bool QueuePlan::add(const formats::Value& manifest, const formats::Origin& origin,
                    const std::string& ns) try {
  const dialects::Kind* kind = dialects::find_kind(manifest);
  if (!kind || !(kind->name.ends_with("Queue") || kind->name == "Cohort")) return false;
  dialects::Object object = kind->decode(manifest);
  auto* local = std::get_if<dialects::LocalQueue>(&object);
  if (local && !manifest["metadata"]["namespace"]) local->metadata.ns = ns;
  changes_.push_back({kind, std::move(object), origin});
  return true;
} catch (const formats::InputError& error) {
  origin.reject(error.what());
}

// A workload that the caller may not list would wrongly appear to be spared.
void QueuePlan::require_list_access(const std::vector<std::string>& forbidden) const {
  for (const std::string& name : forbidden) {
    const auto is_akin = [&](const Change& change) { return name.ends_with(change.kind->group); };
    if (name == "pods" || name == "nodes" || name == "jobs.batch" ||
        std::ranges::any_of(changes_, is_akin))
      throw std::runtime_error("to plan a queue you must be able to list all " + name);
  }
  if (forbidden.empty()) return;
  fmt::print(stderr, "warning: the plan leaves out what you may not list: {}\n",
             formats::printable(fmt::format("{}", fmt::join(forbidden, ", "))));
}

std::string QueuePlan::make(const http::ApiServer& server, Settings settings) const {
  for (const Change& change : changes_) {
    const std::string& error = dialects::error_of(change.object);
    if (!error.empty()) change.origin.reject(error);
  }
  http::Client client(server);
  const admin::Snapshot snapshot = admin::take_snapshot(client, settings);
  require_list_access(snapshot.forbidden);
  settings.is_simulated = true;
  settings.multikueue.is_on = false;
  settings.max_evicted.reset();  // the hourly cap would only postpone the evictions
  settings.scope = {};
  sim::Scenario scenario = scenario_of_snapshot(snapshot.json, settings);
  if (std::ranges::any_of(scenario.changes, is_multikueue_check))
    fmt::print(stderr, "warning: the plan leaves out work that runs in other clusters\n");

  const Duration horizon = kQueuePlanHorizon + settings.minimum_run_time;
  const std::map<std::string, PlannedEviction> baseline =
      EvictionSimulation(scenario, settings).run(horizon);
  for (const Change& change : changes_) scenario.changes.push_back({{}, change.object});
  EvictionSimulation simulation(std::move(scenario), settings);
  std::map<std::string, PlannedEviction> evictions = simulation.run(horizon);
  for (const auto& [uid, eviction] : baseline) evictions.erase(uid);

  boost::json::array queues;
  for (const Change& change : changes_) {
    const dialects::ObjectMeta& metadata = dialects::metadata_of(change.object);
    const dialects::InactiveReason* inactive_reason =
        change.kind->name == "ClusterQueue"
            ? simulation.cache().queues().inactive_reason(metadata.name)
            : nullptr;
    queues.push_back(
        boost::json::object{{"kind", change.kind->name},
                            {"name", metadata.key()},
                            {"inactive", inactive_reason ? inactive_reason->message : ""}});
  }
  return boost::json::serialize(
      boost::json::object{{"queues", std::move(queues)}, {"evicts", planned_victims(evictions)}});
}

std::string QueuePlan::text(const formats::Value& plan) {
  formats::TextTable summary;
  for (const formats::Value& queue : plan["queues"].items()) {
    const std::string fault = queue["inactive"].text();
    summary.push_back({summary.empty() ? "Changes:" : "",
                       fmt::format("{} {}{}", queue["kind"].text(), queue["name"].text(),
                                   fault.empty() ? "" : ", which would be inactive: " + fault)});
  }
  formats::TextTable rows = {
      {"NAMESPACE", "NAME", "KIND", "QUEUE", "PODS", "ACCELERATORS", "REASON"}};
  double total = 0;
  for (const formats::Value& victim : plan["evicts"].items()) {
    const double accelerators = std::stod(victim["accelerators"].text());
    total += accelerators;
    rows.push_back({victim["namespace"].text(), victim["name"].text(), victim["kind"].text(),
                    victim["queue"].text(), victim["pods"].text(),
                    fmt::format("{:g}", accelerators), victim["reason"].text()});
  }
  const int64_t victims = std::ssize(rows) - 1;
  summary.push_back({"Evicts:", victims == 0 ? "nothing"
                                             : fmt::format("{}, with {:g} accelerator{}",
                                                           formats::counted(victims, "workload"),
                                                           total, total == 1 ? "" : "s")});
  return formats::format_table(summary) + (victims == 0 ? "" : '\n' + formats::format_table(rows));
}

}  // namespace muster::cli
