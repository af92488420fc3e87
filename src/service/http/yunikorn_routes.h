#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "scheduler/cache/cache.h"

namespace muster::service {

// Answers one of YuniKorn's read-only routes in JSON. `route` is what follows "/ws/v1/". Nothing if
// there is no such route, or no such object.
std::optional<std::string> answer_yunikorn_route(std::string_view route, const cache::Cache& cache,
                                                 const engine::Engine& engine);

}  // namespace muster::service
