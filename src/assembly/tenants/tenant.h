#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dialects/tenancy.h"
#include "model/workload.h"

namespace muster::assembly {

// Where work stands in Volcano's tree of queues, or in YuniKorn's.
struct Tenant {
  dialects::Tenancy::System system = dialects::Tenancy::System::Volcano;
  std::string queue = {};  // by its name in the forest; empty if it has none
  std::optional<Blocker> blocker = {};
  Tabs tabs = {};
  dialects::User user = {};
  std::optional<Duration> waiting_time = {};
  bool preempts = false;
  bool has_priority = true;    // in its queue
  bool needs_no_pods = false;  // to be admitted: its controller waits for that

  bool operator==(const Tenant&) const = default;
};

// A queue of a tree in which a parent's amounts contain its children's.
struct Share {
  Queue queue;
  Amounts guaranteed = {};  // never lent
  Amounts deserved = {};
  Amounts ceilings = {};
  bool is_leaf = false;
};

// Takes one tree, parents before their children.
void plant_shares(std::vector<Share> shares, QueueForest& forest);

}  // namespace muster::assembly
