#include "engine/devices/constraints.h"

#include <algorithm>
#include <ranges>

#include "model/device.h"

namespace muster::engine {
namespace {

template <typename Test>
bool any_value(std::string_view list, const Test& test) {
  return std::ranges::any_of(list | std::views::split(kListSeparator), [&](const auto& value) {
    return test(std::string_view(value.begin(), value.end()));
  });
}

bool lists(std::string_view list, std::string_view wanted) {
  return any_value(list, [&](std::string_view value) { return value == wanted; });
}

}  // namespace

bool has_common_value(std::string_view own, std::span<const std::string_view> others) {
  return any_value(own, [&](std::string_view value) {
    return std::ranges::all_of(others, [&](std::string_view other) { return lists(other, value); });
  });
}

bool is_distinct(std::string_view own, std::span<const std::string_view> others) {
  return !any_value(own, [&](std::string_view value) {
    return std::ranges::any_of(others, [&](std::string_view other) { return lists(other, value); });
  });
}

}  // namespace muster::engine
