// The explanations route: why one workload waits, runs where it does, or was evicted.
#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "dialects/fields.h"
#include "dialects/kueue/recorded_eviction.h"
#include "formats/text.h"
#include "model/spelling.h"
#include "scheduler/status/messages.h"
#include "scheduler/status/placement.h"
#include "scheduler/status/reasons.h"
#include "service/views/access.h"
#include "service/views/json.h"
#include "service/views/lists.h"
#include "service/views/views_api.h"

namespace muster::views {
namespace {

constexpr size_t kMaxListedAhead = 5;

// What is read on the scheduler's thread about one workload.
struct WorkloadExplanation {
  status::WorkloadRow row;
  std::vector<std::string> facts = {};                // each follows "It" in a sentence
  std::vector<std::string> mentioned_workloads = {};  // in `facts`
  std::vector<engine::Suggestion> suggestions = {};
};

void add_eviction_facts(const cache::WorkloadEntry& entry, const engine::Engine& engine,
                        WorkloadExplanation& explanation) {
  const dialects::KueueWorkload* workload = entry.kueue_workload;
  std::string preemptor;
  if (const auto recorded = workload ? dialects::recorded_eviction(*workload) : std::nullopt) {
    const dialects::Condition& evicted = recorded->condition;
    explanation.facts.push_back(
        fmt::format("{}, at {}", evicted.message, format_time(evicted.since)));
    preemptor = dialects::recorded_preemptor(*workload);
  } else if (const Eviction* eviction = engine.eviction(entry.id)) {
    explanation.facts.push_back(status::describe(*eviction));
    if (status::names_of(eviction->cause).names_workload) preemptor = eviction->subject;
  }
  if (!preemptor.empty()) explanation.mentioned_workloads.push_back(std::move(preemptor));
}

std::string why_these_nodes(const TopologyRequest& request) {
  const std::string level = status::level_noun(request.level);
  if (request.kind == TopologyRequest::Kind::Required)
    return fmt::format("as it requires one {}; this was the tightest fit", level);
  if (request.kind == TopologyRequest::Kind::Preferred)
    return fmt::format("as it prefers one {}; no free nodes were closer together", level);
  return request.kind == TopologyRequest::Kind::None ? "as no free nodes were a tighter fit"
                                                     : "as each pod went where it scored best";
}

void add_quota_facts(const Admission& admission, std::vector<std::string>& facts) {
  for (const PodSetAssignment& assignment : admission.pod_sets) {
    for (const auto& [resource, flavor] : assignment.flavors) {
      facts.push_back(fmt::format(
          "holds {} of {}{} from the queue {}", format_amount(resource, assignment.usage[resource]),
          resource, flavor == kAnyFlavor ? "" : " in the flavor " + flavor, admission.queue));
    }
  }
}

void add_running_facts(const status::WorkloadRow& row, const engine::Engine& engine,
                       std::vector<std::string>& facts) {
  const Workload* workload = engine.workload(row.id);
  if (row.state != status::WorkloadState::Running || !workload) return;
  if (!row.cluster.empty())
    facts.push_back(fmt::format("runs in the cluster {}, which made the best bid", row.cluster));
  if (!row.placement.empty()) {
    facts.push_back(fmt::format("runs on {}, {}", row.placement,
                                why_these_nodes(workload->root.topology_request)));
  }
  if (const Admission* admission = engine.admission(row.id)) add_quota_facts(*admission, facts);
  const StartKind start = engine.start_of(row.id).second;
  if (start == StartKind::Reserved) facts.emplace_back("started on room that was reserved for it");
  if (start == StartKind::Backfilled)
    facts.emplace_back("started ahead of its turn, on room that another needs only later");
}

WorkloadExplanation explain_workload(status::WorkloadRow row, const cache::WorkloadEntry& entry,
                                     engine::Engine& engine, Time now) {
  WorkloadExplanation explanation{.row = std::move(row),
                                  .suggestions = engine.suggestions(entry.id, now)};
  std::vector<std::string>& facts = explanation.facts;
  add_eviction_facts(entry, engine, explanation);
  add_running_facts(explanation.row, engine, facts);
  if (const std::optional<engine::Refusal> refusal = engine.permanent_refusal(entry.id, now)) {
    // The same sentence is not shown twice.
    if (const std::string why = status::describe(*refusal);
        !why.empty() && why != explanation.row.reason)
      facts.push_back("would not fit even an idle cluster: " + why);
  }
  if (!entry.kueue_workload) return explanation;
  for (const auto& [reason, count] : entry.kueue_workload->status.evictions) {
    facts.push_back(fmt::format("has been evicted {} with the reason {}",
                                formats::counted(count, "time"), reason));
  }
  return explanation;
}

// Workloads of different kinds may share a name. An empty `kind` matches all of them.
std::vector<WorkloadExplanation> explain_matches(const cache::WorkloadKey& wanted,
                                                 const std::string& kind,
                                                 loop::Scheduler& scheduler, Time now) {
  std::vector<WorkloadExplanation> found;
  const auto& entries = scheduler.cache().workloads();
  for (auto next = entries.lower_bound(wanted);
       next != entries.end() && next->first.namespaced_name() == wanted.namespaced_name(); ++next) {
    const cache::WorkloadEntry& entry = next->second;
    std::optional<status::WorkloadRow> row =
        status::workload_row(entry, scheduler.engine(), scheduler.cache(), now);
    if (row && (kind.empty() || dialects::equals_ignoring_case(kind, row->kind)))
      found.push_back(explain_workload(std::move(*row), entry, scheduler.engine(), now));
  }
  return found;
}

HttpError workload_not_found(const cache::WorkloadKey& wanted, const StatusSnapshot& snapshot,
                             const MayRead& may_read) {
  std::vector<std::string> names;
  std::string hint;
  for (const status::WorkloadRow& row : snapshot.workloads) {
    if (row.ns == wanted.ns) {
      names.push_back(row.name);
    } else if (row.name == wanted.name && may_read(row.ns)) {
      hint = fmt::format("; there is one in the namespace {0}: add -n {0}", row.ns);
    }
  }
  return {404, fmt::format("Muster has no workload {} in the namespace {}{}", wanted.name,
                           wanted.ns, hint.empty() ? did_you_mean(wanted.name, names) : hint)};
}

HttpError ambiguous_name(const std::vector<WorkloadExplanation>& found) {
  std::vector<std::string> kinds;
  kinds.reserve(found.size());
  for (const WorkloadExplanation& one : found) kinds.push_back(one.row.kind);
  return {400, fmt::format("the name {0} is that of a {1}; say which, as in {2}/{0}",
                           found[0].row.name, fmt::join(kinds, " and a "), kinds[0])};
}

boost::json::array workloads_ahead(const status::WorkloadRow& row, const StatusSnapshot& snapshot,
                                   const MayRead& may_read) {
  boost::json::array ahead;
  for (const status::WorkloadRow& other : snapshot.workloads) {
    if (other.queue == row.queue && other.position > 0 && other.position < row.position &&
        ahead.size() < kMaxListedAhead && may_read(other.ns))
      ahead.push_back(encode(other, may_read));
  }
  return ahead;
}

}  // namespace

boost::json::object ViewsApi::explain(const ViewQuery& query, const MayRead& may_read) {
  const cache::WorkloadKey wanted{query["namespace"].empty() ? "default" : query["namespace"],
                                  query.route.substr(query.route.find('/') + 1)};
  require_access(wanted.ns, may_read);
  const std::shared_ptr<const StatusSnapshot> snapshot = publisher_.latest();
  std::vector<WorkloadExplanation> found;
  run_on_loop_([&](loop::Scheduler& scheduler, Time now) {
    found = explain_matches(wanted, query["kind"], scheduler, now);
  });
  if (found.empty()) throw workload_not_found(wanted, *snapshot, may_read);
  if (found.size() > 1 && query["kind"].empty()) throw ambiguous_name(found);

  auto& [row, facts, mentioned_workloads, suggestions] = found.back();
  // A position depends on all the other workloads, so it comes from the snapshot.
  const auto listed = std::ranges::find(snapshot->workloads, row.id, &status::WorkloadRow::id);
  if (listed != snapshot->workloads.end() && listed->state == row.state)
    row.position = listed->position;
  for (std::string& fact : facts) fact = status::redact_names(fact, mentioned_workloads, may_read);
  return {{"workload", encode(row, may_read)},
          {"ahead", workloads_ahead(row, *snapshot, may_read)},
          {"changes", encode_suggestions(suggestions)},
          {"account", encode_strings(facts)}};
}

}  // namespace muster::views
