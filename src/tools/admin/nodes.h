#pragma once

#include <string>

#include "tools/admin/object_finder.h"

namespace muster::admin {

ObjectFinder node_finder(http::Client& client, const dialects::Catalog& catalog);

// For a node that Muster has set aside. Returns what became of it, to follow its label. Throws
// http::ApiError.
std::string return_to_service(http::Client& client, const FoundObject& node);

}  // namespace muster::admin
