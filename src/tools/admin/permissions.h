#pragma once

#include <string>
#include <string_view>

#include "tools/admin/finding.h"

namespace muster::admin {

struct ServiceAccount {
  std::string ns;
  std::string name;
};

// Asks the API server whether the account may do all that deploy/rbac.yaml lists. Its Role is
// checked in `lease_namespace`. Throws NotAllowed or http::ApiError.
Finding check_permissions(http::Client& client, const ServiceAccount& account,
                          const std::string& lease_namespace, bool has_webhook);

// Returns the files of deploy/, as YAML documents.
std::string_view account_manifests();

}  // namespace muster::admin
