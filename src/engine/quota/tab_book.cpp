#include "engine/quota/tab_book.h"

#include <algorithm>

namespace muster::engine {

void TabBook::count(const Tabs& tabs, const Charges& charges, const QuotaForest& quotas, int sign) {
  for (const Tab& tab : tabs.all) {
    Use& use = uses_[tab.name];
    for (const auto& [cell, amount] : charges)
      use.amounts[quotas.resource_of(cell)] += sign * amount;
    if ((use.applications[tabs.application] += sign) == 0) use.applications.erase(tabs.application);
    if (use.applications.empty()) uses_.erase(tab.name);
  }
}

std::optional<CapMiss> TabBook::check(const Tabs& tabs, const Charges& charges,
                                      const QuotaForest& quotas) const {
  const Use unused;
  for (const Tab& tab : tabs.all) {
    const auto known = uses_.find(tab.name);
    const Use& use = known == uses_.end() ? unused : known->second;
    if (tab.most_applications && std::ssize(use.applications) >= *tab.most_applications &&
        !use.applications.contains(tabs.application)) {
      return CapMiss{.cap = tab.name, .available = *tab.most_applications, .is_tab = true};
    }
    for (const auto& [cell, amount] : charges) {
      const std::string& resource = quotas.resource_of(cell);
      const auto ceiling = tab.ceilings.find(resource);
      if (ceiling == tab.ceilings.end()) continue;
      const auto used = use.amounts.find(resource);
      const Amount left =
          quotas.in_grains(cell, ceiling->second) - (used == use.amounts.end() ? 0 : used->second);
      if (amount > left)
        return CapMiss{tab.name, resource, quotas.whole(cell, amount),
                       std::max<Amount>(0, left) / quotas.grain(cell), true};
    }
  }
  return std::nullopt;
}

double TabBook::share(const std::string& tab, const QuotaForest& quotas) const {
  const auto use = uses_.find(tab);
  if (use == uses_.end()) return 0;
  double largest = 0;
  for (const auto& [resource, amount] : use->second.amounts) {
    if (const double all = quotas.capacity(resource); all > 0)
      largest = std::max(largest, static_cast<double>(amount) / all);
  }
  return largest;
}

}  // namespace muster::engine
