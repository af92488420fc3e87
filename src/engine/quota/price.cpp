#include "engine/quota/price.h"

#include <algorithm>

namespace muster::engine {
namespace {

bool names_a_level(const Group& group) {
  return !group.wish.level.empty() || !group.wish.slices.empty() ||
         std::ranges::any_of(group.children, names_a_level);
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
  if (flavor.topology.empty() && names_a_level(pod_set)) {
    return FlavorMiss{flavor.name, FlavorMiss::Cause::NoTopology};
  }
  return std::nullopt;
}

class Pricer {
 public:
  Pricer(QueueId queue, QuotaForest& quotas, const Charging& charging)
      : queue_(queue), quotas_(quotas), charging_(charging) {}

  void add(const Group& pod_set) {
    // The pods of a set are alike, unless admission has changed some of them.
    Resources largest;
    const PodShape* last = nullptr;
    for (const Member& member : pod_set.members) {
      const PodShape* shape = member.profile->shape.get();
      if (std::exchange(last, shape) != shape) largest.raise_to(shape->requests);
    }
    Resources unpaid = charging_.charge_for(largest).times(std::ssize(pod_set.members));
    for (const ResourceGroup& group : quotas_.queue(queue_).groups) {
      Resources part;
      for (const std::string& resource : group.resources) {
        part.set(resource, unpaid[resource]);
        unpaid.set(resource, 0);
      }
      if (part != Resources{}) add_need(pod_set, group, part);
    }
    unpaid.set(kPods, 0);
    if (unpaid != Resources{} && !charging_.ignores_uncovered)
      price.uncovered = unpaid.begin()->name;
    ++pod_sets_;
  }

  Price price;

 private:
  void add_need(const Group& pod_set, const ResourceGroup& group, const Resources& amounts) {
    Price::Need& need = price.needs.emplace_back(Price::Need{pod_sets_});
    for (const std::string& name : group.flavors) {
      const Flavor* flavor = quotas_.flavor(name);
      if (!flavor) continue;
      if (std::optional<FlavorMiss> miss = find_mismatch(*flavor, pod_set)) {
        price.unsuitable.push_back(std::move(*miss));
        continue;
      }
      Price::Option& option = need.options.emplace_back(Price::Option{flavor});
      for (const auto& [resource, amount] : amounts) {
        option.charges.push_back({quotas_.cell_of(queue_, name, resource), amount});
      }
    }
  }

  QueueId queue_;
  QuotaForest& quotas_;
  const Charging& charging_;
  size_t pod_sets_ = 0;
};

}  // namespace

Price Price::of(const Workload& workload, QueueId queue, QuotaForest& quotas,
                const Charging& charging) {
  Pricer pricer(queue, quotas, charging);
  workload.root.for_each_pod_set([&](const Group& pod_set) { pricer.add(pod_set); });
  return std::move(pricer.price);
}

}  // namespace muster::engine
