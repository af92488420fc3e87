#pragma once

#include <string_view>

#include "tools/admin/object_finder.h"
#include "tools/admin/wait_options.h"

namespace muster::admin {

// Creates a Command for a Volcano Job or Queue, and waits until `is_obeyed` holds for the target. A
// Command that is not obeyed in time is deleted, so that it cannot take effect later. Throws
// std::runtime_error.
void give_command(http::Client& client, const FoundObject& target, std::string_view action,
                  const WaitOptions& wait,
                  absl::FunctionRef<bool(const dialects::Object& target)> is_obeyed);

}  // namespace muster::admin
