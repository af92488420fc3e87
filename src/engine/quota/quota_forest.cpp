#include "engine/quota/quota_forest.h"

#include <algorithm>

namespace muster::engine {
namespace {

// A queue of weight 0 that borrows ranks above all others, and such queues compare unweighted.
constexpr double kLeastWeight = 1e-30;

Amount over(Amount used, Amount limit) { return std::max<Amount>(0, used - limit); }

}  // namespace

void add_to(Charges& sum, const Charges& more) {
  for (const Charge& charge : more) {
    auto* same = std::ranges::find(sum, charge.cell, &Charge::cell);
    if (same == sum.end()) {
      sum.push_back(charge);
    } else {
      same->amount += charge.amount;
    }
  }
}

QuotaForest::QuotaForest(QueueForest forest) : spec_(std::move(forest)) {
  for (const Queue& queue : spec_.queues) {
    const auto id = static_cast<QueueId>(nodes_.size());
    const QueueId above = find(queue.parent);
    nodes_.push_back(above == kNone ? TreeNode{.root = id}
                                    : TreeNode{above, root(above), nodes_[above].depth + 1});
    queues_by_name_.emplace(queue.name, id);
    for (const Quota& quota : queue.quotas) {
      Cell& cell = cells_[cell_of(id, quota.flavor, quota.resource)];
      cell.kept = quota.kept;
      cell.entitled = quota.entitled;
      cell.ceiling = quota.ceiling;
    }
  }
  count_lendable();
}

void QuotaForest::count_lendable() {
  for (TreeNode& node : nodes_) {
    if (node.parent == kNone) continue;
    for (Column& column : node.columns) {
      for (const CellId cell : column_of(node.parent, column.resource).cells) {
        column.lendable += static_cast<double>(potential(cell));
      }
    }
  }
}

QueueId QuotaForest::find(const std::string& name) const {
  const auto found = queues_by_name_.find(name);
  return found == queues_by_name_.end() ? kNone : found->second;
}

const Flavor* QuotaForest::flavor(const std::string& name) const {
  const auto found = std::ranges::find(spec_.flavors, name, &Flavor::name);
  return found == spec_.flavors.end() ? nullptr : &*found;
}

QueueId QuotaForest::branch_apart(QueueId id, QueueId other) const {
  while (parent(id) != parent(other)) {
    QueueId& deeper = nodes_[id].depth >= nodes_[other].depth ? id : other;
    deeper = parent(deeper);
  }
  return id;
}

QuotaForest::Column& QuotaForest::column_of(QueueId queue, const std::string& resource) {
  std::vector<Column>& columns = nodes_[queue].columns;
  const auto found = std::ranges::find(columns, resource, &Column::resource);
  return found == columns.end() ? columns.emplace_back(Column{resource}) : *found;
}

CellId QuotaForest::cell_of(QueueId queue, const std::string& flavor, const std::string& resource) {
  const auto [named, is_new] = pools_by_name_.try_emplace({flavor, resource}, pools_.size());
  const uint32_t pool = named->second;
  if (is_new) pools_.emplace_back(flavor, resource);
  if (const auto known = cells_by_place_.find({queue, pool}); known != cells_by_place_.end()) {
    return known->second;
  }
  const CellId above = parent(queue) == kNone ? kNone : cell_of(parent(queue), flavor, resource);
  const auto id = static_cast<CellId>(cells_.size());
  cells_.push_back({.parent = above, .queue = queue, .pool = pool});
  cells_by_place_[{queue, pool}] = id;
  column_of(queue, resource).cells.push_back(id);
  return id;
}

void QuotaForest::charge(const Charges& charges, Tense tense, int sign) {
  for (const Charge& charge : charges) {
    Amount change = sign * charge.amount;
    for (CellId id = charge.cell; id != kNone && change != 0; id = cells_[id].parent) {
      Amount& used = cells_[id].used[static_cast<size_t>(tense)];
      const Amount before = over(used, cells_[id].kept);
      used += change;
      change = over(used, cells_[id].kept) - before;
    }
  }
}

Amount QuotaForest::available(CellId id, Tense tense) const {
  const Cell& cell = cells_[id];
  const Amount used = cell.use(tense);
  if (cell.parent == kNone) return cell.entitled - used;
  const Amount shared =
      std::min(available(cell.parent, tense), cell.ceiling - std::max(used, cell.kept));
  // What it never lent is its own, whatever the others have overdrawn.
  return used <= cell.kept ? cell.kept - used + std::max<Amount>(0, shared) : shared;
}

Amount QuotaForest::potential(CellId id) const {
  const Cell& cell = cells_[id];
  if (cell.parent == kNone) return cell.entitled;
  return std::min(cell.kept + potential(cell.parent), cell.ceiling);
}

bool QuotaForest::fits(const Charges& charges, Tense tense) const {
  return std::ranges::all_of(charges, [&](const Charge& charge) {
    return charge.amount <= available(charge.cell, tense);
  });
}

bool QuotaForest::could_fit(const Charges& charges) const {
  return std::ranges::all_of(
      charges, [&](const Charge& charge) { return charge.amount <= potential(charge.cell); });
}

int QuotaForest::borrowing_height(const Charges& charges) const {
  int highest = 0;
  for (auto [id, amount] : charges) {
    for (int height = 1; cells_[id].parent != kNone; ++height, id = cells_[id].parent) {
      const Cell& cell = cells_[id];
      if (cell.use(Tense::Future) + amount <= cell.entitled) break;
      amount -= over(cell.kept, cell.use(Tense::Future));
      highest = std::max(highest, height);
    }
  }
  return highest;
}

double QuotaForest::share(QueueId id) const {
  double largest = 0;
  for (const Column& column : nodes_[id].columns) {
    Amount borrowed = 0;
    for (const CellId cell : column.cells) {
      borrowed += over(cells_[cell].use(Tense::Future), cells_[cell].entitled);
    }
    if (borrowed > 0 && column.lendable > 0) {
      largest = std::max(largest, static_cast<double>(borrowed) / column.lendable);
    }
  }
  return largest == 0 ? 0 : largest / std::max(queue(id).weight, kLeastWeight);
}

bool QuotaForest::borrows(QueueId id) const {
  return std::ranges::any_of(nodes_[id].columns, [&](const Column& column) {
    return std::ranges::any_of(column.cells, [&](CellId cell) { return cells_[cell].borrows(); });
  });
}

double QuotaForest::share_with(QueueId id, const Charges& charges) {
  charge(charges, Tense::Future, 1);
  const double with = share(id);
  charge(charges, Tense::Future, -1);
  return with;
}

}  // namespace muster::engine
