#pragma once

#include <string>
#include <string_view>

#include "formats/value.h"

// The views' JSON as a terminal shows it. All of these throw InputError for JSON of another shape.
namespace muster::views {

struct TextStyle {
  bool is_wide = false;
  bool shows_namespace = false;
  bool has_colour = false;
};

// `route` is that of a list.
std::string list_text(std::string_view route, const formats::Value& list, const TextStyle& style);
// Takes the list of nodes.
std::string topology_text(const formats::Value& list);
std::string explanation_text(const formats::Value& explanation);
std::string plan_text(const std::string& name, const formats::Value& plan);

}  // namespace muster::views
