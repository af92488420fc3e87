#pragma once

#include <string>
#include <string_view>

#include "clients/http/client.h"
#include "tools/admin/wait_options.h"

namespace muster::admin {

// What `resume` takes besides the names of `kPausable`: the workloads that crashed Muster.
inline constexpr std::string_view kSetAside = "set-aside";

// That of Muster's Lease, or else the usual one.
std::string find_own_namespace(http::Client& client);

// Returns the outcome, for people. Throws std::runtime_error.
std::string set_pause(http::Client& client, const std::string& ns, std::string_view what,
                      bool pauses, const WaitOptions& wait);

}  // namespace muster::admin
