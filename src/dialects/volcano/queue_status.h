#pragma once

#include <map>
#include <string>

#include "model/resources.h"

namespace muster::dialects::volcano {

struct VolcanoQueueStatus {
  bool is_closed = false;                  // shown as Closing while anything is allocated
  std::map<std::string, int> groups = {};  // the number of its PodGroups, by phase
  Amounts allocated = {};                  // including the queues below it
};

std::string encode_queue_status(const VolcanoQueueStatus& status);

}  // namespace muster::dialects::volcano
