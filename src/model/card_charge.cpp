#include "model/card_charge.h"

#include <algorithm>

namespace muster {

void CardSizes::add(const CardSizes& other) {
  if (other.largest == 0) return;
  smallest = largest == 0 ? other.smallest : std::min(smallest, other.smallest);
  largest = std::max(largest, other.largest);
}

Amount CardCharge::amount(const CardSizes& sizes) const {
  if (memory == 0) {
    const double part = static_cast<double>(sizes.largest) * static_cast<double>(millionths) / 1e6;
    return cards * std::max<Amount>(1, static_cast<Amount>(part));
  }
  if (memory >= sizes.smallest) return cards * whole;
  return cards * ((whole * memory + sizes.smallest - 1) / sizes.smallest);
}

}  // namespace muster
