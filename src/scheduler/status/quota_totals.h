#pragma once

#include <string>

#include <absl/container/flat_hash_map.h>

#include "engine/quota/quota_forest.h"
#include "model/resources.h"

namespace muster::status {

// What the engine has charged to each queue together with all the queues below it.
//
// The forest itself counts in a parent only what its children use beyond their guarantees, since
// that is what limits borrowing. Statuses and views show the whole, and take it from here so that
// none of them adds up pods or admissions again. The forest must not change while this is in use.
class QuotaTotals {
 public:
  explicit QuotaTotals(const engine::QuotaForest& quotas);

  // In the cell's own scale, which is thousandths for GPUs.
  Amount of_cell(engine::CellId cell) const;
  // Summed over flavors, with fractions of a GPU rounded up. Resources that are not in use are left
  // out, and so is everything for a queue that the forest does not have.
  Amounts by_resource(const std::string& queue) const;

 private:
  const engine::QuotaForest& quotas_;
  // For each cell, the use that the cells below it cover with their guarantees.
  absl::flat_hash_map<engine::CellId, Amount> guaranteed_below_;
};

}  // namespace muster::status
