#include "scheduler/status/quota_totals.h"

#include <algorithm>
#include <map>

namespace muster::status {

QuotaTotals::QuotaTotals(const engine::QuotaForest& quotas) : quotas_(quotas) {
  for (engine::QueueId queue = 0; queue < quotas.size(); ++queue) {
    for (const engine::CellId id : quotas.cells_of(queue)) {
      const engine::QuotaForest::Cell& cell = quotas.cell(id);
      const Amount covered = std::min(cell.use(engine::UsageView::Current), cell.guaranteed);
      if (covered <= 0) continue;
      for (engine::CellId above = cell.parent; above != engine::kNone;
           above = quotas.cell(above).parent)
        guaranteed_below_[above] += covered;
    }
  }
}

Amount QuotaTotals::of_cell(engine::CellId cell) const {
  const auto below = guaranteed_below_.find(cell);
  return quotas_.cell(cell).use(engine::UsageView::Current) +
         (below == guaranteed_below_.end() ? 0 : below->second);
}

Amounts QuotaTotals::by_resource(const std::string& queue) const {
  const engine::QueueId id = quotas_.find(queue);
  if (id == engine::kNone) return {};
  // Flavors are added up before rounding. Any cell of a resource gives its scale.
  std::map<std::string, engine::Charge> sums;
  for (const engine::CellId cell : quotas_.cells_of(id)) {
    engine::Charge& sum = sums[quotas_.resource_of(cell)];
    sum = {cell, sum.amount + of_cell(cell)};
  }
  Amounts used;
  for (const auto& [resource, sum] : sums) {
    if (sum.amount > 0) used[resource] = quotas_.whole(sum.cell, sum.amount);
  }
  return used;
}

}  // namespace muster::status
