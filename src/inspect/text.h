#pragma once

#include <string>
#include <string_view>

#include "objects/value.h"

// The views' JSON as a terminal shows it. All of these throw InputError for JSON of another shape.
namespace muster::inspect {

struct TextStyle {
  bool is_wide = false;
  bool shows_namespace = false;
  bool has_colour = false;
};

// `route` is that of a list.
std::string list_text(std::string_view route, const objects::Value& list, const TextStyle& style);
// Takes the list of nodes.
std::string topology_text(const objects::Value& list);
std::string explanation_text(const objects::Value& explanation);
std::string plan_text(const std::string& name, const objects::Value& plan);

}  // namespace muster::inspect
