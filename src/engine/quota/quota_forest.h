#pragma once

#include <array>
#include <cstdint>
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

struct Charge {
  CellId cell = kNone;
  Amount amount = 0;
  bool operator==(const Charge&) const = default;
};

// All of one leaf, and each cell once.
using Charges = absl::InlinedVector<Charge, 3>;

void add_to(Charges& sum, const Charges& more);

// Work that is being evicted counts in the present, and the work that it gives way to in the
// future. What is admitted must fit in both.
enum class UsageView { Current, AfterPreemption };

// How far some charges are within quota. Those that are mostly so borrow only what goes with their
// main resource, such as the CPU beside their GPUs.
enum class QuotaOwnership : uint8_t { Own, MostlyOwn, Borrowed };

// Every queue's limits and use. With `guaranteed` as the part of a cell that is never lent:
//
//   used(parent)  = the sum over its children of max(0, used - kept)
//   available     = what is left of kept + min(available(parent), what is left below the ceiling)
//
// It accepts any fact: use may be over any limit, or of a flavor that the queue does not list.
class QuotaForest {
 public:
  struct Cell {
    Amount guaranteed = 0;
    Amount nominal = 0;
    Amount max = kUnlimited;
    std::array<Amount, 2> used = {};  // by tense
    CellId parent = kNone;
    QueueId queue = kNone;
    uint32_t pool = 0;  // equal for the cells of one flavor and resource

    Amount use(UsageView view) const { return used[static_cast<size_t>(view)]; }
    bool borrows() const { return parent != kNone && use(UsageView::AfterPreemption) > nominal; }
  };

  QuotaForest() = default;
  explicit QuotaForest(QueueForest forest, bool shares_fairly = false);

  // What the nodes offer in all, by resource.
  void set_capacity(std::map<std::string, double> capacity);
  double capacity(const std::string& resource) const;
  bool divides_cluster(QueueId id) const { return queue(root(id)).divides_cluster; }
  bool is_fair(QueueId id) const { return shares_fairly_ || divides_cluster(id); }

  size_t size() const { return nodes_.size(); }
  // Whether any queue, of any tree, borrows what this cell is of.
  bool is_lent(CellId id) const { return borrowers_[cells_[id].pool] > 0; }
  // kNone, or null, for a name that is not known.
  QueueId find(const std::string& name) const;
  const Flavor* flavor(const std::string& name) const;

  const Queue& queue(QueueId id) const { return spec_.queues[id]; }
  QueueId parent(QueueId id) const { return nodes_[id].parent; }
  QueueId root(QueueId id) const { return nodes_[id].root; }
  // kNone when there are no charges.
  QueueId root_of(const Charges& charges) const {
    return charges.empty() ? kNone : root(cells_[charges[0].cell].queue);
  }
  // The child of the lowest common ancestor on the side of `id`. Both are leaves of one tree.
  QueueId branch_below_common_ancestor(QueueId id, QueueId other) const;

  // The child of the root on its side; itself, if it is a root.
  QueueId top_branch(QueueId id) const;

  std::vector<CellId> cells_of(QueueId id) const;
  // Adds the cell if the queue lacks it.
  CellId cell_of(QueueId queue, const std::string& flavor, const std::string& resource);
  // A cell of GPUs counts in thousandths, so that parts add up. These convert to and from that.
  Charge charge_for(QueueId queue, const std::string& flavor, const std::string& resource,
                    Amount amount);
  Amount scale(CellId id) const { return resource_of(id) == kGpu ? kThousand : 1; }
  Amount whole(CellId id, Amount amount) const { return (amount + scale(id) - 1) / scale(id); }
  Amount scaled(CellId id, Amount amount) const;
  const Cell& cell(CellId id) const { return cells_[id]; }
  const std::string& flavor_of(CellId id) const { return pools_[cells_[id].pool].first; }
  const std::string& resource_of(CellId id) const { return pools_[cells_[id].pool].second; }

  // A sign of 1 takes quota and -1 gives it back.
  void charge(const Charges& charges, UsageView view, int sign);

  // Below zero when the cell, or one above it, is over a limit.
  Amount available(CellId id, UsageView view) const;
  Amount available(QueueId queue, const std::string& flavor, const std::string& resource) const;
  // If nobody used anything.
  Amount potential(CellId id) const;
  bool fits(const Charges& charges, UsageView view) const;
  bool fits(const Charges& charges) const {
    return fits(charges, UsageView::AfterPreemption) && fits(charges, UsageView::Current);
  }
  bool could_fit(const Charges& charges) const;
  // How far up the tree the charges must go to be within what is theirs: 0 if nothing is borrowed.
  int borrowing_height(const Charges& charges) const;
  // Whether its queue, and each above it up to `branch`, would be over its quota with this too.
  bool must_borrow(Charge charge, QueueId branch) const;
  QuotaOwnership ownership(const Charges& charges, QueueId branch) const;
  // Whether its queue, or one above it but for the root, states a quota of at least this much.
  bool is_within_nominal(Charge charge) const;
  // Accelerators, or else what takes the largest part of its tree's quota. Null if there is none.
  const Charge* main_charge(const Charges& charges) const;

  // The largest part of any resource that could be lent to the queue and is, over its weight.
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
  std::vector<int> borrowers_;  // by pool
  absl::flat_hash_map<std::string, QueueId> queues_by_name_;
  absl::flat_hash_map<std::pair<std::string, std::string>, uint32_t> pools_by_name_;
  absl::flat_hash_map<std::pair<QueueId, uint32_t>, CellId> cells_by_place_;
};

}  // namespace muster::engine
