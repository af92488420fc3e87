#pragma once

#include "admin/finding.h"

namespace muster::admin {

// Looks for the live leases, the webhooks and the deployments of Kueue, Volcano and YuniKorn.
// Throws NotAllowed if it finds none but could not look everywhere, or net::ApiError.
Finding check_rivals(net::Client& client);

}  // namespace muster::admin
