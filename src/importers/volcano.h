#pragma once

#include "importers/import.h"

namespace muster::importers {

// Takes volcano-scheduler.conf, or the ConfigMap that holds it, and gives a configuration file.
Result import_volcano(const std::string& text, const std::string& file);

}  // namespace muster::importers
