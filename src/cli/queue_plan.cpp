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

#include "admin/snapshot.h"
#include "inspect/edition.h"
#include "sim/site.h"
#include "views/reason.h"
#include "views/table.h"
#include "views/words.h"

namespace muster::cli {
namespace {

// Long enough for victims to leave, and for what follows from that.
constexpr Duration kQueuePlanHorizon = std::chrono::minutes(10);

struct PlannedLoss {
  assembly::Identity workload;
  std::string kind;
  std::string queue;
  std::string reason;
  double accelerators = 0;
  int pods = 1;
};

// A simulation that notes which of the pods that run at its start are evicted.
class EvictionRehearsal final : public sim::Watcher {
 public:
  EvictionRehearsal(sim::Scenario scenario, const Settings& settings)
      : running_(running_in(scenario)), site_(std::move(scenario), settings, {}, false) {
    site_.cluster().add_watcher(*this);
  }

  // By the pod's uid.
  std::map<std::string, PlannedLoss> run(Duration horizon) {
    const Time end = site_.cluster().now() + horizon;
    for (Time now = site_.cluster().now(); now <= end; now = site_.wake()) {
      site_.cluster().advance_to(now);
      site_.perform_acts();
      site_.settle();
      if (site_.is_at_rest()) break;
    }
    return std::move(losses_);
  }

  const assembly::Assembler& cache() { return site_.scheduler().cache(); }

  // Every pod is marked before it goes, and the cause is known only until it has gone.
  void changed(const dialects::Object& object) override {
    const auto* pod = std::get_if<dialects::Pod>(&object);
    if (!pod || !pod->disrupted || running_.erase(pod->metadata.uid) == 0) return;
    const assembly::PodRecord* record = cache().pod(pod->metadata.key());
    if (!record || !record->assembly) return;
    const assembly::Assembly& part = *record->assembly;
    const assembly::Assembly* parent = part.annex ? cache().assembly(part.annex->parent) : nullptr;
    const assembly::Assembly& whole =
        parent && (part.is_lone_annex() || part.is_increment()) ? *parent : part;
    const Admission* admission = site_.scheduler().engine().admission(part.id);
    std::string reason = cause_for(part);
    if (reason.empty() && parent) reason = cause_for(*parent);
    losses_[pod->metadata.uid] = {
        *whole.identity, whole.kind_name(), admission ? admission->queue : "",
        reason.empty() ? "had pods moved" : reason, cache().accelerators_of(*record)};
  }

  void deleted(const dialects::Object& /*object*/) override {}

 private:
  static std::set<std::string> running_in(const sim::Scenario& scenario) {
    std::set<std::string> uids;
    for (const sim::Scenario::Act& act : scenario.acts) {
      const auto* pod = std::get_if<dialects::Pod>(&act.object);
      if (pod && pod->bound() && pod->live() && !pod->disrupted) uids.insert(pod->metadata.uid);
    }
    return uids;
  }

  std::string cause_for(const assembly::Assembly& victim) {
    for (const dialects::WorkloadObject& record : victim.workloads) {
      if (record.evicted()) return record.status.conditions.find("Evicted")->message;
    }
    const Eviction* eviction = site_.scheduler().engine().eviction(victim.id);
    return eviction ? views::describe(*eviction) : "";
  }

  std::set<std::string> running_;
  std::map<std::string, PlannedLoss> losses_;
  sim::Site site_;
};

// By way of a file with no name, so that no signal can leave the snapshot behind.
sim::Scenario scenario_of_snapshot(const std::string& json, const Settings& settings) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  if (!file || std::fwrite(json.data(), 1, json.size(), file.get()) != json.size() ||
      std::fflush(file.get()) != 0)
    throw fmt::system_error(errno, "cannot write the snapshot to a temporary file");
  sim::Scenario scenario =
      sim::read_scenario({fmt::format("/dev/fd/{}", fileno(file.get()))}, settings);
  // All that is in a real cluster is there now, whatever its annotations tell a simulator.
  std::erase_if(scenario.acts, [](const sim::Scenario::Act& act) { return act.deletes; });
  for (sim::Scenario::Act& act : scenario.acts) act.at = {};
  return scenario;
}

bool sends_work_abroad(const sim::Scenario::Act& act) {
  const auto* check = std::get_if<dialects::AdmissionCheck>(&act.object);
  return check && check->dispatching;
}

boost::json::array planned_victims(const std::map<std::string, PlannedLoss>& losses) {
  std::map<assembly::Identity, PlannedLoss> workloads;
  for (const auto& [uid, loss] : losses) {
    const auto [sum, added] = workloads.try_emplace(loss.workload, loss);
    if (added) continue;
    sum->second.accelerators += loss.accelerators;
    ++sum->second.pods;
  }
  boost::json::array victims;
  for (const auto& [workload, sum] : workloads) {
    victims.push_back(
        boost::json::object{{"namespace", workload.space},
                            {"name", workload.name},
                            {"kind", sum.kind},
                            {"queue", sum.queue},
                            {"pods", sum.pods},
                            {"accelerators", inspect::encode_number(sum.accelerators)},
                            {"reason", sum.reason}});
  }
  return victims;
}

}  // namespace

bool QueuePlan::add(const objects::Value& manifest, const objects::Origin& origin,
                    const std::string& space) try {
  const dialects::Kind* kind = dialects::find_kind(manifest);
  if (!kind || !(kind->name.ends_with("Queue") || kind->name == "Cohort")) return false;
  dialects::Object object = kind->decode(manifest);
  auto* local = std::get_if<dialects::LocalQueue>(&object);
  if (local && !manifest["metadata"]["namespace"]) local->metadata.space = space;
  changes_.push_back({kind, std::move(object), origin});
  return true;
} catch (const objects::InputError& error) {
  origin.reject(error.what());
}

// Work that cannot be seen would seem to be spared.
void QueuePlan::require_sight(const std::vector<std::string>& forbidden) const {
  for (const std::string& name : forbidden) {
    const auto is_akin = [&](const Change& change) { return name.ends_with(change.kind->group); };
    if (name == "pods" || name == "nodes" || name == "jobs.batch" ||
        std::ranges::any_of(changes_, is_akin))
      throw std::runtime_error("to plan a queue you must be able to list all " + name);
  }
  if (forbidden.empty()) return;
  fmt::print(stderr, "warning: the plan leaves out what you may not list: {}\n",
             views::printable(fmt::format("{}", fmt::join(forbidden, ", "))));
}

std::string QueuePlan::make(const net::ApiServer& server, Settings settings) const {
  for (const Change& change : changes_) {
    const std::string& problem = dialects::problem_of(change.object);
    if (!problem.empty()) change.origin.reject(problem);
  }
  net::Client client(server);
  const admin::Snapshot snapshot = admin::take_snapshot(client, settings);
  require_sight(snapshot.forbidden);
  settings.is_simulated = true;
  settings.dispatching.is_on = false;
  settings.most_evicted.reset();  // which would only put the evictions off
  settings.pilot = {};
  sim::Scenario scenario = scenario_of_snapshot(snapshot.json, settings);
  if (std::ranges::any_of(scenario.acts, sends_work_abroad))
    fmt::print(stderr, "warning: the plan leaves out work that runs in other clusters\n");

  const Duration horizon = kQueuePlanHorizon + settings.minimum_run_time;
  const std::map<std::string, PlannedLoss> anyway =
      EvictionRehearsal(scenario, settings).run(horizon);
  for (const Change& change : changes_) scenario.acts.push_back({{}, change.object});
  EvictionRehearsal rehearsal(std::move(scenario), settings);
  std::map<std::string, PlannedLoss> losses = rehearsal.run(horizon);
  for (const auto& [uid, loss] : anyway) losses.erase(uid);

  boost::json::array queues;
  for (const Change& change : changes_) {
    const dialects::Metadata& metadata = dialects::metadata_of(change.object);
    const assembly::Fault* fault = change.kind->name == "ClusterQueue"
                                       ? rehearsal.cache().queues().fault_of(metadata.name)
                                       : nullptr;
    queues.push_back(boost::json::object{{"kind", change.kind->name},
                                         {"name", metadata.key()},
                                         {"inactive", fault ? fault->message : ""}});
  }
  return boost::json::serialize(
      boost::json::object{{"queues", std::move(queues)}, {"evicts", planned_victims(losses)}});
}

std::string QueuePlan::text(const objects::Value& plan) {
  std::vector<std::vector<std::string>> summary;
  for (const objects::Value& queue : plan["queues"].items()) {
    const std::string fault = queue["inactive"].text();
    summary.push_back({summary.empty() ? "Changes:" : "",
                       fmt::format("{} {}{}", queue["kind"].text(), queue["name"].text(),
                                   fault.empty() ? "" : ", which would be inactive: " + fault)});
  }
  std::vector<std::vector<std::string>> rows = {
      {"NAMESPACE", "NAME", "KIND", "QUEUE", "PODS", "ACCELERATORS", "REASON"}};
  double total = 0;
  for (const objects::Value& victim : plan["evicts"].items()) {
    const double accelerators = std::stod(victim["accelerators"].text());
    total += accelerators;
    rows.push_back({victim["namespace"].text(), victim["name"].text(), victim["kind"].text(),
                    victim["queue"].text(), victim["pods"].text(),
                    fmt::format("{:g}", accelerators), victim["reason"].text()});
  }
  const int64_t victims = std::ssize(rows) - 1;
  summary.push_back({"Evicts:", victims == 0 ? "nothing"
                                             : fmt::format("{}, with {:g} accelerator{}",
                                                           views::counted(victims, "workload"),
                                                           total, total == 1 ? "" : "s")});
  return views::format_table(summary) + (victims == 0 ? "" : '\n' + views::format_table(rows));
}

}  // namespace muster::cli
