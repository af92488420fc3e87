#include "model/card_charge.h"

#include <algorithm>

namespace muster {

void CardSizes::add(const CardSizes& other) {
  partitions.insert(other.partitions.begin(), other.partitions.end());
  if (other.largest == 0) return;
  smallest = largest == 0 ? other.smallest : std::min(smallest, other.smallest);
  largest = std::max(largest, other.largest);
}

// Fractions round down, so that shares which fill a card cost no more than the whole card.
Amount CardCharge::amount(const CardSizes& sizes) const {
  if (basis == Basis::Partition) {
    const auto size = sizes.partitions.lower_bound(memory);
    return size == sizes.partitions.end() ? 0 : cards * (*size - memory);
  }
  auto one = static_cast<double>(each);
  if (basis == Basis::Part) one = one * static_cast<double>(sizes.largest) / 1e6;
  if (basis == Basis::Memory && memory < sizes.smallest)
    one = one * static_cast<double>(memory) / static_cast<double>(sizes.smallest);
  return cards * std::max<Amount>(1, static_cast<Amount>(one));
}

}  // namespace muster
