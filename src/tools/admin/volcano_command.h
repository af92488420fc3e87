#pragma once

#include <string_view>

#include "tools/admin/object_finder.h"
#include "tools/admin/wait_options.h"

namespace muster::admin {

// Makes a Command for a Volcano Job or Queue, and waits until `is_obeyed` holds of the target. One
// that is not obeyed is withdrawn, so that it does not strike later. Throws std::runtime_error.
void give_command(http::Client& client, const FoundObject& target, std::string_view action,
                  const WaitOptions& wait,
                  absl::FunctionRef<bool(const dialects::Object& target)> is_obeyed);

}  // namespace muster::admin
