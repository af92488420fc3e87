#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include "engine/fit/eligibility.h"
#include "engine/preemption/candidate_stream.h"
#include "engine/scheduling_context.h"
#include "model/serial_hash.h"

namespace muster::engine {

// The part of a cluster in which one round of a victim search looks: the nodes around the cheapest
// candidates, and the candidates on them. A search widens it until there is a plan, so a large
// cluster costs no more than a small one if victims are easy to find.
//
// A candidate is left out until all of a lower rank are in, so that higher priorities stay safe.
class VictimWindow {
 public:
  // What the preemptor wants.
  struct Demand {
    const TopologyTree& tree;
    int level;  // the window takes whole domains of this level
    int64_t pods;
    const Eligibility& nodes;  // nodes that it forbids do not count towards the window's size
    const std::optional<std::vector<DomainId>>& domains;  // if set, no others will do; sorted
    bool needs_only_room;  // victims elsewhere than on the pods' own nodes are of no use
  };
  using Filter = absl::FunctionRef<bool(const PreemptionCandidate&)>;

  VictimWindow(const SchedulingContext& context, const Demand& demand, std::vector<QueueId> queues,
               Filter accepts, Time now);

  // The first call opens the window, and each further one makes it four times as large.
  void widen();
  // Whether it has every candidate that could be of use.
  bool is_complete() const { return is_complete_; }

  // No candidate outside the window costs less than this one.
  const PreemptionCandidate* last_taken() const { return last_taken_; }

  // The cheapest first.
  const std::vector<const PreemptionCandidate*>& candidates() const { return candidates_; }
  // The candidate that has the slot; null if the window has none.
  const PreemptionCandidate* owner_of(SlotId slot) const;
  // The window's nodes in the domain, in order.
  std::span<const DomainId> leaves_in(DomainId domain) const;
  int64_t steps() const { return steps_; }

 private:
  void take_cheapest();
  void add_nodes_of(const PreemptionCandidate& candidate);
  void add_node(NodeId node);
  void add_neighbours(int64_t max_rank);

  const SchedulingContext& context_;
  const Demand demand_;
  std::vector<QueueId> queues_;  // sorted
  Filter accepts_;
  Time now_;
  CandidateStream stream_;

  int64_t size_ = 0;  // the usable nodes that it should have
  int64_t usable_nodes_ = 0;
  int64_t taken_ = 0;  // from the stream
  const PreemptionCandidate* last_taken_ = nullptr;
  bool is_complete_ = false;
  NodeSet nodes_;
  std::vector<DomainId> leaves_;
  std::vector<const PreemptionCandidate*> candidates_;
  absl::flat_hash_map<WorkloadId, const PreemptionCandidate*, SerialHash> by_id_;
  int64_t steps_ = 0;
};

}  // namespace muster::engine
