// Why one workload waits, runs where it does, or was evicted.
#include <fmt/format.h>
#include <re2/re2.h>

#include "dialects/fields.h"
#include "inspect/answers.h"
#include "inspect/lists.h"
#include "inspect/rows.h"
#include "model/spelling.h"
#include "views/reason.h"
#include "views/words.h"

namespace muster::inspect {
namespace {

constexpr size_t kMostAhead = 5;

struct Findings {
  std::optional<WorkloadRow> row = {};
  std::vector<std::string> kinds = {};  // of those that have its name
  std::vector<std::string> account = {};
  std::string eviction = {};
  std::vector<engine::Remedy> remedies = {};
};

std::string wish_in_words(const TopologyWish& wish) {
  const std::string level = views::level_noun(wish.level);
  if (wish.kind == TopologyWish::Kind::Required)
    return fmt::format("as it requires one {}; this was the tightest fit", level);
  if (wish.kind == TopologyWish::Kind::Preferred)
    return fmt::format("as it prefers one {}; no free nodes were closer together", level);
  return wish.kind == TopologyWish::Kind::None ? "as no free nodes were a tighter fit"
                                               : "as each pod went where it scored best";
}

void account_for_place(const WorkloadRow& row, const engine::Engine& engine, Findings& findings) {
  std::vector<std::string>& lines = findings.account;
  const Workload& workload = *engine.workload(row.id);
  if (!row.cluster.empty())
    lines.push_back(fmt::format("runs in the cluster {}, which made the best bid", row.cluster));
  if (!row.where.empty())
    lines.push_back(fmt::format("runs on {}, {}", row.where, wish_in_words(workload.root.wish)));
  if (const Admission* admission = engine.admission(row.id)) {
    for (const Allotment& allotment : admission->pod_sets) {
      for (const auto& [resource, flavor] : allotment.flavors) {
        lines.push_back(fmt::format("holds {} of {}{} from the queue {}",
                                    format_amount(resource, allotment.usage[resource]), resource,
                                    flavor == kAnyFlavor ? "" : " in the flavor " + flavor,
                                    admission->queue));
      }
    }
  }
  const Start how = engine.start_of(row.id).second;
  if (how == Start::Reserved) lines.emplace_back("started on room that was reserved for it");
  if (how == Start::Backfilled)
    lines.emplace_back("started ahead of its turn, on room that another needs only later");
}

void examine(const assembly::Assembly& assembly, runtime::Scheduler& scheduler, Time now,
             Findings& findings) {
  engine::Engine& engine = scheduler.engine();
  if (findings.row->state == views::Report::State::Running && engine.workload(assembly.id))
    account_for_place(*findings.row, engine, findings);
  findings.remedies = engine.remedies(assembly.id, now);
  const std::optional<engine::Refusal> obstacle = engine.lasting_obstacle(assembly.id, now);
  if (const std::string why = obstacle ? views::describe(*obstacle) : "";
      !why.empty() && why != findings.row->reason)
    findings.account.push_back("would not fit even an idle cluster: " + why);
  const dialects::WorkloadObject* record = assembly.record;
  if (record && record->evicted()) {
    const dialects::Condition& evicted = *record->status.conditions.find("Evicted");
    findings.eviction = fmt::format("{}, at {}", evicted.message, format_time(evicted.since));
  } else if (const Eviction* eviction = engine.eviction(assembly.id)) {
    findings.eviction = views::describe(*eviction);
  }
  if (!record) return;
  for (const auto& [reason, count] : record->status.evictions)
    findings.account.push_back(fmt::format("has been evicted {} with the reason {}",
                                           views::counted(count, "time"), reason));
}

[[noreturn]] void suggest(const assembly::Identity& wanted, const Edition& edition,
                          const MayRead& may_read) {
  std::vector<std::string> names;
  std::string hint;
  for (const WorkloadRow& row : edition.workloads) {
    if (row.space == wanted.space) {
      names.push_back(row.name);
    } else if (row.name == wanted.name && may_read(row.space)) {
      hint = fmt::format("; there is one in the namespace {0}: add -n {0}", row.space);
    }
  }
  throw Declined(
      404, fmt::format("Muster has no workload {} in the namespace {}{}", wanted.name, wanted.space,
                       hint.empty() ? did_you_mean(wanted.name, names) : hint));
}

}  // namespace

boost::json::object Answers::explain(const Query& query, const MayRead& may_read) {
  const assembly::Identity wanted{query["namespace"].empty() ? "default" : query["namespace"],
                                  query.route.substr(query.route.find('/') + 1)};
  require_access(wanted.space, may_read);
  const std::shared_ptr<const Edition> edition = gazette_.latest();
  Findings findings;
  consult_([&](runtime::Scheduler& scheduler, Time now) {
    const auto& all = scheduler.cache().assemblies();
    for (auto one = all.lower_bound(wanted); one != all.end() && one->first.key() == wanted.key();
         ++one) {
      std::optional<WorkloadRow> row = workload_row(one->second, scheduler, now);
      if (!row ||
          !(query["kind"].empty() || dialects::equals_ignoring_case(query["kind"], row->kind)))
        continue;
      findings = {std::move(row), std::move(findings.kinds)};
      findings.kinds.push_back(findings.row->kind);
      examine(one->second, scheduler, now, findings);
    }
  });
  if (!findings.row) suggest(wanted, *edition, may_read);
  if (findings.kinds.size() > 1 && query["kind"].empty()) {
    throw Declined(
        400, fmt::format("the name {0} is that of a {1}; say which, as in {2}/{0}", wanted.name,
                         fmt::join(findings.kinds, " and a "), findings.kinds[0]));
  }

  WorkloadRow& row = *findings.row;
  const auto listed = std::ranges::find(edition->workloads, row.id, &WorkloadRow::id);
  if (listed != edition->workloads.end() && listed->state == row.state)
    row.position = listed->position;
  boost::json::array ahead;
  for (const WorkloadRow& other : edition->workloads) {
    if (other.queue == row.queue && other.position > 0 && other.position < row.position &&
        ahead.size() < kMostAhead && may_read(other.space))
      ahead.push_back(encode(other, may_read));
  }
  boost::json::array changes;
  for (const engine::Remedy& remedy : findings.remedies)
    changes.emplace_back(views::describe(remedy));
  // The message is all that is kept of an eviction, and the preemptor is the first name in it.
  std::string preemptor;
  RE2::PartialMatch(findings.eviction, R"(([a-z0-9-]+/[\w.-]+))", &preemptor);
  if (!findings.eviction.empty())
    findings.account.insert(findings.account.begin(),
                            discreetly(findings.eviction, preemptor, may_read));
  return {{"workload", encode(row, may_read)},
          {"ahead", std::move(ahead)},
          {"changes", std::move(changes)},
          {"account", boost::json::array(findings.account.begin(), findings.account.end())}};
}

}  // namespace muster::inspect
