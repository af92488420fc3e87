#include "engine/quota/flavor_options.h"

#include <algorithm>
#include <map>
#include <set>

namespace muster::engine {
namespace {

bool requests_level(const Group& group) {
  const TopologyRequest& request = group.topology_request;
  return (!request.any_label && (!request.level.empty() || !request.slices.empty())) ||
         std::ranges::any_of(group.children, requests_level);
}

std::optional<FlavorRefusal> find_mismatch(const Flavor& flavor, const Group& pod_set) {
  const NodeRules granted{.tolerations = flavor.tolerations};
  for (const Taint& taint : flavor.taints) {
    const auto tolerates = [&](const Member& member) {
      return member.profile->shape->node_rules.tolerates(taint);
    };
    if (taint.effect != Effect::PreferNoSchedule && !granted.tolerates(taint) &&
        !std::ranges::all_of(pod_set.members, tolerates)) {
      return FlavorRefusal{flavor.name, FlavorRefusal::Cause::Tainted, taint.key};
    }
  }
  return std::nullopt;
}

bool gives_topology(const FlavorOptions::Option& option) {
  return !option.flavor->topology.empty() || option.flavor->any_topology;
}

// Walks a workload's pod sets, and lists the flavors that each could take from each resource group.
class FlavorOptionsBuilder {
 public:
  FlavorOptionsBuilder(std::span<const std::string> flavors, QueueId queue, QuotaForest& quotas,
                       const ChargingSettings& charging, std::span<const std::string> waived)
      : flavors_(flavors), waived_(waived), queue_(queue), quotas_(quotas), charging_(charging) {}

  void add(const Group& group) {
    if (!group.members.empty()) add_pod_set(group);
    const bool was_sharing = std::exchange(is_sharing_, is_sharing_ || group.shares_flavors);
    for (const Group& child : group.children) add(child);
    is_sharing_ = was_sharing;
    if (!is_sharing_) leaders_.clear();
  }

  FlavorOptions result;

 private:
  // What a pod set requests, before the ChargingSettings are applied.
  struct PodSetRequests {
    int64_t pods = 0;
    Resources each = {};
    Resources shared = {};  // for the shared claims that no earlier pod set uses
    std::vector<CardCharge> cards_of_each = {};
    std::vector<CardCharge> shared_cards = {};
  };

  // The pods of a set are alike unless the API server changed some at their creation, so this takes
  // the maximum over them.
  PodSetRequests requests_of(const Group& pod_set) {
    PodSetRequests requests{std::ssize(pod_set.members)};
    const PodShape* last = nullptr;
    for (const Member& member : pod_set.members) {
      const PodShape* shape = member.profile->shape.get();
      if (std::exchange(last, shape) == shape) continue;
      requests.each.raise_to(shape->requests);
      for (const auto& [resource, amount] : shape->charges)
        requests.each.set(resource,
                          std::max(requests.each[resource], shape->requests[resource] + amount));
      if (!shape->card_charges.empty()) requests.cards_of_each = shape->card_charges;
      for (const SharedClaim& claim : shape->shared_claims) {
        if (!claims_.insert(claim.name).second) continue;
        requests.shared.add(claim.charges);
        std::ranges::copy(claim.card_charges, std::back_inserter(requests.shared_cards));
      }
    }
    return requests;
  }

  Resources amounts_in(const PodSetRequests& requests, const CardSizes& sizes) const {
    Resources amounts =
        charge_for(requests.each, requests.cards_of_each, sizes).times(requests.pods);
    amounts.add(charge_for(requests.shared, requests.shared_cards, sizes));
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

  // In a queue that `covers_all`, the quota may be on any ancestor.
  bool has_quota_for(std::string_view resource) const {
    if (resource == kGpuThousandths) resource = kGpu;
    for (QueueId id = queue_; id != kNone; id = quotas_.parent(id)) {
      if (std::ranges::count(quotas_.queue(id).quotas, resource, &Quota::resource) > 0) return true;
      if (!quotas_.queue(queue_).covers_all) break;
    }
    return false;
  }

  void add_pod_set(const Group& pod_set) {
    const size_t first_need = result.needs.size();
    const PodSetRequests requests = requests_of(pod_set);
    Resources uncharged = amounts_in(requests, {});
    for (const ResourceGroup& group : quotas_.queue(queue_).groups) {
      Resources part;
      for (const std::string& resource : group.resources) {
        part.set(resource, uncharged[resource]);
        uncharged.set(resource, 0);
        if (resource != kGpu) continue;
        part.set(kGpuThousandths, uncharged[kGpuThousandths]);
        uncharged.set(kGpuThousandths, 0);
      }
      if (quotas_.queue(queue_).covers_all) {
        uncharged.set(kPods, 0);
        part.add(std::exchange(uncharged, {}));
      }
      if (part != Resources{}) add_need(pod_set, group, part, requests);
    }
    for (const std::string& resource : waived_) uncharged.set(resource, 0);
    // A DeviceClass is charged only if the queue or the settings name it.
    const auto uncovered = std::ranges::find_if(uncharged, [](const Resources::Entry& entry) {
      return entry.name != kPods && !entry.name.ends_with(kDeviceClassSuffix);
    });
    if (uncovered != uncharged.end() && !charging_.ignores_uncovered &&
        !quotas_.queue(queue_).ignores_uncovered)
      result.uncovered = uncovered->name;
    if (requests_level(pod_set)) require_topology(std::span(result.needs).subspan(first_need));
    ++pod_sets_;
  }

  // One flavor with a Topology is enough: the others may be for quota alone, such as licences.
  void require_topology(std::span<FlavorOptions::Need> needs) {
    const auto offers_one = [](const FlavorOptions::Need& need) {
      return std::ranges::any_of(need.options, gives_topology);
    };
    const bool any_does = std::ranges::any_of(needs, offers_one);
    for (FlavorOptions::Need& need : needs) {
      if (any_does && !offers_one(need)) continue;
      std::erase_if(need.options, [&](const FlavorOptions::Option& option) {
        if (gives_topology(option)) return false;
        result.unsuitable.push_back({option.flavor->name, FlavorRefusal::Cause::NoTopology});
        return true;
      });
    }
  }

  void add_need(const Group& pod_set, const ResourceGroup& group, const Resources& amounts,
                const PodSetRequests& requests) {
    FlavorOptions::Need& need = result.needs.emplace_back(FlavorOptions::Need{pod_sets_});
    if (is_sharing_) {
      const auto [leader, added] = leaders_.try_emplace(&group, result.needs.size() - 1);
      if (!added) need.follows = leader->second;
    }
    const auto only = std::ranges::find_first_of(group.flavors, flavors_);
    for (const std::string& name : group.flavors) {
      const Flavor* flavor = quotas_.flavor(name);
      if (!flavor || (only != group.flavors.end() && *only != name)) continue;
      if (std::optional<FlavorRefusal> miss = find_mismatch(*flavor, pod_set)) {
        result.unsuitable.push_back(std::move(*miss));
        continue;
      }
      FlavorOptions::Option& option = need.options.emplace_back(FlavorOptions::Option{flavor});
      option.is_selected =
          pod_set.members[0].profile->shape->node_rules.may_select(flavor->node_labels);
      const Resources sized =
          requests.cards_of_each.empty() ? Resources{} : amounts_in(requests, flavor->cards);
      for (const auto& [resource, amount] : amounts) {
        add_to(option.charges,
               {quotas_.charge_for(queue_, name, resource,
                                   requests.cards_of_each.empty() ? amount : sized[resource])});
      }
    }
  }

  std::span<const std::string> flavors_;
  std::span<const std::string> waived_;
  QueueId queue_;
  QuotaForest& quotas_;
  const ChargingSettings& charging_;
  size_t pod_sets_ = 0;
  std::set<std::string> claims_;  // the shared claims that are charged already
  bool is_sharing_ = false;
  // Among pod sets that share flavors, the first need in each resource group.
  std::map<const ResourceGroup*, size_t> leaders_;
};

}  // namespace

Charges FlavorOptions::likely_charges(const QuotaForest& quotas) const {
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

FlavorOptions FlavorOptions::of(const Workload& workload, QueueId queue, QuotaForest& quotas,
                                const ChargingSettings& charging) {
  return of(workload.root, workload.queue_binding->flavors, queue, quotas, charging,
            workload.queue_binding->waived);
}

FlavorOptions FlavorOptions::of(const Group& pods, std::span<const std::string> flavors,
                                QueueId queue, QuotaForest& quotas,
                                const ChargingSettings& charging,
                                std::span<const std::string> waived) {
  FlavorOptionsBuilder builder(flavors, queue, quotas, charging, waived);
  builder.add(pods);
  return std::move(builder.result);
}

}  // namespace muster::engine
