#include "model/check.h"

#include <stdexcept>

#include <fmt/format.h>

namespace muster {

void broken_invariant(const char* claim, std::source_location where) {
  throw std::logic_error(
      fmt::format("broken invariant at {}:{}: {}", where.file_name(), where.line(), claim));
}

}  // namespace muster
