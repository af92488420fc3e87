#include "control/binder.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "control/records.h"
#include "views/whereabouts.h"
#include "views/words.h"

namespace muster::control {
namespace {

using assembly::PodRecord;

constexpr Duration kFirstPause{250};
constexpr Duration kLongestPause = std::chrono::seconds(30);

}  // namespace

void Binder::observe(const assembly::Changes& changes, Time /*now*/) {
  std::set<WorkloadId> started;
  for (const PodId id : changes.pods) {
    const auto attempt = attempts_.find(id);
    if (attempt == attempts_.end()) continue;
    const PodRecord* record = cache_.pod(id);
    if (record && record->pod.metadata.version == attempt->second.version) continue;
    fences_.erase(id);
    if (record && !record->pod.bound()) {
      attempt->second.version.clear();
      engine_.bind_not_done(id);
      continue;
    }
    attempts_.erase(attempt);
    if (record && record->assembly && record->assembly->waiting_pods == 0) {
      started.insert(record->assembly->id);
    }
  }
  for (const WorkloadId id : started) announce_start(*cache_.assembly(id));
}

void Binder::follow(const engine::Decisions& decisions, Time /*now*/) {
  planned_.insert(planned_.end(), decisions.binds.begin(), decisions.binds.end());
}

std::optional<Write> Binder::next(Time now) {
  if (const std::optional<PodId> pod = fences_.take_due(now)) return fence(*pod);
  return next_bind();
}

std::optional<Write> Binder::next_bind() {
  while (!planned_.empty()) {
    const PodId pod = planned_.front().pod;
    planned_.pop_front();
    const std::string* node = engine_.begin_bind(pod);
    if (!node) continue;
    const PodRecord& record = *cache_.pod(pod);
    attempts_[pod].version = record.pod.metadata.version;
    attempts_[pod].node = *node;
    if (std::optional<Ungate> ungate = ungate_for(record, *node)) {
      return Write{std::move(*ungate), record.assembly->id, pod};
    }
    const bool grouped = record.assembly->identity->kind == assembly::Identity::Kind::PodGroup;
    return Write{Bind{record.pod.metadata, *node, grouped ? record.rank : std::nullopt},
                 record.assembly->id, pod};
  }
  return std::nullopt;
}

// A pod that another scheduler binds is named its node. One of ours comes round again afterwards.
std::optional<Ungate> Binder::ungate_for(const PodRecord& record, const std::string& node) const {
  const assembly::Assembly& assembly = *record.assembly;
  const dialects::PodTemplate& spec = record.pod.spec;
  if (!spec.awaits_release && (assembly.job || !assembly.record)) return std::nullopt;
  Ungate ungate{record.pod.metadata, spec};
  engine_.workload(assembly.id)->root.for_each_pod_set([&](const Group& pod_set) {
    if (assembly.record && !assembly.job &&
        std::ranges::count(pod_set.members, record.id, &Member::pod) > 0) {
      ungate.edits = edits_for(*assembly.record, pod_set.name, cache_.queues());
    }
  });
  if (!spec.awaits_release) {
    ungate.edits.node_selector = {};  // only a gated pod's can change
    const bool lacks_something =
        !dialects::same_placing(spec, dialects::with_edits(spec, ungate.edits));
    return lacks_something ? std::optional(ungate) : std::nullopt;
  }
  if (spec.scheduler != settings_.scheduler_name) {
    const engine::Ledger& ledger = engine_.ledger();
    const std::string* host = ledger.node(ledger.find_node(node)).labels.find(kHostnameLabel);
    ungate.edits.node_selector.set(kHostnameLabel, host ? *host : node);
    ungate.node = node;
  }
  return ungate;
}

// A write that changes nothing makes no new version, so the message names the old one.
Write Binder::fence(PodId pod) const {
  const Attempt& attempt = attempts_.at(pod);
  const dialects::Pod& seen = cache_.pod(pod)->pod;
  const std::string message = fmt::format("{} (at version {})", attempt.failure, attempt.version);
  return {SetWaiting{seen.metadata, {"SchedulerError", message}, seen.condition.reason.empty()},
          WorkloadId::None, pod};
}

void Binder::finished(const Write& write, const Outcome& outcome, Time now) {
  const bool bind = !std::holds_alternative<SetWaiting>(write.action);
  const dialects::Metadata& pod = object_of(write.action);
  const auto entry = attempts_.find(write.pod);
  using enum Outcome::Kind;
  if (outcome.kind == Done || entry == attempts_.end() || entry->second.version != pod.version) {
    return;
  }
  Attempt& attempt = entry->second;
  if (bind)
    attempt.failure = fmt::format("its bind to {} failed: {}", attempt.node, outcome.message);
  if (bind && outcome.kind == Refused) {
    attempt.version.clear();
    engine_.bind_refused(write.pod, attempt.failure, now);
  } else if (bind && outcome.kind == Throttled) {
    attempt.version.clear();
    engine_.bind_not_done(write.pod);
  } else {
    attempt.pause = std::clamp(2 * attempt.pause, kFirstPause, kLongestPause);
    fences_.set(write.pod, now + attempt.pause);
  }
}

void Binder::announce_start(const assembly::Assembly& assembly) {
  std::vector<std::string> nodes;
  for (const auto& [id, record] : assembly.pods) {
    if (record->pod.live()) nodes.push_back(record->pod.spec.node);
  }
  if (nodes.empty()) return;
  const std::string pods = views::counted(std::ssize(nodes), "pod");
  announcer_.inform(
      assembly, "Scheduled",
      fmt::format("has {} on {}", pods, views::whereabouts(engine_, std::move(nodes))));
}

}  // namespace muster::control
