#include "engine/admission/judge.h"

#include <algorithm>

#include <fmt/format.h>

#include "engine/placement/headroom.h"

namespace muster::engine {
namespace {

// Each pod set has a flavor for each resource group, and this many combinations are tried.
constexpr size_t kMaxChoices = 256;

std::vector<const Group*> pod_sets_of(const Workload& workload) {
  std::vector<const Group*> pod_sets;
  workload.root.for_each_pod_set([&](const Group& group) { pod_sets.push_back(&group); });
  return pod_sets;
}

bool is_absent(const Member& member) { return member.late && member.pod == PodId::None; }

void drop_absent(Group& group) {
  std::erase_if(group.members, is_absent);
  for (Group& child : group.children) drop_absent(child);
}

template <typename Choice>
Charges sum_of(const Choice& choice) {
  Charges sum;
  for (const Price::Option* option : choice) add_to(sum, option->charges);
  return sum;
}

template <typename Choice>
std::string name_of(const Choice& choice) {
  std::vector<std::string> names;
  for (const Price::Option* option : choice) {
    if (std::ranges::count(names, option->flavor->name) == 0) names.push_back(option->flavor->name);
  }
  return fmt::format("{}", fmt::join(names, " with "));
}

// An accelerator says more than the CPU that goes with it.
FlavorMiss lack_of_quota(const QuotaForest& quotas, const Charges& charges) {
  FlavorMiss worst;
  std::pair<bool, bool> worst_rank;
  for (const auto& [cell, amount] : charges) {
    const Amount left =
        std::min(quotas.available(cell, Tense::Present), quotas.available(cell, Tense::Future));
    const bool never = amount > quotas.potential(cell);
    const std::pair rank(never, is_accelerator(quotas.resource_of(cell)));
    if (amount <= left || (!worst.flavor.empty() && rank <= worst_rank)) continue;
    worst_rank = rank;
    const Amount limit = never ? quotas.potential(cell) : std::max<Amount>(0, left);
    const Amount grain = amount % quotas.grain(cell) == 0 ? quotas.grain(cell) : 1;
    worst = {quotas.flavor_of(cell),
             never ? FlavorMiss::Cause::NeverEnough : FlavorMiss::Cause::QuotaInUse,
             grain == quotas.grain(cell) ? quotas.resource_of(cell) : std::string(kGpuThousandths),
             amount / grain, limit / grain};
  }
  return worst;
}

// The best plan so far in a scan of flavors.
class Shortlist {
 public:
  explicit Shortlist(const Fungibility& rules) : rules_(rules) {}

  // Returns whether the scan ends with this plan.
  bool ends_with(std::optional<Plan> plan) {
    if (!plan) return false;
    const bool ends = plan->preemption.borrowing_height == 0 || !rules_.past_borrowing;
    if (!best || rank(*plan) < rank(*best) || (ends && !rules_.past_preemption))
      best = std::move(plan);
    return ends;
  }

  std::optional<Plan> best;

 private:
  std::pair<int, int> rank(const Plan& plan) const {
    const int evicts = plan.immediate ? 0 : 1;
    const int borrows = plan.preemption.borrowing_height;
    return rules_.prefers_preemption ? std::pair(borrows, evicts) : std::pair(evicts, borrows);
  }

  const Fungibility& rules_;
};

}  // namespace

Verdict Judge::weigh() {
  const WorkloadId outer_focus = std::exchange(scene_.focus, work_.id);
  const Boxed<Enrolment>& enrolment = work_.spec.enrolment;
  if (!enrolment) {
    verdict_.plan = weigh_unqueued();
  } else if (work_.admission) {
    verdict_.plan = weigh_admitted();
  } else {
    QuotaForest& quotas = scene_.treasury.quotas();
    queue_ = quotas.find(enrolment->queue);
    if (why_) why_->queue = enrolment->queue;
    if (work_.place && work_.place->line().price && !enrolment->fewest) {
      verdict_.plan = weigh_queued(work_.spec, *work_.place->line().price);
    } else {
      verdict_.plan =
          weigh_queued(work_.spec, Price::of(work_.spec, queue_, quotas, scene_.settings.charging));
    }
    if (!verdict_.plan && enrolment->fewest && !why_ && question_ != Question::Moves)
      verdict_.plan = weigh_fewer(*enrolment->fewest);
  }
  if (!verdict_.plan && work_.since != kNever && !why_) verdict_.plan = weigh_arrivals();
  if (verdict_.plan) verdict_.plan->start = outlook_.start;
  verdict_.lacks_only_room &= !verdict_.held_back && !work_.spec.is_remote();
  scene_.focus = outer_focus;
  return std::move(verdict_);
}

Verdict Judge::foresee(Quota quota) {
  question_ = Question::Future;
  quota_ = quota;
  return weigh();
}

Verdict Judge::weigh_moves() {
  question_ = Question::Moves;
  return weigh();
}

std::optional<Plan> Judge::weigh_unqueued() {
  verdict_.had_quota = true;
  Plan plan;
  if (place_in_time(plan, why_)) return plan;
  if (why_) note_brake({});
  if (why_ || !may_evict({})) return std::nullopt;
  if (work_.spec.root.minimum) return weigh_fewer(1);
  return try_evicting(std::move(plan));
}

std::optional<Plan> Judge::weigh_admitted() {
  Plan plan{.spec = std::make_unique<Workload>(
                scene_.flavoring.apply(work_.spec, *work_.admission, scene_.treasury.quotas()))};
  plan.preemption.placement = place(*plan.spec, why_);
  return plan.preemption.placement.assignments.empty() ? std::nullopt
                                                       : std::optional(std::move(plan));
}

// Late members that have come must not wait for room for those that have not.
std::optional<Plan> Judge::weigh_arrivals() {
  bool has_absent = false;
  bool has_arrived = false;
  work_.spec.root.for_each_member([&](const Member& member) {
    if (scene_.works.node_of(work_, member) == kNone)
      (is_absent(member) ? has_absent : has_arrived) = true;
  });
  if (!has_absent || !has_arrived) return std::nullopt;
  Plan plan{.spec = std::make_unique<Workload>(
                work_.admission
                    ? scene_.flavoring.apply(work_.spec, *work_.admission, scene_.treasury.quotas())
                    : work_.spec)};
  drop_absent(plan.spec->root);
  plan.preemption.placement = place(*plan.spec, nullptr);
  if (plan.preemption.placement.assignments.empty()) return std::nullopt;
  return plan;
}

// The most members that can start, by bisection. Only a workload of one pod set may have fewer.
std::optional<Plan> Judge::weigh_fewer(int fewest) {
  const Group& whole = work_.spec.root;
  const auto unplaced = [&](const Member& member) {
    return scene_.works.node_of(work_, member) == kNone;
  };
  const int step = whole.wish.slices.empty() ? 1 : whole.wish.slices[0].size;
  int low = (fewest + step - 1) / step;
  int high = static_cast<int>(std::ranges::count_if(whole.members, unplaced)) / step;
  std::optional<Plan> best;
  while (low <= high) {
    const int middle = low + (high - low + 1) / 2;
    auto part = std::make_unique<Workload>(work_.spec);
    part->root.minimum.reset();
    std::erase_if(part->root.members, [&, seats = middle * step](const Member& member) mutable {
      return unplaced(member) && seats-- <= 0;
    });
    std::optional<Plan> plan;
    if (queue_ != kNone) {
      plan = weigh_queued(
          *part, Price::of(*part, queue_, scene_.treasury.quotas(), scene_.settings.charging));
    } else {
      plan = try_evicting({.spec = std::move(part)});
    }
    if (plan) {
      best = std::move(plan);
      low = middle + 1;
    } else {
      high = middle - 1;
    }
  }
  return best;
}

std::optional<Plan> Judge::weigh_queued(const Workload& spec, const Price& price) {
  if (is_barred(spec, price)) return std::nullopt;
  const Fungibility& rules = scene_.treasury.quotas().queue(queue_).fungibility;
  const std::vector<Choice> choices = list_choices(price);
  // With several, quota that is freed in one may be all that it waits for.
  const bool has_one_choice = choices.size() == 1;
  Shortlist shortlist(rules);
  std::vector<const Choice*> deferred;
  for (const Choice& choice : choices) {
    if (std::optional<Plan> plan = try_as_is(spec, price, choice)) {
      if (shortlist.ends_with(std::move(plan))) return std::move(shortlist.best);
      continue;
    }
    const Charges charges = sum_of(choice);
    if (why_) note_brake(charges);
    const bool may_have_victims = !why_ && may_evict(charges);
    verdict_.lacks_only_room &=
        (may_have_victims && has_one_choice) || scene_.treasury.quotas().fits(charges);
    if (may_have_victims && rules.past_preemption) {
      deferred.push_back(&choice);
    } else if (may_have_victims && shortlist.ends_with(try_evicting(draft(spec, price, choice)))) {
      return std::move(shortlist.best);
    }
  }
  if (shortlist.best && !rules.prefers_preemption) deferred.clear();
  for (const Choice* choice : deferred) {
    if (shortlist.ends_with(try_evicting(draft(spec, price, *choice)))) break;
  }
  return std::move(shortlist.best);
}

// In every flavor alike.
bool Judge::is_barred(const Workload& spec, const Price& price) {
  std::optional<CapMiss> cap =
      scene_.treasury.check_caps(caps_to_come(spec, [](const Member&) { return true; }));
  if (const Tabs& tabs = spec.enrolment->tabs; !cap && !tabs.all.empty()) {
    const QuotaForest& quotas = scene_.treasury.quotas();
    cap = scene_.treasury.tabs().check(tabs, price.likely_charges(quotas), quotas);
  }
  const bool barred = (cap && quota_ == Quota::Free) || !price.uncovered.empty();
  verdict_.lacks_only_room &= !barred;
  if (!why_) return barred;
  why_->cap = cap;
  if (!barred) why_->flavors = price.unsuitable;
  if (!price.uncovered.empty()) {
    why_->flavors.push_back({.cause = FlavorMiss::Cause::NeverEnough, .subject = price.uncovered});
  }
  return barred;
}

// In order of preference, and without those that there could never be quota for.
std::vector<Judge::Choice> Judge::list_choices(const Price& price) {
  const QuotaForest& quotas = scene_.treasury.quotas();
  std::vector<Choice> choices(1);
  for (const Price::Need& need : price.needs) {
    std::vector<Choice> longer;
    for (const Choice& choice : choices) {
      for (const Price::Option& option : need.options) {
        if (longer.size() == kMaxChoices) break;
        if (quotas.could_fit(option.charges)) {
          longer.emplace_back(choice).push_back(&option);
        } else if (why_ && &choice == choices.data()) {
          why_->flavors.push_back(lack_of_quota(quotas, option.charges));
        }
      }
    }
    choices = std::move(longer);
  }
  return choices;
}

Plan Judge::draft(const Workload& spec, const Price& price, const Choice& choice) {
  const QuotaForest& quotas = scene_.treasury.quotas();
  Plan plan{.admission = std::make_unique<Admission>(Admission{spec.enrolment->queue}),
            .charges = sum_of(choice)};
  for (const Group* pod_set : pod_sets_of(spec)) {
    plan.admission->pod_sets.push_back({pod_set->name, static_cast<int>(pod_set->members.size())});
  }
  for (size_t need = 0; need < choice.size(); ++need) {
    Allotment& allotment = plan.admission->pod_sets[price.needs[need].pod_set];
    for (const auto& [cell, amount] : choice[need]->charges) {
      const bool is_whole =
          quotas.grain(cell) == 1 || amount % (quotas.grain(cell) * allotment.pods) == 0;
      const std::string resource =
          is_whole ? quotas.resource_of(cell) : std::string(kGpuThousandths);
      allotment.usage.set(resource, is_whole ? quotas.whole(cell, amount) : amount);
      allotment.flavors[resource] = quotas.flavor_of(cell);
    }
  }
  plan.spec = std::make_unique<Workload>(scene_.flavoring.apply(spec, *plan.admission, quotas));
  plan.preemption.borrowing_height = quotas.borrowing_height(plan.charges);
  return plan;
}

bool Judge::may_evict(const Charges& charges) const {
  if (question_ == Question::Moves) return scene_.treasury.quotas().fits(charges);
  if (question_ == Question::Future || work_.restraint.holds || work_.spec.spare) return false;
  const Workload& spec = work_.spec;
  const bool by_priority = spec.preempts && scene_.runners.may_yield_to(queue_, spec.pod_priority);
  if (queue_ == kNone)
    return by_priority ||
           (spec.preempts && spec.pod_priority > 0 && !scene_.ledger.leaving().empty());
  const QuotaForest& quotas = scene_.treasury.quotas();
  const PreemptionPolicy& policy = quotas.queue(queue_).preemption;
  if (policy.delay > Duration::zero() && outlook_.start < spec.created + policy.delay) return false;
  const bool policy_allows = policy != PreemptionPolicy{};
  const bool has_quota = quotas.fits(charges, Tense::Future);
  // Where all that stands in its way is leaving already, it needs no victim, only a promise.
  return (has_quota && (by_priority || (policy_allows && !scene_.ledger.leaving().empty()))) ||
         scene_.runners.may_yield_quota_to(queue_, spec.priority, charges);
}

// Victims have about as many accelerators as the work that they make room for.
void Judge::note_brake(const Charges& charges) {
  const Brake& brake = scene_.brake;
  if (!brake.pauses().evictions && !brake.cap()) return;
  Amount wanted = 0;
  work_.spec.root.for_each_member(
      [&](const Member& member) { wanted += toll_of(*member.profile->shape); });
  if (brake.lets_evict(wanted) || !may_evict(charges)) return;
  why_->braking = brake.pauses().evictions ? Refusal::Braking::Paused : Refusal::Braking::Capped;
}

std::optional<Plan> Judge::try_as_is(const Workload& spec, const Price& price,
                                     const Choice& choice) {
  const QuotaForest& quotas = scene_.treasury.quotas();
  if (const Charges charges = sum_of(choice); quota_ == Quota::Free && !quotas.fits(charges)) {
    if (why_) why_->flavors.push_back(lack_of_quota(quotas, charges));
    return std::nullopt;
  }
  verdict_.had_quota = true;
  Plan plan = draft(spec, price, choice);
  Refusal refusal;
  if (place_in_time(plan, why_ ? &refusal : nullptr)) return plan;
  if (!refusal.would_delay.empty()) {
    why_->would_delay = refusal.would_delay;
  } else if (why_) {
    why_->flavors.push_back({.flavor = name_of(choice),
                             .subject = refusal.blocker ? refusal.blocker->message : "",
                             .shortfall = refusal.shortfall});
  }
  return std::nullopt;
}

Placement Judge::place(const Workload& spec, Refusal* why) {
  const auto node_of = [&](const Member& member) { return scene_.works.node_of(work_, member); };
  Placement placement = scene_.placer.place(spec, node_of, why);
  if (question_ == Question::Start && work_.since == kNever && !placement.assignments.empty()) {
    leave_headroom(scene_.placer, spec, node_of, placement);
  }
  verdict_.steps += placement.steps;
  std::ranges::move(placement.tallies, std::back_inserter(verdict_.tallies));
  return placement;
}

std::optional<Plan> Judge::quote() {
  const Workload& spec = work_.spec;
  if (!work_.needs_admission()) return Plan{};
  QuotaForest& quotas = scene_.treasury.quotas();
  const Price price =
      Price::of(spec, quotas.find(spec.enrolment->queue), quotas, scene_.settings.charging);
  if (is_barred(spec, price)) return std::nullopt;
  for (const Choice& choice : list_choices(price)) {
    if (quotas.fits(sum_of(choice))) return draft(spec, price, choice);
  }
  return std::nullopt;
}

std::optional<Admission> Judge::infer_admission() {
  QuotaForest& quotas = scene_.treasury.quotas();
  const Workload& spec = work_.spec;
  const Price price =
      Price::of(spec, quotas.find(spec.enrolment->queue), quotas, scene_.settings.charging);
  const std::vector<const Group*> pod_sets = pod_sets_of(spec);
  Choice choice;
  for (const Price::Need& need : price.needs) {
    if (need.options.empty()) return std::nullopt;
    const auto has_its_nodes = [&](const Price::Option& option) {
      return std::ranges::all_of(pod_sets[need.pod_set]->members, [&](const Member& member) {
        const NodeId node = scene_.works.node_of(work_, member);
        return node == kNone ||
               std::ranges::includes(scene_.ledger.node(node).labels, option.flavor->node_labels);
      });
    };
    const auto option = std::ranges::find_if(need.options, has_its_nodes);
    choice.push_back(option == need.options.end() ? need.options.data() : &*option);
  }
  return *draft(spec, price, choice).admission;
}

}  // namespace muster::engine
