#pragma once

#include <source_location>

namespace muster {

[[noreturn]] void broken_invariant(const char* claim, std::source_location where);

// For what must hold whatever the input is. It stays on in release builds: a scheduler that
// restarts rebuilds its state, and one that goes on with a wrong ledger overfills nodes.
inline void check(bool holds, const char* claim,
                  std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    broken_invariant(claim, where);
  }
}

}  // namespace muster
