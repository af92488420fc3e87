#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

// Which workloads wait for which. Each goes by "namespace/name", whatever its kind.
class DependencyGraph {
 public:
  // A longer cycle is not named, and its members merely wait for each other.
  static constexpr size_t kLongestCycle = 1000;

  using OutcomeLookup =
      absl::FunctionRef<std::optional<dialects::RunOutcome>(const dialects::Dependency&)>;

  // Returns the workloads that have come into a cycle by this, or out of one.
  std::vector<WorkloadId> set(const WorkloadEntry& dependant,
                              const std::vector<dialects::Dependency>& awaited);

  bool is_awaited(const std::string& key) const { return dependants_.contains(key); }
  std::vector<WorkloadId> dependants_of(const std::string& key) const;
  std::vector<WorkloadId> dependants_in(const std::string& ns) const;

  // What it still waits for. `outcome_of` gives nothing for a name that is not known.
  std::optional<Blocker> blocker_of(const WorkloadEntry& dependant, OutcomeLookup outcome_of) const;

 private:
  using Cycle = std::shared_ptr<const std::vector<std::string>>;  // of names

  struct Dependant {
    WorkloadId id = WorkloadId::None;
    std::vector<dialects::Dependency> awaited = {};
    Cycle cycle = {};
  };

  void find_cycle(const std::string& ns, const std::string& name, std::vector<WorkloadId>& changed);

  std::map<std::string, Dependant> waiting_;
  std::map<std::string, std::set<WorkloadId>> dependants_;
};

}  // namespace muster::cache
