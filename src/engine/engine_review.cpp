// How the engine brings a workload that has changed up to date.
#include <algorithm>

#include "engine/engine.h"
#include "engine/parts.h"

namespace muster::engine {
namespace {

using Standing = WaitQueue::Standing;
using Steering = Enrolment::Steering;

const Charges kNoCharges;

bool is_steered(const Work& work) {
  return !work.spec.enrolment || work.spec.enrolment->steering != Steering::None;
}

// All that remote work gets here is quota.
bool needs_places(const Work& work) {
  return work.spec.is_remote() ? !work.admission && !work.promise : is_steered(work);
}

// Whether somebody else has taken these very devices.
bool is_overdrawn(const Ledger& ledger, NodeId node, const std::vector<Grant>& grants) {
  const Boxed<Devices>& devices = ledger.node(node).devices;
  return !devices || !are_free(*devices, ledger.device_use(node), grants);
}

// Of the pods that the record has not given back, those that are no members any more.
int64_t unreturned_pods(const Allotment& allotment, const Workload& workload, int64_t members) {
  const auto& returned = workload.enrolment->reclaimable;
  if (!returned) return 0;
  const auto own = returned->find(allotment.pod_set);
  return allotment.pods - (own == returned->end() ? 0 : own->second) - members;
}

bool shares_devices(const Workload& workload, const std::string& name) {
  bool shares = false;
  workload.root.for_each_pod_set([&](const Group& pod_set) {
    for (const SharedClaim& claim : pod_set.members[0].profile->shape->shared_claims)
      shares |= pod_set.name == name && claim.charges != Resources{};
  });
  return shares;
}

// Members that have left give their part back. One that may come again keeps it until the record
// says so, or it would take back what another workload has by then. One that has become an
// increment is charged there.
int64_t pods_charged(const Allotment& allotment, Work& work, const Works& works) {
  const int64_t members = work.spec.root.size_of(allotment.pod_set).value_or(allotment.pods);
  // The last pod of a shared claim has all its devices.
  if (members < allotment.pods && shares_devices(work.spec, allotment.pod_set))
    return allotment.pods;
  int64_t unreturned = unreturned_pods(allotment, work.spec, members);
  if (unreturned <= 0) return members;
  work.has_unreturned_quota = true;
  for (const WorkloadId id : works.increments_of(work.id)) {
    works.find(id)->spec.root.for_each_pod_set([&](const Group& pod_set) {
      if (pod_set.name != allotment.pod_set) return;
      for (const Member& member : pod_set.members) {
        if (const Slot* slot = works.slot_of(member.pod); slot && !slot->withdrawable())
          --unreturned;
      }
    });
  }
  return members + std::max<int64_t>(0, unreturned);
}

Charges charges_for(Work& work, const Works& works, QuotaForest& quotas) {
  const Admission& admission = *work.admission;
  work.has_unreturned_quota = false;
  const QueueId queue = quotas.find(admission.queue);
  Charges sum;
  for (const Allotment& allotment : admission.pod_sets) {
    const int64_t left = pods_charged(allotment, work, works);
    for (const auto& [resource, flavor] : allotment.flavors) {
      const Amount part = allotment.usage_of(resource, left);
      if (queue != kNone && part > 0)
        add_to(sum, {quotas.charge_for(queue, flavor, resource, part)});
    }
  }
  return sum;
}

// Kueue admits nothing that a queue has no quota for, but Volcano and YuniKorn do.
bool has_no_quota(const QuotaForest& quotas, QueueId queue, const Charges& charges) {
  const auto is_stated = [&](Charge charge) { return quotas.is_within_nominal({charge.cell, 1}); };
  return quotas.divides_cluster(queue) && std::ranges::none_of(charges, is_stated);
}

}  // namespace

// Finds the binds and the plans that another scheduler's pods have overtaken.
void Engine::settle_contests(Decisions& decisions) {
  // A promise's holds share their nodes with its victims, and are planned anew when those have
  // gone.
  const auto is_plan = [&](const Slot& slot) {
    return slot.withdrawable() && (slot.state == Slot::State::Planned ||
                                   !parts_->works.find(parts_->works.owner_of(slot))->promise);
  };
  for (const NodeId node : contested_) {
    const std::span slots = ledger_.slots_on(node);
    for (const SlotId id : std::vector(slots.begin(), slots.end())) {
      const Slot& slot = ledger_.slot(id);
      const bool is_bind = slot.state == Slot::State::Binding;
      if (!is_bind && !is_plan(slot)) continue;
      Transaction without(ledger_);
      without.release(id);
      if (is_bind) {
        // Its devices may be on claims by now, so only plain resources count.
        if (NodeFit(ledger_, PodShape{slot.shape().requests}).copies(node) == 0)
          decisions.overtaken.push_back(slot.pod);
      } else if (!NodeFit(ledger_, slot.shape()).fits(node) ||
                 (slot.grants && is_overdrawn(ledger_, node, *slot.grants))) {
        schedule_review(parts_->works.owner_of(slot), true);
      }
    }
  }
  contested_.clear();
  if (!std::exchange(peers_contested_, false)) return;
  for (const Slot& slot : ledger_.slots()) {
    if (slot.node != kNone && is_plan(slot) && PeerFit::concerns(ledger_, *slot.profile))
      schedule_review(parts_->works.owner_of(slot), true);
  }
}

void Engine::review_changed(Time now, Decisions& decisions) {
  // Increments go by the state of their gang, and take the quota that no record names.
  if (!parts_->works.increments.empty()) {
    std::ranges::stable_partition(to_review_, [&](WorkloadId id) {
      const Work* work = parts_->works.find(id);
      return !work || !work->spec.is_increment();
    });
  }
  for (const WorkloadId id : std::exchange(to_review_, {})) {
    Work* work = parts_->works.find(id);
    if (!work) continue;
    if (std::exchange(work->replan, false)) withdraw(id);
    review(id, *work, now, decisions);
    work->to_review = false;
    if (work->waiting) decisions.waiting.push_back(id);
  }
}

// Puts the workload where its slots and its admission say that it belongs: in the lobby, under the
// clock of a broken gang, or at rest.
void Engine::review(WorkloadId id, Work& work, Time now, Decisions& decisions) {
  const bool was_listed = std::exchange(work.to_review, true);  // what follows asks for no other
  leave_queue(work);
  if (work.spec.enrolment || work.admission) follow_record(id, work, now, decisions);
  if (!work.holds.empty()) claim_holds(id, work, decisions);
  // The members that a repair was for have finished, or have come by nodes otherwise.
  if (work.promise && work.admission && work.holds.empty()) withdraw(id);
  Progress state = progress(work);
  if (watch_breach(work, state, now, decisions)) state = progress(work);

  if (work.eviction && !work.admission && !state.runs) work.eviction.reset();
  Time resumes = std::max(work.spec.timing.not_before, work.setback ? work.setback->until : Time{});
  if (resumes <= now) join_queue(id, work, state);
  if (resumes > now && work.setback && work.setback->is_chronic)
    retries_.set(id, std::exchange(resumes, now));
  work.is_untouched =
      work.place && work.place->place.ticket.fresh && state.unplaced == state.members;
  if (const Reservation* held = parts_->timeline.find(id);
      held && held->kind != Reservation::Kind::Move && !work.is_untouched) {
    cancel_reservation(id);
  }
  const bool was_running = work.since != kNever;
  settle_start(work, state, now);
  settle_end(work, now);
  if (std::exchange(work.could_grow, work.may_grow()) != work.may_grow()) review_increments(id);
  if (work.spec.enrolment || work.holding) settle_holding(work);
  if (work.holding) settle_nodes(work);
  const Time protected_until = settle_runner(work, was_running, now);
  const Time released_at = release_time(work, now);
  alarms_.set(id, std::min({released_at > now ? released_at : kNever, protected_until,
                            resumes > now ? resumes : kNever,
                            work.promise ? work.promise->deadline : kNever,
                            work.restraint.until > now ? work.restraint.until : kNever}));
  set_waiting(
      work, state.unplaced > 0 || work.promise || is_breached(work, state) || blocker(work, state));
  work.to_review = was_listed;
}

// An admission that the world has not recorded yet stands, since its write may be on its way.
void Engine::follow_record(WorkloadId id, Work& work, Time now, Decisions& decisions) {
  const Boxed<Enrolment>& enrolment = work.spec.enrolment;
  if (enrolment && enrolment->keeps_no_record) {
    follow_nodes(work, now);
    if (enrolment->evicted && work.admission && !work.eviction &&
        !try_to_evict(work, {Eviction::Cause::QueueStopped}, now, decisions))
      reprieved_.insert(id);
    return;
  }
  if (enrolment && enrolment->admission) {
    if (work.promise && !work.admission) withdraw(id);
    // A record keeps only whole seconds, and which work is newest matters.
    const Time since = work.admission ? work.admission->since : enrolment->admission->since;
    work.admission = std::make_unique<Admission>(*enrolment->admission);
    work.admission->since = since;
    work.recorded = true;
    if (enrolment->evicted && !work.eviction)
      evict(work, {Eviction::Cause::Recorded}, now, decisions);
  } else if (std::exchange(work.recorded, false) || !enrolment) {
    withdraw(id);
    if (progress(work).started == 0) keep_quota_for_replacement(work);
    work.admission.reset();
  }
  if (!work.needs_admission() || work.eviction || progress(work).started == 0 ||
      parts_->treasury.quotas().find(enrolment->queue) == kNone) {
    return;
  }
  if (std::optional<Admission> implied = Judge(parts_->scene, work).infer_admission()) {
    work.admission = std::make_unique<Admission>(std::move(*implied));
    work.admission->since = now;
    decisions.admissions.push_back(id);
  }
}

// Work that keeps no record is charged for its members as they now are.
void Engine::follow_nodes(Work& work, Time now) {
  Progress state = progress(work);
  // What has grown before it started asks for quota anew.
  if (work.admission && work.outgrown && state.started == 0 && state.unplaced > 0) {
    withdraw(work.id);
    state = progress(work);
  }
  // A promise to a gang that has started is for its repair.
  if (work.promise ? !work.admission : state.started + state.planned == 0 && work.holds.empty()) {
    work.admission.reset();
  } else if (!work.admission || work.outgrown) {
    const Time since = work.admission ? work.admission->since : std::min(now, first_start(work));
    work.admission =
        std::make_unique<Admission>(Judge(parts_->scene, work).infer_admission().value());
    work.admission->since = since;
  }
  work.outgrown = false;
  work.recorded = work.admission != nullptr;
}

// A pod takes the room that was held for its rank, if it is what was planned for.
void Engine::claim_holds(WorkloadId id, Work& work, Decisions& decisions) {
  const Progress state = progress(work);
  const bool has_begun =
      work.spec.is_under_way || state.started > 0 || (state.planned > 0 && state.missing == 0);
  if (!work.admission && !work.promise && !has_begun) return withdraw(id);
  const bool may_claim = may_start(work, state);
  bool replan = false;
  work.spec.root.for_each_pod_set([&](const Group& pod_set) {
    for (const Member& member : pod_set.members) {
      if (member.pod != PodId::None && work.holds.contains(member.rank) &&
          (may_claim || placed(member.pod)))
        replan |= !claim_hold(work, pod_set, member, decisions);
    }
  });
  if (replan) withdraw(id);
}

// Returns whether the rest of the plan still stands.
bool Engine::claim_hold(Work& work, const Group& pod_set, const Member& member,
                        Decisions& decisions) {
  const auto hold = work.holds.find(member.rank);
  const Slot held = ledger_.slot(hold->second);
  const PodShape& shape = *member.profile->shape;
  // The pod may lack its flavor's tolerations until it is bound.
  const ShapeRef flavored =
      work.admission ? parts_->flavoring.apply(member.profile->shape, pod_set.name, *work.admission,
                                               parts_->treasury.quotas())
                     : member.profile->shape;
  // The other holds of its group would keep it out of their domain.
  if (PeerFit::differ_in_group(ledger_, *held.profile, *member.profile)) return false;
  const bool same_peers = PeerFit::may_replace(ledger_, *held.profile, *member.profile);
  ledger_.remove(hold->second);
  work.holds.erase(hold);
  const bool has_slot = placed(member.pod);
  if (has_slot || !same_peers || !NodeFit(ledger_, *flavored).fits(held.node)) {
    freed_.insert(held.node);
    return has_slot || !same_peers;
  }
  parts_->works.pods.at(member.pod).slot =
      ledger_.add({.node = held.node,
                   .profile = member.profile,
                   .pod = member.pod,
                   .grants = held.shape().devices == shape.devices ? held.grants : Grants()});
  decisions.binds.push_back({work.id, member.pod, member.rank});
  return true;
}

void Engine::join_queue(WorkloadId id, Work& work, const Progress& progress) {
  if (work.eviction || work.obstacle || !is_steered(work) || blocker(work, progress)) return;
  if (work.promise ? !work.promise->ripe : progress.unplaced == 0) return;
  // Their nodes may come back, and nothing says any more which domain they were in.
  if (progress.lost > 0 && progress.lost == progress.started && !work.spec.root.minimum) return;
  const bool awaits_late_members = progress.started > 0 && !work.spec.root.minimum;
  if (work.promise || work.admission || awaits_late_members) {
    // Until an admission is recorded, the members that it leaves out are still there.
    if (work.admission && !work.recorded) return;
    work.place = parts_->lobby.join(id, work.spec, Standing::Entitled, kNone);
    return;
  }
  const QueueId queue =
      work.spec.enrolment ? parts_->treasury.quotas().find(work.spec.enrolment->queue) : kNone;
  if (work.spec.enrolment && queue == kNone) return;
  const bool is_like_others = progress.unplaced == progress.members && !work.restraint.holds &&
                              !work.spec.keeps_place && !parts_->timeline.find(id);
  work.place = parts_->lobby.join(id, work.spec,
                                  is_like_others ? Standing::Unplaced : Standing::Unique, queue);
}

void Engine::settle_holding(Work& work) {
  Holding wanted;
  if (work.admission) {
    QuotaForest& quotas = parts_->treasury.quotas();
    wanted = {charges_for(work, parts_->works, quotas), true, !work.eviction};
    const QueueId queue = quotas.find(work.admission->queue);
    if (queue != kNone && quotas.queue(queue).by_past_usage) {
      wanted.account = work.spec.enrolment->account;
    }
  } else if (work.promise) {
    wanted = {work.promise->charges, false, true};
  }
  if (!wanted.charges.empty()) wanted.ends = work.ends;
  if (wanted.future && work.spec.enrolment) {
    wanted.tabs = work.spec.enrolment->tabs;
    wanted.caps = caps_to_come(
        work.spec, [&](const Member& member) { return work.holds.contains(member.rank); });
  }
  if (!work.holding && wanted != Holding{}) work.holding = std::make_unique<Holding>();
  if (work.holding) parts_->treasury.replace(*work.holding, std::move(wanted));
}

void Engine::settle_nodes(Work& work) {
  QueueNodes::Use use;
  if (const Holding& holding = *work.holding; holding.future && !holding.charges.empty()) {
    parts_->works.for_each_slot(work, [&](SlotId id) {
      const Slot& slot = ledger_.slot(id);
      if (slot.shape().thousandths() > 0) use.nodes.push_back(slot.node);
    });
    use.queue = parts_->treasury.quotas().cell(holding.charges[0].cell).queue;
    use.is_endless = parts_->run_times.is_endless(work.spec.timing);
  }
  parts_->queue_nodes.replace(work.nodes, std::move(use));
}

// Returns when its protection from eviction ends, if that is still to come. Work that is only
// promised its room loses no more than a restart, and no minimum run time protects it.
Time Engine::settle_runner(Work& work, bool was_running, Time now) {
  const bool runs = work.since != kNever;
  const bool is_promised = !runs && work.promise;
  const std::string* queue_name = work.admission ? &work.admission->queue : nullptr;
  if (is_promised && work.spec.enrolment) queue_name = &work.spec.enrolment->queue;
  const QuotaForest& quotas = parts_->treasury.quotas();
  const QueueId queue = queue_name ? quotas.find(*queue_name) : kNone;
  const bool evictable = (runs || is_promised) && work.spec.evictable && !work.eviction &&
                         (queue != kNone || !queue_name);
  const Duration protection = std::max(settings_.minimum_run_time, work.spec.timing.protection);
  if (!evictable || (runs && work.since + protection > now)) {
    drop_runner(work);
    return evictable ? work.since + protection : kNever;
  }

  Runner runner{.priority = work.spec.priority,
                .gang = work.spec.gang,
                .checkpoints = work.spec.timing.checkpoints,
                .since = runs ? work.since : work.promise->made,
                .id = work.id,
                .queue = queue,
                .pod_priority = work.spec.pod_priority,
                .work = &work,
                .charges = queue == kNone || !work.holding ? &kNoCharges : &work.holding->charges};
  const Size size = size_of(work.spec);
  runner.pods = size.pods;
  runner.weight = size.weight;
  runner.thousandths = size.thousandths;
  runner.has_no_quota = queue != kNone && has_no_quota(quotas, queue, *runner.charges);
  if (work.runner == runner) return kNever;
  // Work that has just taken free room cannot be what kept anybody waiting, unless it borrows.
  wants_offer_ |= !work.runner && (was_running || parts_->runners.may_be_borrower(runner));
  drop_runner(work);
  parts_->runners.add(*(work.runner = runner));
  return kNever;
}

void Engine::drop_runner(Work& work) {
  if (work.runner) parts_->runners.remove(*std::exchange(work.runner, std::nullopt));
}

Engine::Progress Engine::progress(const Work& work) const {
  Progress state;
  work.spec.root.for_each_member([&](const Member& member) {
    const Slot* slot = parts_->works.slot_of(member.pod);
    const bool is_unplaced = !slot && needs_places(work) && !work.holds.contains(member.rank);
    const bool has_started = slot && !slot->withdrawable();
    ++state.members;
    state.unplaced += static_cast<int>(is_unplaced);
    state.started += static_cast<int>(has_started);
    state.planned += static_cast<int>(slot && !has_started);
    if (member.late) return;
    const bool is_vacant = member.pod == PodId::None;
    const bool is_lost = has_started && !ledger_.exists(slot->node);
    state.vacant += static_cast<int>(is_vacant);
    state.lost += static_cast<int>(is_lost);
    state.missing += static_cast<int>(is_vacant || is_lost || is_unplaced);
  });
  state.runs = state.started > 0 || parts_->works.has_running_increments(work.id);
  return state;
}

bool Engine::may_start(const Work& work, const Progress& progress) {
  if (work.promise) return false;
  const Boxed<Enrolment>& enrolment = work.spec.enrolment;
  if (!enrolment) return true;
  return work.recorded && enrolment->cleared && (progress.unplaced == 0 || progress.started > 0) &&
         (enrolment->steering == Steering::Bound || progress.vacant == 0);
}

// A stray pod makes nonsense of a gang, which then has no members, so it costs the others nothing.
bool Engine::is_breached(const Work& work, const Progress& progress) {
  if (progress.missing == 0 || !is_steered(work) || work.spec.is_remote()) return false;
  if (work.admission) return work.spec.enrolment->cleared || progress.unplaced > 0;
  const bool is_alone = progress.members == 1 && progress.started == 1;
  return !work.spec.root.minimum && progress.runs && !is_alone;
}

// Missing and gated pods keep a gang from starting, but one that has started holds room for them.
const Blocker* Engine::blocker(const Work& work, const Progress& progress) const {
  const std::optional<Blocker>& blocker = work.spec.blocker;
  const bool begun = progress.started > 0 || work.admission;
  if (blocker && (!begun || blocker->is_final())) return &*blocker;
  const Blocker* gang_first = begun ? nullptr : waits_for_gang(work);
  return gang_first ? gang_first : brake_on(work, progress);
}

void Engine::set_waiting(Work& work, bool waiting) {
  wants_shopping_ |= waiting || work.waiting;
  if (!work.waiting) work.waits_since = now_;
  waiting_workloads_ +=
      static_cast<size_t>(waiting) - static_cast<size_t>(std::exchange(work.waiting, waiting));
}

}  // namespace muster::engine
