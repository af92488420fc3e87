#include "model/device.h"

#include <algorithm>

namespace muster {

Amount DeviceCapacity::share_for(Amount asked) const {
  if (!sizes.empty()) {
    const auto size = std::ranges::lower_bound(sizes, asked);
    return size == sizes.end() ? kMaxAmount : *size;
  }
  Amount share = std::max(asked, min);
  if (step > 0) share += (step - (share - min) % step) % step;
  return share > max ? kMaxAmount : share;
}

}  // namespace muster
