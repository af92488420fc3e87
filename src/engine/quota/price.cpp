#include "engine/quota/price.h"

#include <algorithm>
#include <map>
#include <set>

namespace muster::engine {
namespace {

bool wishes_for_level(const Group& group) {
  const TopologyWish& wish = group.wish;
  return (!wish.any_label && (!wish.level.empty() || !wish.slices.empty())) ||
         std::ranges::any_of(group.children, wishes_for_level);
}

std::optional<FlavorMiss> find_mismatch(const Flavor& flavor, const Group& pod_set) {
  const NodeRules granted{.tolerations = flavor.tolerations};
  for (const Taint& taint : flavor.taints) {
    const auto tolerates = [&](const Member& member) {
      return member.profile->shape->node_rules.tolerates(taint);
    };
    if (taint.effect != Effect::PreferNoSchedule && !granted.tolerates(taint) &&
        !std::ranges::all_of(pod_set.members, tolerates)) {
      return FlavorMiss{flavor.name, FlavorMiss::Cause::Tainted, taint.key};
    }
  }
  return std::nullopt;
}

bool gives_topology(const Price::Option& option) {
  return !option.flavor->topology.empty() || option.flavor->any_topology;
}

class Pricer {
 public:
  Pricer(std::span<const std::string> flavors, QueueId queue, QuotaForest& quotas,
         const Charging& charging, std::span<const std::string> waived)
      : flavors_(flavors), waived_(waived), queue_(queue), quotas_(quotas), charging_(charging) {}

  void add(const Group& group) {
    if (!group.members.empty()) add_pod_set(group);
    const bool was_sharing = std::exchange(is_sharing_, is_sharing_ || group.shares_flavors);
    for (const Group& child : group.children) add(child);
    is_sharing_ = was_sharing;
    if (!is_sharing_) leaders_.clear();
  }

  Price price;

 private:
  // What a pod set asks for, before the settings have had their say.
  struct Bill {
    int64_t pods = 0;
    Resources each = {};
    Resources shared = {};  // for the claims that no earlier pod set uses
    std::vector<CardCharge> cards_of_each = {};
    std::vector<CardCharge> shared_cards = {};
  };

  // The pods of a set are alike, unless admission has changed some of them.
  Bill bill_for(const Group& pod_set) {
    Bill bill{std::ssize(pod_set.members)};
    const PodShape* last = nullptr;
    for (const Member& member : pod_set.members) {
      const PodShape* shape = member.profile->shape.get();
      if (std::exchange(last, shape) == shape) continue;
      bill.each.raise_to(shape->requests);
      for (const auto& [resource, amount] : shape->charges)
        bill.each.set(resource, std::max(bill.each[resource], shape->requests[resource] + amount));
      if (!shape->card_charges.empty()) bill.cards_of_each = shape->card_charges;
      for (const SharedClaim& claim : shape->shared_claims) {
        if (!claims_.insert(claim.name).second) continue;
        bill.shared.add(claim.charges);
        std::ranges::copy(claim.card_charges, std::back_inserter(bill.shared_cards));
      }
    }
    return bill;
  }

  Resources amounts_in(const Bill& bill, const CardSizes& sizes) const {
    Resources amounts = charge_for(bill.each, bill.cards_of_each, sizes).times(bill.pods);
    amounts.add(charge_for(bill.shared, bill.shared_cards, sizes));
    return amounts;
  }

  Resources charge_for(Resources asked, std::span<const CardCharge> cards,
                       const CardSizes& sizes) const {
    const auto is_stated = [&](const std::string& resource) { return has_quota_for(resource); };
    for (const CardCharge& charge : cards) {
      if (!charge.is_implied ||
          (is_stated(charge.resource) && std::ranges::none_of(charge.unless, is_stated)))
        asked.add({{charge.resource, charge.amount(sizes)}});
    }
    return charging_.charge_for(asked);
  }

  // Volcano's and YuniKorn's limits may stand on any queue above.
  bool has_quota_for(std::string_view resource) const {
    if (resource == kGpuThousandths) resource = kGpu;
    for (QueueId id = queue_; id != kNone; id = quotas_.parent(id)) {
      if (std::ranges::count(quotas_.queue(id).quotas, resource, &Quota::resource) > 0) return true;
      if (!quotas_.queue(queue_).covers_all) break;
    }
    return false;
  }

  void add_pod_set(const Group& pod_set) {
    const size_t first_need = price.needs.size();
    const Bill bill = bill_for(pod_set);
    Resources unpaid = amounts_in(bill, {});
    for (const ResourceGroup& group : quotas_.queue(queue_).groups) {
      Resources part;
      for (const std::string& resource : group.resources) {
        part.set(resource, unpaid[resource]);
        unpaid.set(resource, 0);
        if (resource != kGpu) continue;
        part.set(kGpuThousandths, unpaid[kGpuThousandths]);
        unpaid.set(kGpuThousandths, 0);
      }
      if (quotas_.queue(queue_).covers_all) {
        unpaid.set(kPods, 0);
        part.add(std::exchange(unpaid, {}));
      }
      if (part != Resources{}) add_need(pod_set, group, part, bill);
    }
    for (const std::string& resource : waived_) unpaid.set(resource, 0);
    // A class of devices counts only where the queue or the settings name it.
    const auto owed = std::ranges::find_if(unpaid, [](const Resources::Entry& entry) {
      return entry.name != kPods && !entry.name.ends_with(kDeviceClassSuffix);
    });
    if (owed != unpaid.end() && !charging_.ignores_uncovered &&
        !quotas_.queue(queue_).ignores_uncovered)
      price.uncovered = owed->name;
    if (wishes_for_level(pod_set)) require_topology(std::span(price.needs).subspan(first_need));
    ++pod_sets_;
  }

  // One flavor with a Topology is enough: the others may be for quota alone, such as licences.
  void require_topology(std::span<Price::Need> needs) {
    const auto offers_one = [](const Price::Need& need) {
      return std::ranges::any_of(need.options, gives_topology);
    };
    const bool any_does = std::ranges::any_of(needs, offers_one);
    for (Price::Need& need : needs) {
      if (any_does && !offers_one(need)) continue;
      std::erase_if(need.options, [&](const Price::Option& option) {
        if (gives_topology(option)) return false;
        price.unsuitable.push_back({option.flavor->name, FlavorMiss::Cause::NoTopology});
        return true;
      });
    }
  }

  void add_need(const Group& pod_set, const ResourceGroup& group, const Resources& amounts,
                const Bill& bill) {
    Price::Need& need = price.needs.emplace_back(Price::Need{pod_sets_});
    if (is_sharing_) {
      const auto [leader, added] = leaders_.try_emplace(&group, price.needs.size() - 1);
      if (!added) need.follows = leader->second;
    }
    const auto only = std::ranges::find_first_of(group.flavors, flavors_);
    for (const std::string& name : group.flavors) {
      const Flavor* flavor = quotas_.flavor(name);
      if (!flavor || (only != group.flavors.end() && *only != name)) continue;
      if (std::optional<FlavorMiss> miss = find_mismatch(*flavor, pod_set)) {
        price.unsuitable.push_back(std::move(*miss));
        continue;
      }
      Price::Option& option = need.options.emplace_back(Price::Option{flavor});
      option.is_selected =
          pod_set.members[0].profile->shape->node_rules.may_select(flavor->node_labels);
      const Resources sized =
          bill.cards_of_each.empty() ? Resources{} : amounts_in(bill, flavor->cards);
      for (const auto& [resource, amount] : amounts) {
        add_to(option.charges,
               {quotas_.charge_for(queue_, name, resource,
                                   bill.cards_of_each.empty() ? amount : sized[resource])});
      }
    }
  }

  std::span<const std::string> flavors_;
  std::span<const std::string> waived_;
  QueueId queue_;
  QuotaForest& quotas_;
  const Charging& charging_;
  size_t pod_sets_ = 0;
  std::set<std::string> claims_;  // shared ones that are paid for
  bool is_sharing_ = false;
  std::map<const ResourceGroup*, size_t> leaders_;  // the first need of those that share flavors
};

}  // namespace

Charges Price::likely_charges(const QuotaForest& quotas) const {
  Charges sum;
  for (const Need& need : needs) {
    if (need.options.empty()) continue;
    const auto rank = [&](const Option& option) {
      const auto borrows = [&] { return quotas.borrowing_height(option.charges) > 0; };
      if (!option.is_selected) return 3;
      return quotas.fits(option.charges) ? 0 : 1 + static_cast<int>(borrows());
    };
    add_to(sum, std::ranges::min_element(need.options, {}, rank)->charges);
  }
  return sum;
}

Price Price::of(const Workload& workload, QueueId queue, QuotaForest& quotas,
                const Charging& charging) {
  return of(workload.root, workload.enrolment->flavors, queue, quotas, charging,
            workload.enrolment->waived);
}

Price Price::of(const Group& pods, std::span<const std::string> flavors, QueueId queue,
                QuotaForest& quotas, const Charging& charging,
                std::span<const std::string> waived) {
  Pricer pricer(flavors, queue, quotas, charging, waived);
  pricer.add(pods);
  return std::move(pricer.price);
}

}  // namespace muster::engine
