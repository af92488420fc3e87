#pragma once

#include <span>
#include <string>

#include "service/views/view_query.h"

// Keeps a caller from learning the names of workloads in namespaces that it may not read.
namespace muster::views {

// Throws an HttpError with the status 403 unless the caller may read the namespace.
void require_access(const std::string& ns, const MayRead& may_read);

// Replaces the names in `text` that the caller may not see. `workloads` are those that the text
// mentions, as "namespace/name".
std::string redact_names(std::string text, std::span<const std::string> workloads,
                         const MayRead& may_read);

}  // namespace muster::views
