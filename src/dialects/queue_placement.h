#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dialects/core/queue_annotations.h"
#include "model/workload.h"

namespace muster::cache {

// Where work stands in Volcano's tree of queues, or in YuniKorn's.
struct QueuePlacement {
  dialects::QueueAnnotations::System system = dialects::QueueAnnotations::System::Volcano;
  std::string queue = {};  // by its name in the forest; empty if it has none
  std::optional<Blocker> blocker = {};
  UsageLimits limits = {};
  dialects::User user = {};
  std::optional<Duration> waiting_time = {};
  bool preempts = false;
  bool has_priority = true;         // in its queue
  bool admits_before_pods = false;  // to be admitted: its controller waits for that

  bool operator==(const QueuePlacement&) const = default;
};

// A queue of a tree in which a parent's amounts contain its children's.
struct QueueShare {
  Queue queue;
  Amounts guaranteed = {};  // never lent
  Amounts deserved = {};
  Amounts max = {};
  bool is_leaf = false;
};

// Takes one tree, parents before their children.
void add_share_tree(std::vector<QueueShare> shares, QueueForest& forest);

}  // namespace muster::cache
