#pragma once

#include <string>

#include "admin/directory.h"

namespace muster::admin {

Directory directory_of_nodes(net::Client& client, const dialects::Catalog& catalog);

// For a node that Muster has set aside. Returns what became of it, to follow its label. Throws
// net::ApiError.
std::string bring_back(net::Client& client, const Entry& node);

}  // namespace muster::admin
