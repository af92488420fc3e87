// The explanations route: why one workload waits, runs where it does, or was evicted.
#include <fmt/format.h>
#include <re2/re2.h>

#include "dialects/fields.h"
#include "formats/text.h"
#include "model/spelling.h"
#include "scheduler/status/messages.h"
#include "service/views/lists.h"
#include "service/views/rows.h"
#include "service/views/views_api.h"

namespace muster::views {
namespace {

constexpr size_t kMostAhead = 5;

struct ExplanationParts {
  std::optional<WorkloadRow> row = {};
  std::vector<std::string> kinds = {};  // of all the workloads that have the requested name
  std::vector<std::string> account = {};
  std::string eviction = {};
  std::vector<engine::Suggestion> remedies = {};
};

std::string wish_in_words(const TopologyRequest& wish) {
  const std::string level = status::level_noun(wish.level);
  if (wish.kind == TopologyRequest::Kind::Required)
    return fmt::format("as it requires one {}; this was the tightest fit", level);
  if (wish.kind == TopologyRequest::Kind::Preferred)
    return fmt::format("as it prefers one {}; no free nodes were closer together", level);
  return wish.kind == TopologyRequest::Kind::None ? "as no free nodes were a tighter fit"
                                                  : "as each pod went where it scored best";
}

void account_for_place(const WorkloadRow& row, const engine::Engine& engine,
                       ExplanationParts& explanation_parts) {
  std::vector<std::string>& lines = explanation_parts.account;
  const Workload& workload = *engine.workload(row.id);
  if (!row.cluster.empty())
    lines.push_back(fmt::format("runs in the cluster {}, which made the best bid", row.cluster));
  if (!row.placement.empty())
    lines.push_back(fmt::format("runs on {}, {}", row.placement,
                                wish_in_words(workload.root.topology_request)));
  if (const Admission* admission = engine.admission(row.id)) {
    for (const PodSetAssignment& pod_set_assignment : admission->pod_sets) {
      for (const auto& [resource, flavor] : pod_set_assignment.flavors) {
        lines.push_back(
            fmt::format("holds {} of {}{} from the queue {}",
                        format_amount(resource, pod_set_assignment.usage[resource]), resource,
                        flavor == kAnyFlavor ? "" : " in the flavor " + flavor, admission->queue));
      }
    }
  }
  const StartKind how = engine.start_of(row.id).second;
  if (how == StartKind::Reserved) lines.emplace_back("started on room that was reserved for it");
  if (how == StartKind::Backfilled)
    lines.emplace_back("started ahead of its turn, on room that another needs only later");
}

void examine(const cache::WorkloadEntry& entry, loop::Scheduler& scheduler, Time now,
             ExplanationParts& explanation_parts) {
  engine::Engine& engine = scheduler.engine();
  if (explanation_parts.row->state == status::WorkloadState::Running && engine.workload(entry.id))
    account_for_place(*explanation_parts.row, engine, explanation_parts);
  explanation_parts.remedies = engine.suggestions(entry.id, now);
  const std::optional<engine::Refusal> obstacle = engine.permanent_refusal(entry.id, now);
  if (const std::string why = obstacle ? status::describe(*obstacle) : "";
      !why.empty() && why != explanation_parts.row->reason)
    explanation_parts.account.push_back("would not fit even an idle cluster: " + why);
  const dialects::KueueWorkload* record = entry.kueue_workload;
  if (record && record->evicted()) {
    const dialects::Condition& evicted = *record->status.conditions.find("Evicted");
    explanation_parts.eviction =
        fmt::format("{}, at {}", evicted.message, format_time(evicted.since));
  } else if (const Eviction* eviction = engine.eviction(entry.id)) {
    explanation_parts.eviction = status::describe(*eviction);
  }
  if (!record) return;
  for (const auto& [reason, count] : record->status.evictions)
    explanation_parts.account.push_back(fmt::format("has been evicted {} with the reason {}",
                                                    formats::counted(count, "time"), reason));
}

[[noreturn]] void suggest(const cache::WorkloadKey& wanted, const StatusSnapshot& snapshot,
                          const MayRead& may_read) {
  std::vector<std::string> names;
  std::string hint;
  for (const WorkloadRow& row : snapshot.workloads) {
    if (row.ns == wanted.ns) {
      names.push_back(row.name);
    } else if (row.name == wanted.name && may_read(row.ns)) {
      hint = fmt::format("; there is one in the namespace {0}: add -n {0}", row.ns);
    }
  }
  throw HttpError(
      404, fmt::format("Muster has no workload {} in the namespace {}{}", wanted.name, wanted.ns,
                       hint.empty() ? did_you_mean(wanted.name, names) : hint));
}

}  // namespace

boost::json::object ViewsApi::explain(const ViewQuery& query, const MayRead& may_read) {
  const cache::WorkloadKey wanted{query["namespace"].empty() ? "default" : query["namespace"],
                                  query.route.substr(query.route.find('/') + 1)};
  require_access(wanted.ns, may_read);
  const std::shared_ptr<const StatusSnapshot> snapshot = publisher_.latest();
  ExplanationParts explanation_parts;
  run_on_loop_([&](loop::Scheduler& scheduler, Time now) {
    const auto& all = scheduler.cache().workloads();
    for (auto one = all.lower_bound(wanted);
         one != all.end() && one->first.namespaced_name() == wanted.namespaced_name(); ++one) {
      std::optional<WorkloadRow> row = workload_row(one->second, scheduler, now);
      if (!row ||
          !(query["kind"].empty() || dialects::equals_ignoring_case(query["kind"], row->kind)))
        continue;
      explanation_parts = {std::move(row), std::move(explanation_parts.kinds)};
      explanation_parts.kinds.push_back(explanation_parts.row->kind);
      examine(one->second, scheduler, now, explanation_parts);
    }
  });
  if (!explanation_parts.row) suggest(wanted, *snapshot, may_read);
  if (explanation_parts.kinds.size() > 1 && query["kind"].empty()) {
    throw HttpError(400, fmt::format("the name {0} is that of a {1}; say which, as in {2}/{0}",
                                     wanted.name, fmt::join(explanation_parts.kinds, " and a "),
                                     explanation_parts.kinds[0]));
  }

  WorkloadRow& row = *explanation_parts.row;
  const auto listed = std::ranges::find(snapshot->workloads, row.id, &WorkloadRow::id);
  if (listed != snapshot->workloads.end() && listed->state == row.state)
    row.position = listed->position;
  boost::json::array ahead;
  for (const WorkloadRow& other : snapshot->workloads) {
    if (other.queue == row.queue && other.position > 0 && other.position < row.position &&
        ahead.size() < kMostAhead && may_read(other.ns))
      ahead.push_back(encode(other, may_read));
  }
  boost::json::array changes;
  for (const engine::Suggestion& suggestion : explanation_parts.remedies)
    changes.emplace_back(status::describe(suggestion));
  // The message is all that is kept of an eviction, and the preemptor is the first name in it.
  std::string preemptor;
  RE2::PartialMatch(explanation_parts.eviction, R"(([a-z0-9-]+/[\w.-]+))", &preemptor);
  if (!explanation_parts.eviction.empty())
    explanation_parts.account.insert(explanation_parts.account.begin(),
                                     redact_name(explanation_parts.eviction, preemptor, may_read));
  return {{"workload", encode(row, may_read)},
          {"ahead", std::move(ahead)},
          {"changes", std::move(changes)},
          {"account",
           boost::json::array(explanation_parts.account.begin(), explanation_parts.account.end())}};
}

}  // namespace muster::views
