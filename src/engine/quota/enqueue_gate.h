#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/quota/quota_forest.h"
#include "model/resources.h"
#include "model/workload.h"

namespace muster::engine {

// Decides whether a group whose pods are not yet known may have them created: its queue must have
// the group's stated minimum left. That minimum is then set aside until the pods exist, so that the
// same quota does not let a second group through. This is no admission. The pods are admitted like
// any others, and what is set aside here delays only other groups at this gate.
class EnqueueGate {
 public:
  struct Shortfall {
    std::string resource;
    Amount needed = 0;
    Amount left = 0;
  };

  // The first resource of which the queue has too little left, if there is one.
  std::optional<Shortfall> check(const QuotaForest& quotas, const std::string& queue,
                                 const Resources& minimum) const;
  // Replaces what was set aside for the group.
  void set_aside(WorkloadId group, const std::string& queue, const Resources& minimum);
  void release(WorkloadId group);

 private:
  struct Entry {
    std::string queue;
    Resources minimum;
  };

  Amount set_aside_in(const std::string& queue, const std::string& resource) const;
  void count(const Entry& entry, int sign);

  std::map<WorkloadId, Entry> entries_;
  std::map<std::string, Amounts> totals_;  // by queue
};

}  // namespace muster::engine
