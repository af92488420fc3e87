#include "engine/capacity/offers.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace muster::engine {
namespace {

using Wanted = std::vector<std::pair<const PodShape*, int64_t>>;

auto merits_of(const Offer& offer) {
  const NodeGroup& group = *offer.lot->group;
  return std::tie(offer.flavor, group.tenure, offer.is_too_small, offer.cost, offer.waste,
                  group.name);
}

Wanted unplaced_shapes(const Works& works, const Work& work) {
  Wanted wanted;
  work.spec.root.for_each_member([&](const Member& member) {
    if (works.node_of(work, member) != kNone) return;
    const PodShape* shape = member.profile->shape.get();
    if (wanted.empty() || wanted.back().first != shape) wanted.emplace_back(shape, 0);
    ++wanted.back().second;
  });
  return wanted;
}

// Each with its place among the choices of its pod set.
std::vector<std::pair<size_t, const Flavor*>> flavors_for(const Work& work,
                                                          const QuotaForest& quotas) {
  std::vector<std::pair<size_t, const Flavor*>> flavors;
  if (work.admission) {
    for (const Allotment& allotment : work.admission->pod_sets) {
      for (const auto& [resource, name] : allotment.flavors) {
        if (const Flavor* flavor = quotas.flavor(name)) flavors.emplace_back(0, flavor);
      }
    }
  } else if (work.place && work.place->line().price) {
    for (const Price::Need& need : work.place->line().price->needs) {
      for (const Price::Option& option : need.options)
        flavors.emplace_back(&option - need.options.data(), option.flavor);
    }
  }
  return flavors;
}

// Only a first look: the placement has the last word. What advice says of a group's new and idle
// node it would say of the next one too.
bool may_go_to(const Ledger& ledger, const NodeGroup& group, const NodeRules& rules) {
  if (const NodeId newest = ledger.find_node(group.newest);
      newest != kNone && ledger.bar(rules, newest)) {
    const auto is_permanent = [&](SlotId slot) { return ledger.slot(slot).permanent; };
    if (std::ranges::all_of(ledger.slots_on(newest), is_permanent)) return false;
  }
  return NodeFit::eligible(rules, group.machine);
}

void appraise(Offer& offer, double nodes_for_one, const Resources& requests,
              const AcceleratorCount& accelerators, int64_t workloads) {
  const NodeGroup& group = *offer.lot->group;
  const auto whole = [](double nodes) {
    return static_cast<int>(std::min<double>(std::ceil(nodes - 1e-9), kMaxWorkloadPods));
  };
  offer.nodes_for_one = whole(nodes_for_one);
  offer.nodes_for_all = whole(nodes_for_one * static_cast<double>(workloads));
  offer.is_too_small = offer.lot->size - offer.lot->taken < offer.nodes_for_one;
  offer.cost =
      group.price ? *group.price * offer.nodes_for_all : std::numeric_limits<double>::infinity();
  const Resources bought = group.machine.allocatable.times(offer.nodes_for_all);
  const Resources used = requests.times(workloads);
  offer.waste.first = std::max<Amount>(0, group.machine.accelerators() * offer.nodes_for_all -
                                              accelerators.thousandths() * workloads / kWholeCard);
  for (const std::string_view resource : {kCpu, kMemory}) {
    if (bought[resource] > 0)
      offer.waste.second +=
          1 - static_cast<double>(used[resource]) / static_cast<double>(bought[resource]);
  }
}

}  // namespace

Merit Offer::merit_over(const Offer& other) const {
  if (flavor != other.flavor) return Merit::Flavor;
  if (lot->group->tenure != other.lot->group->tenure) return Merit::Tenure;
  if (is_too_small != other.is_too_small) return Merit::Size;
  if (cost != other.cost) return Merit::Price;
  return waste != other.waste ? Merit::Waste : Merit::Name;
}

std::vector<Offer> list_offers(const Scene& scene, Depot& depot, const Work& work,
                               int64_t workloads) {
  const Wanted wanted = unplaced_shapes(scene.works, work);
  const auto flavors = flavors_for(work, scene.treasury.quotas());
  std::vector<Offer> offers;
  for (Lot& lot : depot.lots()) {
    Offer offer{.lot = &lot, .flavor = flavors.empty() ? 0 : SIZE_MAX};
    std::vector<Toleration> tolerations;
    for (const auto& [place, flavor] : flavors) {
      if (!std::ranges::includes(lot.group->machine.labels, flavor->node_labels)) continue;
      offer.flavor = std::min(offer.flavor, place);
      std::ranges::copy(flavor->tolerations, std::back_inserter(tolerations));
    }
    double nodes = 0;
    Resources requests;
    AcceleratorCount accelerators;
    for (const auto& [shape, pods] : wanted) {
      NodeRules rules = shape->node_rules;
      std::ranges::copy(tolerations, std::back_inserter(rules.tolerations));
      const int32_t copies =
          may_go_to(scene.ledger, *lot.group, rules) ? depot.copies(*lot.group, *shape) : 0;
      if (copies == 0) continue;
      nodes += static_cast<double>(pods) / copies;
      requests.add(shape->requests.times(pods));
      accelerators.add(*shape, pods);
    }
    if (nodes == 0) continue;
    appraise(offer, nodes, requests, accelerators, workloads);
    offers.push_back(offer);
  }
  std::ranges::stable_sort(offers, [](const Offer& left, const Offer& right) {
    if (left.lot->is_for_sale != right.lot->is_for_sale) return right.lot->is_for_sale;
    return merits_of(left) < merits_of(right);
  });
  return offers;
}

}  // namespace muster::engine
