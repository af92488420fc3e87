#include "scheduler/cache/pod_profile_builder.h"

#include <memory>
#include <utility>

#include "dialects/frameworks/exclusive_topology.h"

namespace muster::cache {
namespace {

// Why the pod may not be bound. The most fundamental reason wins.
std::optional<Blocker> choose_pod_blocker(const PodRecord& record,
                                          std::optional<Blocker> claim_blocker) {
  const dialects::Pod& pod = record.pod;
  const dialects::PodCommon& common = *pod.spec.common;
  if (pod.bound()) return std::nullopt;
  if (!common.error.empty()) return Blocker{Blocker::Kind::Invalid, common.error};
  // A gate can be lifted only from a pod that exists, so it does not hold a template pod back.
  if (!common.gates.empty() && !pod.metadata.uid.empty())
    return Blocker{Blocker::Kind::Held, "is held by the scheduling gate " + common.gates[0]};
  if (claim_blocker || !record.entry || record.is_managed) return claim_blocker;
  return Blocker{Blocker::Kind::Held, "is left to the scheduler " + common.scheduler};
}

}  // namespace

// The engine's caches are keyed by a profile's address, so an unchanged profile is kept.
void PodProfileBuilder::update(PodRecord& record) {
  const dialects::Pod& pod = record.pod;
  PodProfile profile{pod.spec.shape, pod.metadata.ns, pod.spec.labels};
  auto blocker =
      CopyOnWrite<Blocker>::from_optional(choose_pod_blocker(record, constrain(record, profile)));
  if (const auto folded = dialects::fold_exclusive_terms(profile))
    profile.shape = interner_.shapes().intern(*folded);

  const bool is_same_profile = record.profile && *record.profile == profile;
  if (is_same_profile && blocker == record.blocker) return;
  if (!is_same_profile) record.profile = std::make_shared<PodProfile>(std::move(profile));
  record.blocker = std::move(blocker);
  if (!record.entry || record.is_arriving) return;
  entries_.mark_dirty(*record.entry);
  entries_.mark_dirty(*record.root_owner);
}

// Most pods have no claims and obey no verdicts, and their shape is then not even copied.
std::optional<Blocker> PodProfileBuilder::constrain(PodRecord& record, PodProfile& profile) {
  const bool obeys_verdicts = obeys_node_verdicts(record);
  if (!obeys_verdicts && !devices_.applies_to(record)) return std::nullopt;
  PodShape shape = *record.pod.spec.shape;
  if (obeys_verdicts) add_node_verdicts(record, shape);
  std::optional<Blocker> blocker = devices_.constrain(record, shape, profile.labels);
  profile.shape = interner_.shapes().intern(shape);
  return blocker;
}

// A pod that is in no workload is another scheduler's, and obeys nothing that is configured here.
bool PodProfileBuilder::obeys_node_verdicts(const PodRecord& record) const {
  return (record.root_owner || record.id == PodId::None) &&
         (!settings_.extenders.empty() || telemetry_.applies_to(record.pod.spec));
}

void PodProfileBuilder::add_node_verdicts(PodRecord& record, PodShape& shape) {
  shape.node_rules.verdict_names = telemetry_.policies_for(record.pod);
  if (settings_.extenders.empty()) return;
  const bool is_template = record.id == PodId::None;
  const WorkloadEntry& root = is_template ? entries_.at(record.template_of) : *record.root_owner;
  const bool waits = is_template
                         ? !root.recorded_admission() && is_ours(root, settings_) &&
                               !root.run_state.has_started && !root.is_draft && !root.is_dispatched
                         : record.waiting();
  record.extender_call = extender_calls_.add_pod(record.pod, root.id, waits, shape);
}

}  // namespace muster::cache
