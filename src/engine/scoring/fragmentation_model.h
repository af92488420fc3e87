#pragma once

#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "engine/ledger/ledger.h"
#include "model/workload.h"

namespace muster::engine {

// Predicts future pods from those seen so far, to measure fragmentation. A node's *usable*
// accelerators are the part of its free ones that such a pod could use, on average. A placement
// costs the amount by which it lowers that.
class FragmentationModel {
 public:
  struct PodSize {
    Amount cpu = 0;
    Amount memory = 0;
    Amount thousandths = 0;
  };

  explicit FragmentationModel(bool is_used) : is_used_(is_used) {}

  static PodSize size_of(const PodShape& shape);

  // Adds the pods of a newly arrived workload to the sample.
  void record(const Group& group);
  // Rebuilds the model, if enough pods have been recorded since the last time.
  void recompute(const Ledger& ledger);
  // Increases whenever a cost may have changed on a node that has not changed itself.
  uint64_t revision() const { return revision_; }

  // The cost of putting the pod on the node, in thousandths of an accelerator. The pod must fit.
  double cost(const Ledger& ledger, const PodSize& size, NodeId node) const;
  bool empty() const { return classes_.empty(); }

 private:
  struct Seen {
    ShapeRef shape;
    double pods = 0;
  };

  struct PodClass {
    PodSize size;
    uint64_t selector_class = 0;  // a single bit
    double weight = 0;
    // The thousandths of an accelerator that one unit of CPU, or of memory, can keep busy.
    double fed_by_cpu = 0;
    double fed_by_memory = 0;
  };

  // A node's free resources.
  struct State {
    uint64_t selector_classes = 0;  // the bits of the classes that the node suits
    Amount cpu = 0;
    Amount memory = 0;
    Amount idle = 0;
    // The free thousandths of each partly used card, ascending.
    absl::InlinedVector<int16_t, 8> partial_gpus = {};

    bool operator==(const State&) const = default;
    template <typename Hash>
    friend Hash AbslHashValue(Hash hash, const State& state) {
      return Hash::combine(std::move(hash), state.selector_classes, state.cpu, state.memory,
                           state.idle, state.partial_gpus);
    }
  };

  struct CachedNode {
    uint64_t changes = UINT64_MAX;
    State state = {};
    double usable = 0;
  };

  static PodClass class_of(const PodSize& size, uint64_t selector_class, double weight);
  bool only_counts_matter(const Ledger& ledger) const;
  uint64_t selector_class_of(const ShapeRef& shape);
  uint64_t selector_classes_of(const Ledger& ledger, NodeId node) const;
  State state_of(const Ledger& ledger, NodeId node) const;
  double usable_accelerators(const State& state) const;
  void weigh_scarcity(const Ledger& ledger);

  bool is_used_;
  std::vector<Seen> seen_;
  absl::flat_hash_map<const PodShape*, size_t> seen_index_;
  int64_t arrivals_ = 0;
  int64_t recomputed_at_ = 0;
  uint64_t revision_ = 0;
  std::vector<PodClass> classes_;
  // One shape for each distinct pair of node rules and accelerator.
  std::vector<ShapeRef> selector_classes_;
  // By node: its classes, and its revision when they were computed.
  mutable std::vector<std::pair<uint64_t, uint64_t>> node_selector_classes_;
  mutable std::vector<CachedNode> nodes_;  // by node
  mutable absl::flat_hash_map<State, double> usable_by_state_;
};

}  // namespace muster::engine
