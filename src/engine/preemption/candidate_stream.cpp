#include "engine/preemption/candidate_stream.h"

#include <algorithm>
#include <functional>
#include <iterator>

namespace muster::engine {

// Candidates of one rank and weight cost more the longer they have run, unless they save at
// intervals.
CandidateStream::CandidateStream(const CandidateIndex& index, std::span<const QueueId> queues,
                                 Time now)
    : now_(now) {
  for (const QueueId queue : queues) {
    const absl::btree_set<PreemptionCandidate>& all = index.in(queue);
    for (Iterator first = all.begin(); first != all.end(); first = runs_.back().end) {
      Iterator end = std::next(first);
      if (end != all.end() && end->weight == first->weight &&
          first->checkpoints.interval == Duration::zero() && first->checkpoints.stamped <= now) {
        end = all.lower_bound(
            {first->priority, first->gang, first->weight, {.interval = Duration(1)}, kNever});
      }
      runs_.push_back(run_of(first, end));
    }
  }
  std::ranges::make_heap(runs_, std::greater());
}

CandidateStream::Run CandidateStream::run_of(Iterator first, Iterator end) const {
  return {
      {first->rank(), first->cost(now_).lost_work, ~static_cast<uint64_t>(first->id)}, first, end};
}

const PreemptionCandidate* CandidateStream::next() {
  if (runs_.empty()) return nullptr;
  std::ranges::pop_heap(runs_, std::greater());
  Run& run = runs_.back();
  const PreemptionCandidate* cheapest = &*run.first;
  if (++run.first == run.end) {
    runs_.pop_back();
  } else {
    run = run_of(run.first, run.end);
    std::ranges::push_heap(runs_, std::greater());
  }
  return cheapest;
}

}  // namespace muster::engine
