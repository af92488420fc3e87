#include "engine/reservations/empty_nodes_view.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace muster::engine {

EmptyNodesView::EmptyNodesView(Ledger& ledger, absl::FunctionRef<bool(const Slot&)> stays)
    : transaction_(ledger), leaving_(ledger.node_limit()) {
  for (NodeId node = 0; node < ledger.node_limit(); ++node) {
    std::ranges::copy_if(ledger.slots_on(node), std::back_inserter(leaving_[node]), [&](SlotId id) {
      return !ledger.slot(id).permanent && !stays(ledger.slot(id));
    });
    if (!leaving_[node].empty() && ledger.exists(node)) order_.push_back(node);
  }
  std::ranges::sort(order_, {}, [&](NodeId node) {
    return std::tuple(leaving_[node].size(), -ledger.free_resources().free_accelerators(node),
                      node);
  });
  steps_ = std::ssize(order_);
}

void EmptyNodesView::clear(size_t nodes) {
  for (; cleared_ > nodes; --cleared_) {
    for (size_t left = leaving_[order_[cleared_ - 1]].size(); left > 0; --left, ++steps_)
      transaction_.undo_last();
  }
  for (; cleared_ < nodes; ++cleared_) {
    for (const SlotId slot : leaving_[order_[cleared_]]) transaction_.release(slot);
    steps_ += std::ssize(leaving_[order_[cleared_]]);
  }
}

size_t EmptyNodesView::pods_on(std::span<const ReservedSlot> slots) const {
  size_t pods = 0;
  NodeId last = kNone;
  for (const ReservedSlot& reserved : slots)
    pods +=
        std::exchange(last, reserved.node) == reserved.node ? 0 : leaving_[reserved.node].size();
  return pods;
}

}  // namespace muster::engine
