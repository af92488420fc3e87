#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "engine/preemption/candidate_index.h"

namespace muster::engine {

// The candidates of some queues in the order of `ByPreemptionCost`, sorted only as far as they are
// read. The index must not change meanwhile.
class CandidateStream {
 public:
  CandidateStream(const CandidateIndex& index, std::span<const QueueId> queues, Time now);

  // Null after the last.
  const PreemptionCandidate* next();

 private:
  using Iterator = absl::btree_set<PreemptionCandidate>::const_iterator;

  // Candidates that the index has in order of cost already.
  struct Run {
    std::tuple<int64_t, double, uint64_t> key;  // of the first
    Iterator first;
    Iterator end;

    bool operator>(const Run& other) const { return key > other.key; }
  };

  Run run_of(Iterator first, Iterator end) const;

  Time now_;
  std::vector<Run> runs_;  // a heap
};

}  // namespace muster::engine
