#pragma once

#include <string>

#include "engine/engine.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::controllers {

// Whose turn a workload's writes take: its queue's, or else its namespace's.
inline const std::string& tenant_of(const cache::WorkloadEntry& entry,
                                    const engine::Engine& engine) {
  const Workload* workload = engine.workload(entry.id);
  return workload && workload->queue_binding ? workload->queue_binding->queue : entry.key->ns;
}

}  // namespace muster::controllers
