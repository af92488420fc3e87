#pragma once

#include <string>

#include "dialects/catalog.h"
#include "scheduler/controllers/write.h"

// Prints one line for each event of a trial, for debugging a seed that fails.
namespace muster::faults {

std::string describe(const controllers::Write& write);
std::string describe(const controllers::Outcome& outcome);
std::string describe(const dialects::Object& object);

}  // namespace muster::faults
