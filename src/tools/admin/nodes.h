#pragma once

#include <string>

#include "tools/admin/object_finder.h"

namespace muster::admin {

ObjectFinder node_finder(http::Client& client, const dialects::Catalog& catalog);

// Ends Muster's setting aside of a node. Returns the result as text, to be printed after the node's
// label. Throws http::ApiError.
std::string return_to_service(http::Client& client, const FoundObject& node);

}  // namespace muster::admin
