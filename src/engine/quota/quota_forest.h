#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "engine/ledger/slot.h"
#include "model/queue.h"

namespace muster::engine {

using QueueId = uint32_t;
// One resource of one flavor in one queue.
using CellId = uint32_t;

// An amount of quota in one cell, in the cell's own unit.
struct Charge {
  CellId cell = kNone;
  Amount amount = 0;
  bool operator==(const Charge&) const = default;
};

// Charges to one leaf queue, with each cell at most once.
using Charges = absl::InlinedVector<Charge, 3>;

void add_to(Charges& sum, const Charges& more);

// Usage is counted twice. A victim counts only in Current, and its preemptor only in
// AfterPreemption. An admission must fit in both.
enum class UsageView { Current, AfterPreemption };

// How far some charges are within a queue's own quota. MostlyOwn means that only secondary
// resources are borrowed, such as the CPU beside the GPUs.
enum class QuotaOwnership : uint8_t { Own, MostlyOwn, Borrowed };

// The limits and usage of every queue. `guaranteed` is the part of a cell that is never lent:
//
//   used(parent)  = the sum over its children of max(0, used - guaranteed)
//   available     = what is left of guaranteed + min(available(parent), what is left below max)
//
// It accepts any fact: usage may exceed any limit, or be in a flavor that the queue does not list.
class QuotaForest {
 public:
  struct Cell {
    Amount guaranteed = 0;
    Amount nominal = 0;
    Amount max = kUnlimited;
    std::array<Amount, 2> used = {};  // by UsageView
    CellId parent = kNone;
    QueueId queue = kNone;
    uint32_t pool = 0;  // equal for the cells of one flavor and resource

    Amount use(UsageView view) const { return used[static_cast<size_t>(view)]; }
    // Whether all of its usage counts in its parent.
    bool passes_on() const { return parent != kNone && guaranteed == 0; }
    bool borrows() const { return parent != kNone && use(UsageView::AfterPreemption) > nominal; }
  };

  QuotaForest() = default;
  explicit QuotaForest(QueueForest forest, bool shares_fairly = false);

  // Sets the total that all nodes offer of each resource.
  void set_capacity(std::map<std::string, double> capacity);
  double capacity(const std::string& resource) const;
  bool divides_cluster(QueueId id) const { return queue(root(id)).divides_cluster; }
  bool is_fair(QueueId id) const { return shares_fairly_ || divides_cluster(id); }

  size_t size() const { return nodes_.size(); }
  // Whether any queue, in any tree, borrows this cell's flavor and resource.
  bool is_lent(CellId id) const { return borrowers_[cells_[id].pool] > 0; }
  // These return kNone or null for an unknown name.
  QueueId find(const std::string& name) const;
  const Flavor* flavor(const std::string& name) const;

  const Queue& queue(QueueId id) const { return spec_.queues[id]; }
  QueueId parent(QueueId id) const { return nodes_[id].parent; }
  QueueId root(QueueId id) const { return nodes_[id].root; }
  // The root of the charged queue, or kNone if there are no charges.
  QueueId root_of(const Charges& charges) const {
    return charges.empty() ? kNone : root(cells_[charges[0].cell].queue);
  }
  // The child of the two queues' lowest common ancestor that leads to `id`. Both must be leaves of
  // one tree.
  QueueId branch_below_common_ancestor(QueueId id, QueueId other) const;

  // The child of the root that leads to `id`, or `id` itself if it is a root.
  QueueId top_branch(QueueId id) const;

  std::vector<CellId> cells_of(QueueId id) const;
  // Adds the cell if the queue lacks it.
  CellId cell_of(QueueId queue, const std::string& flavor, const std::string& resource);
  // A GPU cell counts in thousandths, so that fractions add up. These four convert to and from a
  // cell's own unit.
  Charge charge_for(QueueId queue, const std::string& flavor, const std::string& resource,
                    Amount amount);
  Amount scale(CellId id) const { return resource_of(id) == kGpu ? kThousand : 1; }
  Amount whole(CellId id, Amount amount) const { return (amount + scale(id) - 1) / scale(id); }
  Amount scaled(CellId id, Amount amount) const;
  const Cell& cell(CellId id) const { return cells_[id]; }
  const std::string& flavor_of(CellId id) const { return pools_[cells_[id].pool].first; }
  const std::string& resource_of(CellId id) const { return pools_[cells_[id].pool].second; }

  // A sign of 1 takes quota and -1 gives it back.
  void charge(std::span<const Charge> charges, UsageView view, int sign);

  // Negative if the cell or one of its ancestors is over a limit.
  Amount available(CellId id, UsageView view) const;
  Amount available(QueueId queue, const std::string& flavor, const std::string& resource) const;
  // What would be available if no quota were in use.
  Amount potential(CellId id) const;
  bool fits(const Charges& charges, UsageView view) const;
  bool fits(const Charges& charges) const {
    return fits(charges, UsageView::AfterPreemption) && fits(charges, UsageView::Current);
  }
  bool could_fit(const Charges& charges) const;
  // How many levels up the tree the charges must go to be within nominal quota; 0 if nothing is
  // borrowed.
  int borrowing_height(const Charges& charges) const;
  // Whether the charge would put its queue, and each ancestor up to `branch`, over nominal quota.
  bool must_borrow(Charge charge, QueueId branch) const;
  QuotaOwnership ownership(const Charges& charges, QueueId branch) const;
  // Whether the charge's queue, or an ancestor below the root, has a nominal quota of at least this
  // amount.
  bool is_within_nominal(Charge charge) const;
  // The charge for accelerators, or else the one that takes the largest part of its tree's quota.
  // Null if there are no charges.
  const Charge* main_charge(const Charges& charges) const;

  // The queue's dominant resource share: the largest fraction that it borrows of any resource that
  // could be lent to it, divided by its weight.
  double share(QueueId id) const;
  bool borrows(QueueId id) const;
  double share_with(QueueId id, const Charges& charges);

 private:
  static constexpr Amount kThousand = 1000;

  struct Column {
    std::string resource;
    absl::InlinedVector<CellId, 2> cells = {};
    double lendable = 0;
  };

  struct TreeNode {
    QueueId parent = kNone;
    QueueId root = kNone;
    int depth = 0;
    std::vector<Column> columns = {};
  };

  Column& column_of(QueueId queue, const std::string& resource);
  void count_lendable();

  QueueForest spec_;
  bool shares_fairly_ = false;
  std::map<std::string, double> capacity_;
  std::vector<TreeNode> nodes_;
  std::vector<Cell> cells_;
  std::vector<std::pair<std::string, std::string>> pools_;
  std::vector<int> borrowers_;  // the number of cells that borrow, by pool
  absl::flat_hash_map<std::string, QueueId> queues_by_name_;
  absl::flat_hash_map<std::pair<std::string, std::string>, uint32_t> pools_by_name_;
  absl::flat_hash_map<std::pair<QueueId, uint32_t>, CellId> cells_by_place_;
};

}  // namespace muster::engine
