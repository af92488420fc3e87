#pragma once

#include "tools/importers/import.h"

namespace muster::importers {

// Converts volcano-scheduler.conf, or the ConfigMap that holds it, to a configuration file.
ImportResult import_volcano(const std::string& text, const std::string& file,
                            bool may_be_wrapped = true);

}  // namespace muster::importers
