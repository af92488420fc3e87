#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "scheduler/cache/cache_view.h"

namespace muster::service {

// Answers one of YuniKorn's read-only REST routes, in JSON. `route` is the path after "/ws/v1/".
// Returns nothing if there is no such route or object.
std::optional<std::string> answer_yunikorn_route(std::string_view route,
                                                 const cache::CacheView& cache,
                                                 const engine::Engine& engine);

}  // namespace muster::service
