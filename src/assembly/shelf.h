#pragma once

#include <map>
#include <string>

#include "dialects/volcano/objects.h"

namespace muster::assembly {

// Objects that only controllers read, by "namespace/name".
struct Shelf {
  std::map<std::string, dialects::volcano::Command> commands;
  std::map<std::string, dialects::volcano::JobTemplate> templates;
  std::map<std::string, dialects::volcano::JobFlow> flows;
};

}  // namespace muster::assembly
