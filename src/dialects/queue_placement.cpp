#include "dialects/queue_placement.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace muster::cache {
namespace {

Amount amount_in(const Amounts& amounts, const std::string& resource, Amount absent) {
  const auto entry = amounts.find(resource);
  return entry == amounts.end() ? absent : entry->second;
}

// A queue that lists some resources gets the rest with them, but not accelerators that are
// another's.
void list_others_accelerators(std::vector<QueueShare>& shares) {
  std::set<std::string> accelerators;
  for (const QueueShare& share : shares) {
    for (const Amounts* amounts : {&share.guaranteed, &share.deserved}) {
      for (const auto& [resource, amount] : *amounts) {
        if (is_accelerator(resource)) accelerators.insert(resource);
      }
    }
  }
  for (QueueShare& share : shares) {
    if (share.guaranteed.empty() && share.deserved.empty()) continue;
    for (const std::string& resource : accelerators) share.deserved.try_emplace(resource, 0);
  }
}

// The engine counts a queue's use without what is kept below it. Returns what it and they keep.
Amounts fill_share(QueueShare& share, const Amounts& below) {
  share.queue.owns_unlisted = !share.guaranteed.empty() || !share.deserved.empty();
  std::set<std::string> resources;
  for (const Amounts* amounts :
       std::array<const Amounts*, 4>{&share.guaranteed, &share.deserved, &share.max, &below}) {
    for (const auto& [resource, amount] : *amounts) resources.insert(resource);
  }
  Amounts kept;
  for (const std::string& resource : resources) {
    const Amount lower = amount_in(below, resource, 0);
    const Amount whole = std::max(lower, amount_in(share.guaranteed, resource, 0));
    const bool is_free = share.queue.owns_unlisted && !share.guaranteed.contains(resource);
    const Amount entitled = amount_in(share.deserved, resource, is_free ? kUnlimited : 0);
    const Amount ceiling = amount_in(share.max, resource, kUnlimited);
    share.queue.quotas.push_back({std::string(kAnyFlavor), resource, whole - lower,
                                  std::max(whole, entitled) - lower,
                                  std::max(whole, ceiling) - lower});
    if (whole > 0) kept[resource] = whole;
  }
  return kept;
}

}  // namespace

void add_share_tree(std::vector<QueueShare> shares, QueueForest& forest) {
  const bool counts_pods = std::ranges::any_of(
      shares, [](const QueueShare& share) { return share.max.contains(std::string(kPods)); });
  list_others_accelerators(shares);
  std::map<std::string, Amounts> kept_below;
  for (QueueShare& share : shares | std::views::drop(1) | std::views::reverse) {
    for (const auto& [resource, amount] : fill_share(share, kept_below[share.queue.name])) {
      Amount& sum = kept_below[share.queue.parent][resource];
      sum = std::min(sum + amount, kMaxAmount);
    }
    if (!share.is_leaf) continue;
    share.queue.covers_all = true;
    share.queue.groups = {{{}, {std::string(kAnyFlavor)}}};
    if (counts_pods) share.queue.groups[0].resources.emplace_back(kPods);
  }
  shares[0].queue.divides_cluster = true;
  for (QueueShare& share : shares) forest.queues.push_back(std::move(share.queue));
  if (std::ranges::count(forest.flavors, kAnyFlavor, &Flavor::name) == 0)
    forest.flavors.push_back({.name = std::string(kAnyFlavor), .any_topology = true});
}

}  // namespace muster::cache
