#pragma once

#include <string>
#include <string_view>

#include "formats/value.h"

// Renders the JSON of the views API for a terminal. All of these functions throw InputError for
// JSON of another shape.
namespace muster::cli {

struct TextStyle {
  bool is_wide = false;
  bool shows_namespace = false;
  bool has_colour = false;
};

// A table of the list that `route` names, such as "workloads".
std::string list_text(std::string_view route, const formats::Value& list, const TextStyle& style);
// A map of the racks, drawn from the list of nodes.
std::string topology_text(const formats::Value& list);
std::string explanation_text(const formats::Value& explanation);
std::string plan_text(const std::string& name, const formats::Value& plan);

}  // namespace muster::cli
