#pragma once

#include <string>

#include "admin/directory.h"

namespace muster::admin {

ObjectFinder node_finder(net::Client& client, const dialects::Catalog& catalog);

// For a node that Muster has set aside. Returns what became of it, to follow its label. Throws
// net::ApiError.
std::string return_to_service(net::Client& client, const FoundObject& node);

}  // namespace muster::admin
