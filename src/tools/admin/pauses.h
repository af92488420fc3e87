#pragma once

#include <string>
#include <string_view>

#include "clients/http/client.h"
#include "tools/admin/wait_options.h"

namespace muster::admin {

// The name that `resume` accepts, besides those of `kPausable`, for the workloads that crashed
// Muster.
inline constexpr std::string_view kSetAside = "set-aside";

// Returns the namespace of Muster's Lease, or the default one if there is no Lease.
std::string find_own_namespace(http::Client& client);

// Pauses or resumes `what`, and returns the result as text. Throws std::runtime_error.
std::string set_pause(http::Client& client, const std::string& ns, std::string_view what,
                      bool pauses, const WaitOptions& wait);

}  // namespace muster::admin
