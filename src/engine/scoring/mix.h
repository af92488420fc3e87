#pragma once

#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "engine/ledger/ledger.h"
#include "model/workload.h"

namespace muster::engine {

// The pods that have come so far, as a guess at those that will. A node is *worth* the part of its
// free accelerators that such a pod could use, on average; a placement costs what it takes of that.
class Mix {
 public:
  struct Need {
    Amount cpu = 0;
    Amount memory = 0;
    Amount thousandths = 0;
  };

  explicit Mix(bool is_used) : is_used_(is_used) {}

  static Need need_of(const PodShape& shape);

  void learn(const Group& group);
  // Takes in what was learnt, once that is enough to matter.
  void settle(const Ledger& ledger);
  // Goes up whenever a cost may have changed on a node that has not.
  uint64_t revision() const { return revision_; }

  // In thousandths of an accelerator. The pod must fit.
  double cost(const Ledger& ledger, const Need& need, NodeId node) const;
  bool empty() const { return kinds_.empty(); }

 private:
  struct Seen {
    ShapeRef shape;
    double pods = 0;
  };

  struct Kind {
    Need need;
    uint64_t taste = 0;  // one bit
    double weight = 0;
    // The thousandths of an accelerator that a unit of each can feed.
    double fed_by_cpu = 0;
    double fed_by_memory = 0;
  };

  // What is left on a node.
  struct State {
    uint64_t tastes = 0;  // that it suits
    Amount cpu = 0;
    Amount memory = 0;
    Amount idle = 0;
    absl::InlinedVector<int16_t, 8> scraps = {};  // of the cards in use, the smallest first

    bool operator==(const State&) const = default;
    template <typename Hash>
    friend Hash AbslHashValue(Hash hash, const State& state) {
      return Hash::combine(std::move(hash), state.tastes, state.cpu, state.memory, state.idle,
                           state.scraps);
    }
  };

  struct Present {
    uint64_t changes = UINT64_MAX;
    State state = {};
    double worth = 0;
  };

  static Kind kind_of(const Need& need, uint64_t taste, double weight);
  bool is_plain(const Ledger& ledger) const;
  uint64_t taste_of(const ShapeRef& shape);
  uint64_t tastes_of(const Ledger& ledger, NodeId node) const;
  State state_of(const Ledger& ledger, NodeId node) const;
  double worth(const State& state) const;
  void weigh_scarcity(const Ledger& ledger);

  bool is_used_;
  std::vector<Seen> seen_;
  absl::flat_hash_map<const PodShape*, size_t> places_;
  int64_t arrivals_ = 0;
  int64_t settled_at_ = 0;
  uint64_t revision_ = 0;
  std::vector<Kind> kinds_;
  std::vector<ShapeRef> tastes_;  // a shape for each way of choosing nodes
  mutable std::vector<std::pair<uint64_t, uint64_t>> node_tastes_;  // with the node's revision
  mutable std::vector<Present> present_;                            // by node
  mutable absl::flat_hash_map<State, double> worths_;
};

}  // namespace muster::engine
