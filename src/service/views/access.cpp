#include "service/views/access.h"

#include <fmt/format.h>

namespace muster::views {

void require_access(const std::string& ns, const MayRead& may_read) {
  if (may_read(ns)) return;
  throw HttpError(
      403, fmt::format("you may not list the pods of the namespace {}, and so may not see its work",
                       ns));
}

}  // namespace muster::views
