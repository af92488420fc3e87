#pragma once

#include <string>

#include "service/views/view_query.h"

namespace muster::views {

// Throws an HttpError with the status 403 unless the caller may read the namespace.
void require_access(const std::string& ns, const MayRead& may_read);

}  // namespace muster::views
