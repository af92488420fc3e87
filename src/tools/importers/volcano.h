#pragma once

#include "tools/importers/import.h"

namespace muster::importers {

// Takes volcano-scheduler.conf, or the ConfigMap that holds it, and gives a configuration file.
ImportResult import_volcano(const std::string& text, const std::string& file,
                            bool may_be_wrapped = true);

}  // namespace muster::importers
