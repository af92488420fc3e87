#pragma once

#include <source_location>

namespace muster {

[[noreturn]] void broken_invariant(const char* claim, std::source_location where);

// Asserts an invariant that must hold for any input. The check stays on in release builds: a
// scheduler that restarts rebuilds its state, but one that continues with a wrong ledger overfills
// nodes.
inline void check(bool holds, const char* claim,
                  std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    broken_invariant(claim, where);
  }
}

}  // namespace muster
