#pragma once

#include <string>

#include "dialects/catalog.h"
#include "scheduler/controllers/write.h"

// One line for each thing that happens, by which to follow a seed that fails.
namespace muster::faults {

std::string describe(const controllers::Write& write);
std::string describe(const controllers::Outcome& outcome);
std::string describe(const dialects::Object& object);

}  // namespace muster::faults
