#include "tools/admin/wait_options.h"

#include <stdexcept>

#include <fmt/format.h>

namespace muster::admin {

void WaitOptions::wait_for(std::string_view what, absl::FunctionRef<bool()> is_done) const {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (!is_done()) {
    if (std::chrono::steady_clock::now() >= deadline) {
      throw std::runtime_error(fmt::format("waited {} for {}; `muster doctor` may say why",
                                           format_duration(timeout), what));
    }
    if (is_interrupted(std::chrono::milliseconds(100)))
      throw std::runtime_error(fmt::format("interrupted while waiting for {}", what));
  }
}

}  // namespace muster::admin
