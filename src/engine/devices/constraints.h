#pragma once

#include <span>
#include <string_view>

#include <absl/container/inlined_vector.h>

// Compares one attribute of several devices, as the constraints of a claim do. A single value
// counts as a list of one.
namespace muster::engine {

using AttributeValues = absl::InlinedVector<std::string_view, 8>;

// Whether some value of `own` appears in every one of `others`.
bool has_common_value(std::string_view own, std::span<const std::string_view> others);
// Whether no value of `own` appears in any of `others`.
bool is_distinct(std::string_view own, std::span<const std::string_view> others);

}  // namespace muster::engine
