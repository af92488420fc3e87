#include "engine/placement/share_packer.h"

#include <algorithm>

#include "engine/fit/node_fit.h"
#include "engine/ledger/transaction.h"

namespace muster::engine {

std::vector<SlotId> SharePacker::shares_on(NodeId node) {
  std::vector<SlotId> shares;
  std::ranges::copy_if(slots_[node], std::back_inserter(shares),
                       [&](SlotId id) { return is_for_shares(ledger_.slot(id).shape().devices); });
  return shares;
}

bool SharePacker::could_add(NodeId node, const PodShape& shape) {
  if (!slots_.contains(node) || !is_for_shares(shape.devices)) return false;
  AcceleratorCount all;
  all.add(shape);
  for (const SlotId id : ledger_.slots_on(node)) all.add(ledger_.slot(id).shape());
  if (all.thousandths() > kWholeCard * ledger_.node(node).accelerators()) return false;
  PodShape without_cards = shape;
  without_cards.devices = {};
  return NodeFit(ledger_, without_cards).fits(node) && !arrange(node, &shape.devices).empty();
}

void SharePacker::add(SlotId id) {
  const Slot& slot = ledger_.slot(id);
  slots_[slot.node].push_back(id);
  if (slot.allocations || !is_for_shares(slot.shape().devices)) return;
  const std::vector<SlotId> shares = shares_on(slot.node);
  std::vector<DeviceAllocations> allocations = arrange(slot.node, nullptr);
  for (size_t index = 0; index < allocations.size(); ++index)
    ledger_.set_allocations(shares[index], std::move(allocations[index]));
}

std::vector<DeviceAllocations> SharePacker::arrange(NodeId node, const DeviceRequest* more) {
  std::vector<const DeviceRequest*> requests;
  Transaction without(ledger_);
  for (const SlotId id : shares_on(node)) {
    requests.push_back(&ledger_.slot(id).shape().devices);
    without.release(id);
  }
  if (more) requests.push_back(more);
  if (requests.size() < 2 || !ledger_.node(node).devices) return {};
  return choose_together(ledger_.devices(node, {}), requests);
}

}  // namespace muster::engine
