#pragma once

#include <string_view>

#include "model/labels.h"

namespace muster::dialects {

// Parses a label selector as kubectl's `-l` takes it: "region=eu,tier in (a,b),!spot". Throws
// InputError.
Selector parse_selector(std::string_view text);

}  // namespace muster::dialects
