#include "dialects/queue_share.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>

namespace muster::dialects {
namespace {

Amount amount_or(const Amounts& amounts, const std::string& resource, Amount absent) {
  const auto entry = amounts.find(resource);
  return entry == amounts.end() ? absent : entry->second;
}

// A queue that lists some resources is also entitled to the unlisted ones, but not to accelerators
// that another queue lists. Those are listed for it with an amount of zero.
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

// Fills in the queue's quotas. The engine counts a queue's usage without what is guaranteed below
// it, so `below` is subtracted. Returns the guarantee of the whole subtree.
Amounts fill_share(QueueShare& share, const Amounts& below) {
  share.queue.owns_unlisted = !share.guaranteed.empty() || !share.deserved.empty();
  std::set<std::string> resources;
  for (const Amounts* amounts :
       std::array<const Amounts*, 4>{&share.guaranteed, &share.deserved, &share.max, &below}) {
    for (const auto& [resource, amount] : *amounts) resources.insert(resource);
  }
  Amounts subtree;
  for (const std::string& resource : resources) {
    const Amount lower = amount_or(below, resource, 0);
    const Amount whole = std::max(lower, amount_or(share.guaranteed, resource, 0));
    const bool is_free = share.queue.owns_unlisted && !share.guaranteed.contains(resource);
    const Amount nominal = amount_or(share.deserved, resource, is_free ? kUnlimited : 0);
    const Amount ceiling = amount_or(share.max, resource, kUnlimited);
    share.queue.quotas.push_back({std::string(kAnyFlavor), resource, whole - lower,
                                  std::max(whole, nominal) - lower,
                                  std::max(whole, ceiling) - lower});
    if (whole > 0) subtree[resource] = whole;
  }
  return subtree;
}

}  // namespace

void add_share_tree(std::vector<QueueShare> shares, QueueForest& forest) {
  const bool counts_pods = std::ranges::any_of(
      shares, [](const QueueShare& share) { return share.max.contains(std::string(kPods)); });
  list_others_accelerators(shares);
  std::map<std::string, Amounts> guaranteed_below;
  for (QueueShare& share : shares | std::views::drop(1) | std::views::reverse) {
    for (const auto& [resource, amount] : fill_share(share, guaranteed_below[share.queue.name])) {
      Amount& sum = guaranteed_below[share.queue.parent][resource];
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

}  // namespace muster::dialects
