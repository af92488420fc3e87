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

QuotaForest::QuotaForest(QueueForest forest, bool shares_fairly)
    : spec_(std::move(forest)), shares_fairly_(shares_fairly) {
  for (const Queue& queue : spec_.queues) {
    const auto id = static_cast<QueueId>(nodes_.size());
    const QueueId above = find(queue.parent);
    nodes_.push_back(above == kNone ? TreeNode{.root = id}
                                    : TreeNode{above, root(above), nodes_[above].depth + 1});
    queues_by_name_.emplace(queue.name, id);
    for (const Quota& quota : queue.quotas) {
      const CellId cell = cell_of(id, quota.flavor, quota.resource);
      cells_[cell].guaranteed = scaled(cell, quota.guaranteed);
      cells_[cell].nominal = scaled(cell, quota.nominal);
      cells_[cell].max = scaled(cell, quota.max);
    }
  }
  count_lendable();
}

// A tree that divides the cluster is limited to the cluster's capacity only for resources of which
// some is guaranteed. For the others its workloads lack nodes and not quota, which is what triggers
// an autoscaler.
void QuotaForest::set_capacity(std::map<std::string, double> capacity) {
  capacity_ = std::move(capacity);
  capacity_[std::string(kGpu)] *= kThousand;
  std::map<CellId, Amount> guaranteed;
  for (CellId id = 0; id < cells_.size(); ++id) {
    if (cells_[id].guaranteed == 0 || !divides_cluster(cells_[id].queue)) continue;
    CellId top = id;
    while (cells_[top].parent != kNone) top = cells_[top].parent;
    guaranteed[top] = std::min(guaranteed[top] + cells_[id].guaranteed, kUnlimited);
  }
  for (const auto& [top, amount] : guaranteed) {
    const double all = std::min(this->capacity(resource_of(top)), static_cast<double>(kUnlimited));
    cells_[top].nominal = over(static_cast<Amount>(all), amount);
  }
  for (TreeNode& node : nodes_) {
    if (!queue(node.root).divides_cluster) continue;
    for (Column& column : node.columns) column.lendable = this->capacity(column.resource);
  }
}

double QuotaForest::capacity(const std::string& resource) const {
  const auto known = capacity_.find(resource);
  return known == capacity_.end() ? 0 : known->second;
}

void QuotaForest::count_lendable() {
  for (TreeNode& node : nodes_) {
    if (node.parent == kNone || queue(node.root).divides_cluster) continue;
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

QueueId QuotaForest::branch_below_common_ancestor(QueueId id, QueueId other) const {
  while (parent(id) != parent(other)) {
    QueueId& deeper = nodes_[id].depth >= nodes_[other].depth ? id : other;
    deeper = parent(deeper);
  }
  return id;
}

QueueId QuotaForest::top_branch(QueueId id) const {
  while (nodes_[id].depth > 1) id = parent(id);
  return id;
}

QuotaForest::Column& QuotaForest::column_of(QueueId queue, const std::string& resource) {
  std::vector<Column>& columns = nodes_[queue].columns;
  const auto found = std::ranges::find(columns, resource, &Column::resource);
  if (found != columns.end()) return *found;
  return columns.emplace_back(
      Column{resource, {}, divides_cluster(queue) ? capacity(resource) : 0});
}

CellId QuotaForest::cell_of(QueueId queue, const std::string& flavor, const std::string& resource) {
  const auto [named, is_new] = pools_by_name_.try_emplace({flavor, resource}, pools_.size());
  const uint32_t pool = named->second;
  if (is_new) pools_.emplace_back(flavor, resource);
  borrowers_.resize(pools_.size());
  if (const auto known = cells_by_place_.find({queue, pool}); known != cells_by_place_.end()) {
    return known->second;
  }
  const CellId above = parent(queue) == kNone ? kNone : cell_of(parent(queue), flavor, resource);
  const auto id = static_cast<CellId>(cells_.size());
  const bool is_free = spec_.queues[queue].owns_unlisted || spec_.queues[queue].divides_cluster;
  cells_.push_back(
      {.nominal = is_free ? kUnlimited : 0, .parent = above, .queue = queue, .pool = pool});
  cells_by_place_[{queue, pool}] = id;
  column_of(queue, resource).cells.push_back(id);
  return id;
}

Amount QuotaForest::scaled(CellId id, Amount amount) const {
  return amount > kMaxAmount ? amount : std::min(amount, kMaxAmount / scale(id)) * scale(id);
}

Charge QuotaForest::charge_for(QueueId queue, const std::string& flavor,
                               const std::string& resource, Amount amount) {
  if (resource == kGpuThousandths) return {cell_of(queue, flavor, std::string(kGpu)), amount};
  const CellId id = cell_of(queue, flavor, resource);
  return {id, scaled(id, amount)};
}

void QuotaForest::charge(std::span<const Charge> charges, UsageView view, int sign) {
  for (const Charge& charge : charges) {
    Amount change = sign * charge.amount;
    for (CellId id = charge.cell; id != kNone && change != 0; id = cells_[id].parent) {
      Cell& cell = cells_[id];
      Amount& used = cell.used[static_cast<size_t>(view)];
      const Amount before = over(used, cell.guaranteed);
      const bool borrowed = cell.borrows();
      used += change;
      borrowers_[cell.pool] += static_cast<int>(cell.borrows()) - static_cast<int>(borrowed);
      change = over(used, cell.guaranteed) - before;
    }
  }
}

Amount QuotaForest::available(CellId id, UsageView view) const {
  const Cell& cell = cells_[id];
  const Amount used = cell.use(view);
  if (cell.parent == kNone) return cell.nominal - used;
  const Amount shared =
      std::min(available(cell.parent, view), cell.max - std::max(used, cell.guaranteed));
  // A queue's guaranteed quota stays available, however much the other queues have overdrawn.
  return used <= cell.guaranteed ? cell.guaranteed - used + std::max<Amount>(0, shared) : shared;
}

// This overload is only for a tree that divides the cluster, where a missing cell means no limit.
Amount QuotaForest::available(QueueId queue, const std::string& flavor,
                              const std::string& resource) const {
  const auto pool = pools_by_name_.find(std::pair(flavor, resource));
  for (; pool != pools_by_name_.end() && queue != kNone; queue = parent(queue)) {
    const auto cell = cells_by_place_.find({queue, pool->second});
    if (cell != cells_by_place_.end())
      return available(cell->second, UsageView::AfterPreemption) / scale(cell->second);
  }
  return kUnlimited;
}

Amount QuotaForest::potential(CellId id) const {
  const Cell& cell = cells_[id];
  if (cell.parent == kNone) return cell.nominal;
  return std::min(cell.guaranteed + potential(cell.parent), cell.max);
}

bool QuotaForest::fits(const Charges& charges, UsageView view) const {
  return std::ranges::all_of(
      charges, [&](const Charge& charge) { return charge.amount <= available(charge.cell, view); });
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
      if (cell.use(UsageView::AfterPreemption) + amount <= cell.nominal) break;
      amount -= over(cell.guaranteed, cell.use(UsageView::AfterPreemption));
      highest = std::max(highest, height);
    }
  }
  return highest;
}

bool QuotaForest::must_borrow(Charge charge, QueueId branch) const {
  for (auto [id, amount] = charge;; id = cells_[id].parent) {
    const Cell& cell = cells_[id];
    if (cell.parent == kNone || cell.use(UsageView::AfterPreemption) + amount <= cell.nominal)
      return false;
    if (cell.queue == branch) return true;
    amount -= over(cell.guaranteed, cell.use(UsageView::AfterPreemption));
  }
}

QuotaOwnership QuotaForest::ownership(const Charges& charges, QueueId branch) const {
  const auto borrows = [&](const Charge& charge) { return must_borrow(charge, branch); };
  if (std::ranges::none_of(charges, borrows)) return QuotaOwnership::Own;
  return borrows(*main_charge(charges)) ? QuotaOwnership::Borrowed : QuotaOwnership::MostlyOwn;
}

bool QuotaForest::is_within_nominal(Charge charge) const {
  for (const Cell* cell = &cells_[charge.cell];; cell = &cells_[cell->parent]) {
    if (charge.amount <= cell->nominal && cell->nominal < kUnlimited) return true;
    if (cell->parent == kNone || cells_[cell->parent].parent == kNone) return false;
  }
}

const Charge* QuotaForest::main_charge(const Charges& charges) const {
  const auto weight = [&](const Charge& charge) {
    const auto most = static_cast<double>(std::max<Amount>(1, potential(charge.cell)));
    return std::tuple(cells_[charge.cell].nominal < kUnlimited,
                      is_accelerator(resource_of(charge.cell)),
                      static_cast<double>(charge.amount) / most);
  };
  if (charges.size() <= 1) return charges.empty() ? nullptr : charges.data();
  return std::ranges::max_element(charges, {}, weight);
}

double QuotaForest::share(QueueId id) const {
  double largest = 0;
  for (const Column& column : nodes_[id].columns) {
    Amount borrowed = 0;
    for (const CellId cell : column.cells) {
      borrowed += over(cells_[cell].use(UsageView::AfterPreemption), cells_[cell].nominal);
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
  charge(charges, UsageView::AfterPreemption, 1);
  const double with = share(id);
  charge(charges, UsageView::AfterPreemption, -1);
  return with;
}

std::vector<CellId> QuotaForest::cells_of(QueueId id) const {
  std::vector<CellId> cells;
  for (const Column& column : nodes_[id].columns)
    cells.insert(cells.end(), column.cells.begin(), column.cells.end());
  return cells;
}

}  // namespace muster::engine
