// The judge's questions about quota: which flavors a queued workload takes.
#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "engine/admission/admission_planner.h"

namespace muster::engine {
namespace {

// Past this much work, a scan of flavors makes do with what it has found.
constexpr int64_t kMostStepsPerScan = 5'000'000;
constexpr size_t kMostMisses = 64;

std::vector<const Group*> pod_sets_of(const Workload& workload) {
  std::vector<const Group*> pod_sets;
  workload.root.for_each_pod_set([&](const Group& group) { pod_sets.push_back(&group); });
  return pod_sets;
}

std::string name_of(const FlavorChoice& choice) {
  std::vector<std::string> names;
  for (const FlavorOptions::Option* option : choice) {
    if (option && std::ranges::count(names, option->flavor->name) == 0)
      names.push_back(option->flavor->name);
  }
  return fmt::format("{}", fmt::join(names, " with "));
}

// An accelerator says more than the CPU that goes with it.
FlavorRefusal lack_of_quota(const QuotaForest& quotas, const Charges& charges) {
  FlavorRefusal worst;
  std::pair<bool, bool> worst_rank;
  for (const auto& [cell, amount] : charges) {
    const Amount left = std::min(quotas.available(cell, UsageView::Current),
                                 quotas.available(cell, UsageView::AfterPreemption));
    const bool never = amount > quotas.potential(cell);
    const std::pair rank(never, is_accelerator(quotas.resource_of(cell)));
    if (amount <= left || (!worst.flavor.empty() && rank <= worst_rank)) continue;
    worst_rank = rank;
    const Amount limit = never ? quotas.potential(cell) : std::max<Amount>(0, left);
    const Amount grain = amount % quotas.scale(cell) == 0 ? quotas.scale(cell) : 1;
    worst = {quotas.flavor_of(cell),
             never ? FlavorRefusal::Cause::NeverEnough : FlavorRefusal::Cause::QuotaInUse,
             grain == quotas.scale(cell) ? quotas.resource_of(cell) : std::string(kGpuThousandths),
             amount / grain, limit / grain};
  }
  return worst;
}

// A pod set that needs another's pods beside it, or spreads among them, says nothing by itself.
FlavorChoice without_dependants(FlavorChoice choice, const FlavorOptions& options,
                                const Workload& workload) {
  const auto may_depend = [](const InterPodTerm& term) {
    return term.required() && term.kind != InterPodTerm::Kind::AntiAffinity;
  };
  const std::vector<const Group*> pod_sets = pod_sets_of(workload);
  for (size_t need = 0; need < choice.size(); ++need) {
    const Group& pod_set = *pod_sets[options.needs[need].pod_set];
    if (std::ranges::any_of(pod_set.members[0].profile->shape->inter_pod_terms, may_depend))
      choice[need] = nullptr;
  }
  return choice;
}

// Whether it has that flavor already, or its gang has.
bool is_own_flavor(const WorkloadInfo& workload, const std::string& flavor) {
  const auto has_it = [&](const PodSetAssignment& assignment) {
    return std::ranges::count(assignment.flavors | std::views::values, flavor) > 0;
  };
  return workload.admission ? std::ranges::any_of(workload.admission->pod_sets, has_it)
                            : std::ranges::count(workload.spec.queue_binding->flavors, flavor) > 0;
}

}  // namespace

// The best plan so far in a scan of flavors.
class AdmissionPlanner::BestPlan {
 public:
  explicit BestPlan(const FlavorFungibility& rules) : rules_(rules) {}

  // If not, then no plan that has this one as a part is better either.
  bool is_beaten_by(const AdmissionPlan& plan) const { return !best || rank(plan) < rank(*best); }

  // Returns whether the scan ends with this plan. Victims may cost less in a later flavor.
  bool ends_with(std::optional<AdmissionPlan> plan) {
    if (!plan) return false;
    const bool borrows = plan->preemption.borrowing_height > 0 && rules_.past_borrowing;
    const bool evicts = !plan->preemption.victims.empty() && rules_.past_preemption;
    if (is_beaten_by(*plan) || (!borrows && !rules_.past_preemption)) best = std::move(plan);
    return !borrows && !evicts;
  }

  std::optional<AdmissionPlan> best;

 private:
  std::tuple<int, bool, bool, int, PreemptionCost> rank(const AdmissionPlan& plan) const {
    const Preemption& how = plan.preemption;
    const int borrows = rules_.past_borrowing ? how.borrowing_height : 0;
    return {rules_.prefers_preemption ? how.borrowing_height : 0, !plan.immediate,
            how.evicts_own_work(), borrows, how.cost};
  }

  const FlavorFungibility& rules_;
};

std::optional<AdmissionPlan> AdmissionPlanner::weigh_queued(const Workload& spec,
                                                            const FlavorOptions& options) {
  if (is_barred(spec, options)) return std::nullopt;
  const FlavorFungibility& rules = context_.quota_tracker.quotas().queue(queue_).fungibility;
  BestPlan best_plan(rules);
  may_have_victims_ = false;
  scan(spec, options, rules.past_preemption || why_ ? Way::AsIs : Way::Either, best_plan);
  const bool would_rather_evict =
      !best_plan.best || (rules.prefers_preemption && rules.past_borrowing &&
                          best_plan.best->preemption.borrowing_height > 0);
  if (rules.past_preemption && !why_ && may_have_victims_ && would_rather_evict)
    scan(spec, options, Way::Evicting, best_plan);
  if (!best_plan.best && !result_.had_quota && options.needs.size() > 1)
    result_.had_quota = first_with_quota(options).has_value();
  return std::move(best_plan.best);
}

// In every flavor alike.
bool AdmissionPlanner::is_barred(const Workload& spec, const FlavorOptions& options) {
  std::optional<LimitExceeded> cap = context_.quota_tracker.check_resource_quotas(
      pending_resource_quota_use(spec, [](const Member&) { return true; }));
  if (const UsageLimits& usage_limits = spec.queue_binding->usage_limits;
      !cap && !usage_limits.all.empty()) {
    const QuotaForest& quotas = context_.quota_tracker.quotas();
    cap = context_.quota_tracker.usage_limits().check(usage_limits, options.likely_charges(quotas),
                                                      quotas);
  }
  const bool barred = (cap && quota_ == QuotaMode::Free) || !options.uncovered.empty();
  result_.lacks_only_capacity &= !barred;
  if (!why_) return barred;
  why_->limit_exceeded = cap;
  if (!barred) why_->flavors = options.unsuitable;
  if (!options.uncovered.empty()) {
    why_->flavors.push_back(
        {.cause = FlavorRefusal::Cause::NeverEnough, .subject = options.uncovered});
  }
  return barred;
}

void AdmissionPlanner::scan(const Workload& spec, const FlavorOptions& options, Way way,
                            BestPlan& best_plan) {
  const int64_t last_step = result_.steps + kMostStepsPerScan;
  const Way way_of_parts = way == Way::AsIs ? way : Way::Either;
  const bool has_one_choice = std::ranges::all_of(
      options.needs, [](const FlavorOptions::Need& need) { return need.options.size() == 1; });
  const auto has_quota_for = [&](const Charges& charges) {
    const bool has = has_quota(charges, way_of_parts);
    // With several flavors, quota that is freed in one may be all that it waits for.
    if (const QuotaForest& quotas = context_.quota_tracker.quotas();
        !quotas.fits(charges) && quotas.could_fit(charges))
      result_.lacks_only_capacity &= has_one_choice && may_have_victims_;
    return has;
  };
  const auto has_room = [&](const FlavorChoice& chosen) {
    if (result_.steps > last_step) return false;
    const FlavorChoice part = without_dependants(chosen, options, spec);
    if (std::ranges::count(part, nullptr) == std::ssize(part)) return true;
    const std::optional<AdmissionPlan> plan = try_choice(spec, options, part, way_of_parts);
    return plan && best_plan.is_beaten_by(*plan);
  };
  const auto ends_with = [&](const FlavorChoice& choice) {
    const Charges charges = total_charges(choice);
    if (!has_quota_for(charges)) return false;
    result_.had_quota |=
        quota_ == QuotaMode::Potential || context_.quota_tracker.quotas().fits(charges);
    return best_plan.ends_with(try_choice(spec, options, choice, way)) || result_.steps > last_step;
  };
  FlavorSearch search(options, {has_quota_for, has_room, ends_with});
  search.run();
  result_.steps += search.tries();
}

bool AdmissionPlanner::has_quota(const Charges& charges, Way way) {
  const QuotaForest& quotas = context_.quota_tracker.quotas();
  const bool could_fit = quotas.could_fit(charges);
  if (could_fit && (quota_ == QuotaMode::Potential || quotas.fits(charges))) return true;
  if (why_) note_miss(lack_of_quota(quotas, charges));
  if (why_ && could_fit) note_brake(charges);
  if (why_ || !could_fit || !may_evict(charges)) return false;
  may_have_victims_ = true;
  return way != Way::AsIs;
}

std::optional<FlavorChoice> AdmissionPlanner::first_with_quota(const FlavorOptions& options) const {
  const auto fits = [&](const Charges& charges) {
    return context_.quota_tracker.quotas().fits(charges);
  };
  std::optional<FlavorChoice> first;
  const auto ends_with = [&](const FlavorChoice& choice) {
    if (fits(total_charges(choice))) first = choice;
    return first.has_value();
  };
  FlavorSearch(options, {fits, [](const FlavorChoice&) { return true; }, ends_with}).run();
  return first;
}

// With only some pod sets chosen, the plan is for those alone.
std::optional<AdmissionPlan> AdmissionPlanner::try_choice(const Workload& spec,
                                                          const FlavorOptions& options,
                                                          const FlavorChoice& choice, Way way) {
  const Charges charges = total_charges(choice);
  if (way != Way::Evicting &&
      (quota_ == QuotaMode::Potential || context_.quota_tracker.quotas().fits(charges))) {
    AdmissionPlan plan = draft(spec, options, choice);
    Refusal refusal;
    if (place_in_time(plan, why_ ? &refusal : nullptr)) {
      std::optional<AdmissionPlan> closer = reclaim_own_nodes(plan);
      return closer ? std::move(closer) : std::move(plan);
    }
    if (!refusal.would_delay.empty()) {
      why_->would_delay = refusal.would_delay;
    } else if (why_) {
      note_miss({.flavor = name_of(choice),
                 .subject = refusal.blocker ? refusal.blocker->message : "",
                 .shortfall = refusal.shortfall});
      name_guaranteed_work(plan);
    }
    if (why_) note_brake(charges);
  }
  if (why_ || !may_evict(charges)) return std::nullopt;
  may_have_victims_ = true;
  if (way == Way::AsIs) return std::nullopt;
  AdmissionPlan plan = draft(spec, options, choice);
  std::optional<AdmissionPlan> closer = reclaim_own_nodes(plan);
  return closer ? std::move(closer) : try_evicting(std::move(plan));
}

AdmissionPlan AdmissionPlanner::draft(const Workload& spec, const FlavorOptions& options,
                                      const FlavorChoice& choice) {
  const QuotaForest& quotas = context_.quota_tracker.quotas();
  AdmissionPlan plan{.admission = std::make_unique<Admission>(Admission{spec.queue_binding->queue}),
                     .charges = total_charges(choice)};
  for (const Group* pod_set : pod_sets_of(spec)) {
    plan.admission->pod_sets.push_back({pod_set->name, static_cast<int>(pod_set->members.size())});
  }
  for (size_t need = 0; need < choice.size(); ++need) {
    PodSetAssignment& assignment = plan.admission->pod_sets[options.needs[need].pod_set];
    if (!choice[need]) assignment.pods = 0;
    if (assignment.pods == 0) continue;
    for (const auto& [cell, amount] : choice[need]->charges) {
      const bool is_whole =
          quotas.scale(cell) == 1 || amount % (quotas.scale(cell) * assignment.pods) == 0;
      const std::string resource =
          is_whole ? quotas.resource_of(cell) : std::string(kGpuThousandths);
      assignment.usage.set(resource, is_whole ? quotas.whole(cell, amount) : amount);
      assignment.flavors[resource] = quotas.flavor_of(cell);
    }
  }
  plan.spec =
      std::make_unique<Workload>(context_.flavor_injector.apply(spec, *plan.admission, quotas));
  plan.ownership = quotas.ownership(plan.charges, queue_);
  plan.preemption.borrowing_height = quotas.borrowing_height(plan.charges);
  return plan;
}

// Many combinations fail for one cause.
void AdmissionPlanner::note_miss(FlavorRefusal miss) {
  const auto is_same = [&](const FlavorRefusal& known) {
    return std::tie(known.flavor, known.cause, known.subject) ==
           std::tie(miss.flavor, miss.cause, miss.subject);
  };
  if (why_->flavors.size() < kMostMisses && std::ranges::none_of(why_->flavors, is_same))
    why_->flavors.push_back(std::move(miss));
}

std::optional<AdmissionPlan> AdmissionPlanner::plan_quota_only() {
  if (!workload_.needs_admission()) return AdmissionPlan{};
  std::optional<AdmissionPlan> plan = plan_quota_only(workload_.spec);
  const std::optional<int>& fewest = workload_.spec.queue_binding->min_pods;
  if (plan || !fewest) return plan;
  return most_members(*fewest,
                      [&](std::unique_ptr<Workload> part) { return plan_quota_only(*part); });
}

std::optional<AdmissionPlan> AdmissionPlanner::plan_quota_only(const Workload& spec) {
  QuotaForest& quotas = context_.quota_tracker.quotas();
  const FlavorOptions options = FlavorOptions::of(spec, quotas.find(spec.queue_binding->queue),
                                                  quotas, context_.settings.charging);
  const std::optional<FlavorChoice> choice =
      is_barred(spec, options) ? std::nullopt : first_with_quota(options);
  return choice ? std::optional(draft(spec, options, *choice)) : std::nullopt;
}

std::optional<Admission> AdmissionPlanner::infer_admission() {
  QuotaForest& quotas = context_.quota_tracker.quotas();
  const Workload& spec = workload_.spec;
  const FlavorOptions options = FlavorOptions::of(
      spec.root, {}, quotas.find(spec.queue_binding->queue), quotas, context_.settings.charging);
  const std::vector<const Group*> pod_sets = pod_sets_of(spec);
  FlavorChoice choice;
  for (const FlavorOptions::Need& need : options.needs) {
    if (need.options.empty()) return std::nullopt;
    const auto has_its_nodes = [&](const FlavorOptions::Option& option) {
      return std::ranges::all_of(pod_sets[need.pod_set]->members, [&](const Member& member) {
        const NodeId node = context_.workloads.node_of(workload_, member);
        return node == kNone ||
               std::ranges::includes(context_.ledger.node(node).labels, option.flavor->node_labels);
      });
    };
    // Flavors need not differ in their nodes.
    const auto doubt = [&](const FlavorOptions::Option& option) {
      if (!has_its_nodes(option)) return 3;
      if (is_own_flavor(workload_, option.flavor->name)) return 0;
      return spec.is_increment() && !quotas.fits(option.charges) ? 2 : 1;
    };
    choice.push_back(&*std::ranges::min_element(need.options, {}, doubt));
  }
  return *draft(spec, options, choice).admission;
}

}  // namespace muster::engine
