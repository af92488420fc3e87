#include "engine/admission/flavor_assigner.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <ranges>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/admission/queue_packing.h"

namespace muster::engine {
namespace {

// After this many steps, a scan makes do with the best plan that it has found.
constexpr int64_t kMaxStepsPerScan = 5'000'000;
constexpr size_t kMaxFlavorRefusals = 64;

std::vector<const Group*> pod_sets_of(const Workload& spec) {
  std::vector<const Group*> pod_sets;
  spec.root.for_each_pod_set([&](const Group& group) { pod_sets.push_back(&group); });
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

// Names the resource that says most: one that can never be enough, and then an accelerator rather
// than the CPU that goes with it.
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
    const Amount scale = amount % quotas.scale(cell) == 0 ? quotas.scale(cell) : 1;
    worst = {quotas.flavor_of(cell),
             never ? FlavorRefusal::Cause::NeverEnough : FlavorRefusal::Cause::QuotaInUse,
             scale == quotas.scale(cell) ? quotas.resource_of(cell) : std::string(kGpuThousandths),
             amount / scale, limit / scale};
  }
  return worst;
}

// Many combinations of flavors fail for one cause, which is listed once.
void add_flavor_refusal(Refusal& why, FlavorRefusal refusal) {
  const auto is_same = [&](const FlavorRefusal& known) {
    return std::tie(known.flavor, known.cause, known.subject) ==
           std::tie(refusal.flavor, refusal.cause, refusal.subject);
  };
  if (why.flavors.size() < kMaxFlavorRefusals && std::ranges::none_of(why.flavors, is_same))
    why.flavors.push_back(std::move(refusal));
}

// A pod set with required affinity or spreading may depend on another's pods, so it cannot be
// tried without them.
FlavorChoice without_dependants(FlavorChoice choice, const FlavorOptions& options,
                                const Workload& spec) {
  const auto may_depend = [](const InterPodTerm& term) {
    return term.required() && term.kind != InterPodTerm::Kind::AntiAffinity;
  };
  const std::vector<const Group*> pod_sets = pod_sets_of(spec);
  for (size_t need = 0; need < choice.size(); ++need) {
    const Group& pod_set = *pod_sets[options.needs[need].pod_set];
    if (std::ranges::any_of(pod_set.members[0].profile->shape->inter_pod_terms, may_depend))
      choice[need] = nullptr;
  }
  return choice;
}

// Whether the workload has the flavor already, or its gang has.
bool is_own_flavor(const WorkloadInfo& workload, const std::string& flavor) {
  const auto has_it = [&](const PodSetAssignment& assignment) {
    return std::ranges::count(assignment.flavors | std::views::values, flavor) > 0;
  };
  return workload.admission ? std::ranges::any_of(workload.admission->pod_sets, has_it)
                            : std::ranges::count(workload.spec.queue_binding->flavors, flavor) > 0;
}

}  // namespace

// The best plan so far in a scan, as the queue's flavorFungibility ranks them.
class FlavorAssigner::BestPlan {
 public:
  explicit BestPlan(const FlavorFungibility& rules) : rules_(rules) {}

  // If a plan for some pod sets is no better, then neither is any plan that has it as a part.
  bool is_beaten_by(const AdmissionPlan& other) const { return !plan || rank(other) < rank(*plan); }

  // Takes the plan if it is better. Returns whether the scan ends with it, which it does unless the
  // rules say to look past borrowing or preemption.
  bool consider(std::optional<AdmissionPlan> other) {
    if (!other) return false;
    const bool borrows = other->preemption.borrowing_height > 0 && rules_.past_borrowing;
    const bool evicts = !other->preemption.victims.empty() && rules_.past_preemption;
    if (is_beaten_by(*other) || (!borrows && !rules_.past_preemption)) plan = std::move(other);
    return !borrows && !evicts;
  }

  std::optional<AdmissionPlan> plan;

 private:
  std::tuple<int, bool, bool, int, PreemptionCost> rank(const AdmissionPlan& one) const {
    const Preemption& how = one.preemption;
    const int borrows = rules_.past_borrowing ? how.borrowing_height : 0;
    return {rules_.prefers_preemption ? how.borrowing_height : 0, !one.immediate,
            how.evicts_own_work(), borrows, how.cost};
  }

  const FlavorFungibility& rules_;
};

std::optional<AdmissionPlan> FlavorAssigner::assign(const Workload& spec) {
  return assign(spec, options_for(spec));
}

std::optional<AdmissionPlan> FlavorAssigner::assign(const Workload& spec,
                                                    const FlavorOptions& options) {
  if (is_refused_in_all_flavors(spec, options)) return std::nullopt;
  const FlavorFungibility& rules =
      context_.quota_tracker.quotas().queue(request_.queue).fungibility;
  BestPlan best(rules);
  may_have_victims_ = false;
  scan(spec, options, rules.past_preemption || request_.why ? Mode::Fit : Mode::FitOrPreempt, best);
  const bool would_rather_preempt =
      !best.plan || (rules.prefers_preemption && rules.past_borrowing &&
                     best.plan->preemption.borrowing_height > 0);
  if (rules.past_preemption && !request_.why && may_have_victims_ && would_rather_preempt)
    scan(spec, options, Mode::Preempt, best);
  if (!best.plan && !result_.had_quota && options.needs.size() > 1)
    result_.had_quota = first_with_quota(options).has_value();
  return std::move(best.plan);
}

std::optional<AdmissionPlan> FlavorAssigner::assign_quota_only(const Workload& spec) {
  const FlavorOptions options = options_for(spec);
  if (is_refused_in_all_flavors(spec, options)) return std::nullopt;
  const std::optional<FlavorChoice> choice = first_with_quota(options);
  return choice ? std::optional(draft(spec, options, *choice)) : std::nullopt;
}

FlavorOptions FlavorAssigner::options_for(const Workload& spec) const {
  return FlavorOptions::of(spec, request_.queue, context_.quota_tracker.quotas(),
                           context_.settings.charging);
}

// A ResourceQuota, a usage limit, or a resource that the queue does not cover refuses every flavor.
bool FlavorAssigner::is_refused_in_all_flavors(const Workload& spec, const FlavorOptions& options) {
  const QuotaTracker& tracker = context_.quota_tracker;
  std::optional<LimitExceeded> exceeded = tracker.check_resource_quotas(
      pending_resource_quota_use(spec, [](const Member&) { return true; }));
  if (const UsageLimits& limits = spec.queue_binding->usage_limits;
      !exceeded && !limits.all.empty())
    exceeded = tracker.usage_limits().check(limits, options.likely_charges(tracker.quotas()),
                                            tracker.quotas());
  const bool is_refused =
      (exceeded && request_.quota_mode == QuotaMode::Free) || !options.uncovered.empty();
  result_.lacks_only_capacity &= !is_refused;
  if (Refusal* why = request_.why) {
    why->limit_exceeded = exceeded;
    if (!is_refused) why->flavors = options.unsuitable;
    if (!options.uncovered.empty())
      why->flavors.push_back(
          {.cause = FlavorRefusal::Cause::NeverEnough, .subject = options.uncovered});
  }
  return is_refused;
}

void FlavorAssigner::scan(const Workload& spec, const FlavorOptions& options, Mode mode,
                          BestPlan& best) {
  const int64_t last_step = result_.steps + kMaxStepsPerScan;
  const Mode mode_of_parts = mode == Mode::Fit ? mode : Mode::FitOrPreempt;
  const bool has_one_choice = std::ranges::all_of(
      options.needs, [](const FlavorOptions::Need& need) { return need.options.size() == 1; });
  const auto has_quota_for = [&](const Charges& charges) {
    const bool has = has_quota(charges, mode_of_parts);
    // With several flavors, quota that is freed in one may be all that the workload waits for.
    if (const QuotaForest& quotas = context_.quota_tracker.quotas();
        !quotas.fits(charges) && quotas.could_fit(charges)) {
      result_.lacks_only_capacity &= has_one_choice && may_have_victims_;
      result_.unmet_needs.reset();
    }
    return has;
  };
  const auto has_capacity = [&](const FlavorChoice& chosen) {
    if (result_.steps > last_step) return false;
    const FlavorChoice part = without_dependants(chosen, options, spec);
    if (std::ranges::count(part, nullptr) == std::ssize(part)) return true;
    const std::optional<AdmissionPlan> plan = try_choice(spec, options, part, mode_of_parts);
    return plan && best.is_beaten_by(*plan);
  };
  const auto ends_with = [&](const FlavorChoice& choice) {
    const Charges charges = total_charges(choice);
    if (!has_quota_for(charges)) return false;
    result_.had_quota |= has_free_quota(charges);
    return best.consider(try_choice(spec, options, choice, mode)) || result_.steps > last_step;
  };
  FlavorSearch search(options, {has_quota_for, has_capacity, ends_with});
  search.run();
  result_.steps += search.tries();
  if (result_.steps > last_step) result_.unmet_needs.reset();
}

// Whether the quota is free, or may be had by preemption if the mode allows that.
bool FlavorAssigner::has_quota(const Charges& charges, Mode mode) {
  const QuotaForest& quotas = context_.quota_tracker.quotas();
  const bool could_fit = quotas.could_fit(charges);
  if (could_fit && has_free_quota(charges)) return true;
  if (request_.why) add_flavor_refusal(*request_.why, lack_of_quota(quotas, charges));
  if (!could_fit || !nodes_.should_preempt(charges)) return false;
  may_have_victims_ = true;
  return mode != Mode::Fit;
}

bool FlavorAssigner::has_free_quota(const Charges& charges) const {
  return request_.quota_mode == QuotaMode::Potential ||
         context_.quota_tracker.quotas().fits(charges);
}

std::optional<FlavorChoice> FlavorAssigner::first_with_quota(const FlavorOptions& options) const {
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

// If only some pod sets have been chosen, the plan is for those alone.
std::optional<AdmissionPlan> FlavorAssigner::try_choice(const Workload& spec,
                                                        const FlavorOptions& options,
                                                        const FlavorChoice& choice, Mode mode) {
  const Charges charges = total_charges(choice);
  Refusal* why = request_.why;
  if (mode != Mode::Preempt && has_free_quota(charges)) {
    AdmissionPlan plan = draft(spec, options, choice);
    Refusal refusal;
    if (nodes_.place_around_reservations(plan, why ? &refusal : nullptr)) {
      std::optional<AdmissionPlan> packed = nodes_.reclaim_queue_nodes(plan);
      return packed ? std::move(packed) : std::move(plan);
    }
    if (why && !refusal.would_delay.empty()) {
      why->would_delay = refusal.would_delay;
    } else if (why) {
      add_flavor_refusal(*why, {.flavor = name_of(choice),
                                .subject = refusal.blocker ? refusal.blocker->message : "",
                                .shortfall = refusal.shortfall});
      name_guaranteed_work(context_, request_, plan);
    }
  }
  if (!nodes_.should_preempt(charges)) return std::nullopt;
  may_have_victims_ = true;
  if (mode == Mode::Fit) return std::nullopt;
  AdmissionPlan plan = draft(spec, options, choice);
  std::optional<AdmissionPlan> packed = nodes_.reclaim_queue_nodes(plan);
  return packed ? std::move(packed) : nodes_.preempt(std::move(plan));
}

// A plan with its admission, its charges and the flavored spec, but no placement yet.
AdmissionPlan FlavorAssigner::draft(const Workload& spec, const FlavorOptions& options,
                                    const FlavorChoice& choice) const {
  const QuotaForest& quotas = context_.quota_tracker.quotas();
  AdmissionPlan plan{.admission = std::make_unique<Admission>(Admission{spec.queue_binding->queue}),
                     .charges = total_charges(choice)};
  for (const Group* pod_set : pod_sets_of(spec))
    plan.admission->pod_sets.push_back({pod_set->name, static_cast<int>(pod_set->members.size())});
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
  plan.ownership = quotas.ownership(plan.charges, request_.queue);
  plan.preemption.borrowing_height = quotas.borrowing_height(plan.charges);
  return plan;
}

std::optional<Admission> FlavorAssigner::infer_admission() const {
  QuotaForest& quotas = context_.quota_tracker.quotas();
  const WorkloadInfo& workload = request_.workload;
  const Workload& spec = workload.spec;
  const QueueId queue = quotas.find(spec.queue_binding->queue);
  if (queue == kNone) return std::nullopt;
  const FlavorOptions options =
      FlavorOptions::of(spec.root, {}, queue, quotas, context_.settings.charging);
  const std::vector<const Group*> pod_sets = pod_sets_of(spec);
  FlavorChoice choice;
  for (const FlavorOptions::Need& need : options.needs) {
    if (need.options.empty()) return std::nullopt;
    const auto matches_nodes = [&](const FlavorOptions::Option& option) {
      return std::ranges::all_of(pod_sets[need.pod_set]->members, [&](const Member& member) {
        const NodeId node = context_.workloads.node_of(workload, member);
        return node == kNone ||
               std::ranges::includes(context_.ledger.node(node).labels, option.flavor->node_labels);
      });
    };
    // Several flavors may match the same nodes. The lowest rank is the likeliest.
    const auto rank = [&](const FlavorOptions::Option& option) {
      if (!matches_nodes(option)) return 3;
      if (is_own_flavor(workload, option.flavor->name)) return 0;
      return spec.is_increment() && !quotas.fits(option.charges) ? 2 : 1;
    };
    choice.push_back(&*std::ranges::min_element(need.options, {}, rank));
  }
  return *draft(spec, options, choice).admission;
}

}  // namespace muster::engine
