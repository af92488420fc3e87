#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/fit/eligibility.h"
#include "engine/fit/node_fit.h"
#include "engine/scoring/scorer.h"
#include "engine/topology/topology_tree.h"

namespace muster::engine {

// A SliceRequest, resolved to a level of the tree.
struct SliceRule {
  int level = 0;
  int32_t size = 1;
  bool is_exclusive = false;  // a domain of the level holds at most one slice
  auto operator<=>(const SliceRule&) const = default;
};

// The order in which to use nodes that the pods prefer equally. The lowest rank goes first.
struct NodeRanks {
  static constexpr int32_t kCount = 4;

  absl::FunctionRef<int32_t(NodeId)> of;  // below `kCount`
  std::span<const NodeId> first = {};     // all nodes of rank 0 that have room
};

// How many pods of one shape fit in each domain of a tree. A refresh revisits only the branches
// whose nodes changed, so its cost is proportional to the change and not to the cluster.
class DomainCapacity {
 public:
  struct Spec {
    ShapeRef shape;
    const TopologyTree* tree = nullptr;
    bool labelled_only = false;
    std::vector<SliceRule> slices = {};  // counts at these levels are rounded down to whole slices
    auto operator<=>(const Spec&) const = default;
  };

  // Adjustments for a single attempt, by node. Any of the lists may be empty.
  struct Overlay {
    std::vector<int32_t> limits = {};
    std::vector<int32_t> penalties = {};
    const NodeRanks* ranks = nullptr;
    // Called again for each exclusive domain that changes, since other pod sets of the attempt may
    // take it.
    std::function<bool(NodeId)> has_exclusive_conflict = {};
  };

  struct Cell {
    int32_t pods = 0;
    int32_t max_on_node = 0;      // the most pods that fit on one node
    int32_t penalty = INT32_MAX;  // the lowest among the nodes that have room
    int32_t score = 0;

    void add(const Cell& child);
  };

  DomainCapacity(const Ledger& ledger, const Scorer& scorer, const FragmentationModel& model,
                 Spec spec, std::shared_ptr<Eligibility> eligibility, Overlay overlay);

  // The tree must be up to date.
  void refresh();

  const Cell& operator[](DomainId domain) const { return cells_[domain]; }
  const TopologyTree& tree() const { return *spec_.tree; }
  const Spec& spec() const { return spec_; }
  // The size of a slice at this level, or 1.
  int32_t slice_size(int level) const;
  bool is_exclusive(int level) const { return exclusive_ && exclusive_->level == level; }

  // Orders two domains of one level by their scores, then by their parents', then by name.
  bool scores_better(DomainId left, DomainId right) const {
    for (DomainId a = left, b = right; a != b; a = tree().parent(a), b = tree().parent(b)) {
      if (cells_[a].score != cells_[b].score) return cells_[a].score < cells_[b].score;
    }
    return left < right;
  }

 private:
  void count_all();
  void recount(DomainId domain);
  Cell count_node(DomainId leaf) const;
  void complete(DomainId domain);
  int32_t within_one_slice(DomainId domain, int32_t pods) const;

  const Ledger& ledger_;
  const Scorer& scorer_;
  const FragmentationModel& model_;
  Spec spec_;
  NodeFit fit_;
  FragmentationModel::PodSize pod_size_;
  std::shared_ptr<Eligibility> eligibility_;
  Overlay overlay_;
  int32_t node_slice_size_;
  std::optional<SliceRule> exclusive_;
  std::vector<Cell> cells_;
  uint64_t stamp_ = 0;
};

}  // namespace muster::engine
