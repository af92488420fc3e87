#include "scheduler/status/queue_rows.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "scheduler/status/quota_totals.h"

namespace muster::status {
namespace {

QueueRow::Usage usage_in(engine::CellId id, const engine::QuotaForest& quotas,
                         const QuotaTotals& totals) {
  const auto units = [&](Amount amount) {
    return to_units(quotas.resource_of(id), amount) / static_cast<double>(quotas.scale(id));
  };
  const auto limit = [&](Amount amount) {
    return amount < kMaxAmount ? std::optional(units(amount)) : std::nullopt;
  };
  const engine::QuotaForest::Cell& cell = quotas.cell(id);
  const double used = units(totals.of_cell(id));
  // A queue with no limit on a resource is entitled to whatever it uses.
  const double nominal = limit(cell.nominal).value_or(used);
  const double borrowed = cell.parent == engine::kNone ? 0 : std::max(0.0, used - nominal);
  return {quotas.flavor_of(id), quotas.resource_of(id), used, nominal, borrowed, limit(cell.max)};
}

// The names from the root down to the queue, which sort in the order of the rows.
std::vector<std::string_view> path_from_root(engine::QueueId id,
                                             const engine::QuotaForest& quotas) {
  std::vector<std::string_view> path;
  for (; id != engine::kNone; id = quotas.parent(id)) path.emplace_back(quotas.queue(id).name);
  std::ranges::reverse(path);
  return path;
}

}  // namespace

std::vector<QueueRow> queue_rows(const engine::QuotaForest& quotas, const cache::CacheView& cache) {
  std::map<std::vector<std::string_view>, engine::QueueId> by_path;
  for (engine::QueueId id = 0; id < quotas.size(); ++id) by_path[path_from_root(id, quotas)] = id;

  const QuotaTotals totals(quotas);
  std::vector<QueueRow> rows;
  for (const auto& [path, id] : by_path) {
    const Queue& queue = quotas.queue(id);
    const dialects::InactiveReason* inactive = cache.queues().inactive_reason(queue.name);
    QueueRow row{.name = queue.name,
                 .parent = queue.parent,
                 .depth = static_cast<int>(path.size()) - 1,
                 .inactive_message = inactive ? inactive->message : "",
                 .weight = queue.weight,
                 .share = quotas.share(id)};
    for (const engine::CellId cell : quotas.cells_of(id))
      row.usage.push_back(usage_in(cell, quotas, totals));
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace muster::status
