#include "model/device.h"

#include <algorithm>

namespace muster {

Amount Capacity::share_for(Amount asked) const {
  if (!sizes.empty()) {
    const auto size = std::ranges::lower_bound(sizes, asked);
    return size == sizes.end() ? kMaxAmount : *size;
  }
  Amount share = std::max(asked, least);
  if (step > 0) share += (step - (share - least) % step) % step;
  return share > most ? kMaxAmount : share;
}

}  // namespace muster
