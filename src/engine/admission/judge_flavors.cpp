// The judge's questions about quota: which flavors a queued workload takes.
#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "engine/admission/judge.h"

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

std::string name_of(const Choice& choice) {
  std::vector<std::string> names;
  for (const Price::Option* option : choice) {
    if (option && std::ranges::count(names, option->flavor->name) == 0)
      names.push_back(option->flavor->name);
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

// A pod set that needs another's pods beside it, or spreads among them, says nothing by itself.
Choice without_dependants(Choice choice, const Price& price, const Workload& workload) {
  const auto may_depend = [](const PeerTerm& term) {
    return term.required() && term.kind != PeerTerm::Kind::AntiAffinity;
  };
  const std::vector<const Group*> pod_sets = pod_sets_of(workload);
  for (size_t need = 0; need < choice.size(); ++need) {
    const Group& pod_set = *pod_sets[price.needs[need].pod_set];
    if (std::ranges::any_of(pod_set.members[0].profile->shape->peer_terms, may_depend))
      choice[need] = nullptr;
  }
  return choice;
}

// Whether it has that flavor already, or its gang has.
bool is_own_flavor(const Work& work, const std::string& flavor) {
  const auto has_it = [&](const Allotment& allotment) {
    return std::ranges::count(allotment.flavors | std::views::values, flavor) > 0;
  };
  return work.admission ? std::ranges::any_of(work.admission->pod_sets, has_it)
                        : std::ranges::count(work.spec.enrolment->flavors, flavor) > 0;
}

}  // namespace

// The best plan so far in a scan of flavors.
class Judge::Shortlist {
 public:
  explicit Shortlist(const Fungibility& rules) : rules_(rules) {}

  // If not, then no plan that has this one as a part is better either.
  bool is_beaten_by(const Plan& plan) const { return !best || rank(plan) < rank(*best); }

  // Returns whether the scan ends with this plan. Victims may cost less in a later flavor.
  bool ends_with(std::optional<Plan> plan) {
    if (!plan) return false;
    const bool borrows = plan->preemption.borrowing_height > 0 && rules_.past_borrowing;
    const bool evicts = !plan->preemption.victims.empty() && rules_.past_preemption;
    if (is_beaten_by(*plan) || (!borrows && !rules_.past_preemption)) best = std::move(plan);
    return !borrows && !evicts;
  }

  std::optional<Plan> best;

 private:
  std::tuple<int, bool, bool, int, Loss> rank(const Plan& plan) const {
    const Preemption& how = plan.preemption;
    const int borrows = rules_.past_borrowing ? how.borrowing_height : 0;
    return {rules_.prefers_preemption ? how.borrowing_height : 0, !plan.immediate,
            how.evicts_own_work(), borrows, how.loss};
  }

  const Fungibility& rules_;
};

std::optional<Plan> Judge::weigh_queued(const Workload& spec, const Price& price) {
  if (is_barred(spec, price)) return std::nullopt;
  const Fungibility& rules = scene_.treasury.quotas().queue(queue_).fungibility;
  Shortlist shortlist(rules);
  may_have_victims_ = false;
  scan(spec, price, rules.past_preemption || why_ ? Way::AsIs : Way::Either, shortlist);
  const bool would_rather_evict =
      !shortlist.best || (rules.prefers_preemption && rules.past_borrowing &&
                          shortlist.best->preemption.borrowing_height > 0);
  if (rules.past_preemption && !why_ && may_have_victims_ && would_rather_evict)
    scan(spec, price, Way::Evicting, shortlist);
  if (!shortlist.best && !verdict_.had_quota && price.needs.size() > 1)
    verdict_.had_quota = first_with_quota(price).has_value();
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

void Judge::scan(const Workload& spec, const Price& price, Way way, Shortlist& shortlist) {
  const int64_t last_step = verdict_.steps + kMostStepsPerScan;
  const Way way_of_parts = way == Way::AsIs ? way : Way::Either;
  const bool has_one_choice = std::ranges::all_of(
      price.needs, [](const Price::Need& need) { return need.options.size() == 1; });
  const auto has_quota_for = [&](const Charges& charges) {
    const bool has = has_quota(charges, way_of_parts);
    // With several flavors, quota that is freed in one may be all that it waits for.
    if (const QuotaForest& quotas = scene_.treasury.quotas();
        !quotas.fits(charges) && quotas.could_fit(charges))
      verdict_.lacks_only_room &= has_one_choice && may_have_victims_;
    return has;
  };
  const auto has_room = [&](const Choice& chosen) {
    if (verdict_.steps > last_step) return false;
    const Choice part = without_dependants(chosen, price, spec);
    if (std::ranges::count(part, nullptr) == std::ssize(part)) return true;
    const std::optional<Plan> plan = try_choice(spec, price, part, way_of_parts);
    return plan && shortlist.is_beaten_by(*plan);
  };
  const auto ends_with = [&](const Choice& choice) {
    const Charges charges = sum_of(choice);
    if (!has_quota_for(charges)) return false;
    verdict_.had_quota |= quota_ == Quota::Potential || scene_.treasury.quotas().fits(charges);
    return shortlist.ends_with(try_choice(spec, price, choice, way)) || verdict_.steps > last_step;
  };
  FlavorSearch search(price, {has_quota_for, has_room, ends_with});
  search.run();
  verdict_.steps += search.tries();
}

bool Judge::has_quota(const Charges& charges, Way way) {
  const QuotaForest& quotas = scene_.treasury.quotas();
  const bool could_fit = quotas.could_fit(charges);
  if (could_fit && (quota_ == Quota::Potential || quotas.fits(charges))) return true;
  if (why_) note_miss(lack_of_quota(quotas, charges));
  if (why_ && could_fit) note_brake(charges);
  if (why_ || !could_fit || !may_evict(charges)) return false;
  may_have_victims_ = true;
  return way != Way::AsIs;
}

std::optional<Choice> Judge::first_with_quota(const Price& price) const {
  const auto fits = [&](const Charges& charges) { return scene_.treasury.quotas().fits(charges); };
  std::optional<Choice> first;
  const auto ends_with = [&](const Choice& choice) {
    if (fits(sum_of(choice))) first = choice;
    return first.has_value();
  };
  FlavorSearch(price, {fits, [](const Choice&) { return true; }, ends_with}).run();
  return first;
}

// With only some pod sets chosen, the plan is for those alone.
std::optional<Plan> Judge::try_choice(const Workload& spec, const Price& price,
                                      const Choice& choice, Way way) {
  const Charges charges = sum_of(choice);
  if (way != Way::Evicting &&
      (quota_ == Quota::Potential || scene_.treasury.quotas().fits(charges))) {
    Plan plan = draft(spec, price, choice);
    Refusal refusal;
    if (place_in_time(plan, why_ ? &refusal : nullptr)) {
      std::optional<Plan> closer = reclaim_own_nodes(plan);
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
  Plan plan = draft(spec, price, choice);
  std::optional<Plan> closer = reclaim_own_nodes(plan);
  return closer ? std::move(closer) : try_evicting(std::move(plan));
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
    if (!choice[need]) allotment.pods = 0;
    if (allotment.pods == 0) continue;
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
  plan.tenure = quotas.tenure(plan.charges, queue_);
  plan.preemption.borrowing_height = quotas.borrowing_height(plan.charges);
  return plan;
}

// Many combinations fail for one cause.
void Judge::note_miss(FlavorMiss miss) {
  const auto is_same = [&](const FlavorMiss& known) {
    return std::tie(known.flavor, known.cause, known.subject) ==
           std::tie(miss.flavor, miss.cause, miss.subject);
  };
  if (why_->flavors.size() < kMostMisses && std::ranges::none_of(why_->flavors, is_same))
    why_->flavors.push_back(std::move(miss));
}

std::optional<Plan> Judge::quote() {
  if (!work_.needs_admission()) return Plan{};
  std::optional<Plan> plan = quote(work_.spec);
  const std::optional<int>& fewest = work_.spec.enrolment->fewest;
  if (plan || !fewest) return plan;
  return most_members(*fewest, [&](std::unique_ptr<Workload> part) { return quote(*part); });
}

std::optional<Plan> Judge::quote(const Workload& spec) {
  QuotaForest& quotas = scene_.treasury.quotas();
  const Price price =
      Price::of(spec, quotas.find(spec.enrolment->queue), quotas, scene_.settings.charging);
  const std::optional<Choice> choice =
      is_barred(spec, price) ? std::nullopt : first_with_quota(price);
  return choice ? std::optional(draft(spec, price, *choice)) : std::nullopt;
}

std::optional<Admission> Judge::infer_admission() {
  QuotaForest& quotas = scene_.treasury.quotas();
  const Workload& spec = work_.spec;
  const Price price = Price::of(spec.root, {}, quotas.find(spec.enrolment->queue), quotas,
                                scene_.settings.charging);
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
    // Flavors need not differ in their nodes.
    const auto doubt = [&](const Price::Option& option) {
      if (!has_its_nodes(option)) return 3;
      if (is_own_flavor(work_, option.flavor->name)) return 0;
      return spec.is_increment() && !quotas.fits(option.charges) ? 2 : 1;
    };
    choice.push_back(&*std::ranges::min_element(need.options, {}, doubt));
  }
  return *draft(spec, price, choice).admission;
}

}  // namespace muster::engine
