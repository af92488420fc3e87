#include "engine/preemption/victim_window.h"

#include <algorithm>
#include <utility>

namespace muster::engine {
namespace {

// The first window has this many nodes, and some more for each of the preemptor's pods.
constexpr int64_t kFirstWindowNodes = 128;
constexpr int64_t kWindowNodesPerPod = 4;
constexpr int64_t kWindowGrowth = 4;
// Victims that give only quota may be on nodes that are of no use, or on none.
constexpr int64_t kMaxCandidatesPerWindowNode = 8;
// Larger domains are not taken whole, or the window would offer too few of them to choose from.
constexpr int64_t kMaxDomainNodes = 64;
constexpr int64_t kMaxDomainNodesPerPod = 8;

}  // namespace

VictimWindow::VictimWindow(const SchedulingContext& context, const Demand& demand,
                           std::vector<QueueId> queues, Filter accepts, Time now)
    : context_(context),
      demand_(demand),
      queues_(std::move(queues)),
      accepts_(accepts),
      now_(now),
      stream_(context.candidates, queues_, now) {
  if (!std::ranges::is_sorted(queues_)) std::ranges::sort(queues_);
}

void VictimWindow::widen() {
  if (const auto& named = demand_.nodes.named(); named && demand_.needs_only_room) {
    for (const NodeId node : *named) add_node(node);
    add_neighbours(INT64_MAX);
    is_complete_ = true;
  } else {
    size_ = std::max(kWindowGrowth * size_, kFirstWindowNodes + kWindowNodesPerPod * demand_.pods);
    take_cheapest();
    if (!is_complete_) add_neighbours(last_taken_->rank());
  }
  std::ranges::sort(leaves_);
  if (const ByPreemptionCost cheaper{now_}; !std::ranges::is_sorted(candidates_, cheaper))
    std::ranges::sort(candidates_, cheaper);
}

void VictimWindow::take_cheapest() {
  while (usable_nodes_ < size_ && taken_ < kMaxCandidatesPerWindowNode * size_) {
    const PreemptionCandidate* next = stream_.next();
    is_complete_ = !next;
    if (is_complete_) return;
    ++steps_;
    if (!by_id_.contains(next->id)) {
      if (!accepts_(*next)) continue;
      by_id_.emplace(next->id, candidates_.emplace_back(next));
    }
    ++taken_;
    last_taken_ = next;
    add_nodes_of(*next);
  }
}

void VictimWindow::add_nodes_of(const PreemptionCandidate& candidate) {
  const TopologyTree& tree = demand_.tree;
  context_.workloads.for_each_slot(*candidate.workload, [&](SlotId slot) {
    const NodeId node = context_.ledger.slot(slot).node;
    if (tree.leaf_of(node) == kNone || nodes_.contains(node)) return;
    const DomainId domain = tree.above(tree.leaf_of(node), demand_.level);
    if (demand_.domains && !std::ranges::binary_search(*demand_.domains, domain)) return;
    const DomainRange around = tree.below(domain, tree.node_level());
    if (std::ssize(around) > std::max(kMaxDomainNodes, kMaxDomainNodesPerPod * demand_.pods))
      return add_node(node);
    for (const DomainId leaf : around) add_node(tree.node_at(leaf));
  });
}

void VictimWindow::add_node(NodeId node) {
  const DomainId leaf = demand_.tree.leaf_of(node);
  if (leaf == kNone) return;
  nodes_.insert(node);
  leaves_.push_back(leaf);
  usable_nodes_ += demand_.nodes.allows(node) ? 1 : 0;
}

void VictimWindow::add_neighbours(int64_t max_rank) {
  const WorkloadStore& workloads = context_.workloads;
  for (const NodeId node : nodes_) {
    for (const SlotId slot : context_.ledger.slots_on(node)) {
      ++steps_;
      const WorkloadId id = workloads.owner_of(context_.ledger.slot(slot));
      const WorkloadInfo* workload = by_id_.contains(id) ? nullptr : workloads.find(id);
      if (!workload || !workload->candidate) continue;
      const PreemptionCandidate& candidate = *workload->candidate;
      if (candidate.rank() <= max_rank && std::ranges::binary_search(queues_, candidate.queue) &&
          accepts_(candidate))
        by_id_.emplace(id, candidates_.emplace_back(&candidate));
    }
  }
}

const PreemptionCandidate* VictimWindow::owner_of(SlotId slot) const {
  const auto found = by_id_.find(context_.workloads.owner_of(context_.ledger.slot(slot)));
  return found == by_id_.end() ? nullptr : found->second;
}

std::span<const DomainId> VictimWindow::leaves_in(DomainId domain) const {
  const DomainRange all = demand_.tree.below(domain, demand_.tree.node_level());
  return {std::ranges::lower_bound(leaves_, *all.begin()),
          std::ranges::lower_bound(leaves_, *all.begin() + all.size())};
}

}  // namespace muster::engine
