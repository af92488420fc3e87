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

// Which workloads wait for which, and the cycles among them. A workload is named "namespace/name",
// whatever its kind.
class DependencyGraph {
 public:
  // A longer cycle is not reported. Its members just wait for each other.
  static constexpr size_t kLongestCycle = 1000;

  using OutcomeLookup =
      absl::FunctionRef<std::optional<dialects::RunOutcome>(const dialects::Dependency&)>;

  // Replaces what `dependant` waits for. Returns the workloads that thereby enter or leave a cycle.
  std::vector<WorkloadId> set(const WorkloadEntry& dependant,
                              const std::vector<dialects::Dependency>& awaited);

  bool is_awaited(const std::string& key) const { return dependants_.contains(key); }
  std::vector<WorkloadId> dependants_of(const std::string& key) const;
  std::vector<WorkloadId> dependants_in(const std::string& ns) const;

  // The worst unmet dependency, or nothing if the workload may start. `outcome_of` returns nothing
  // for an unknown name.
  std::optional<Blocker> blocker_of(const WorkloadEntry& dependant, OutcomeLookup outcome_of) const;

 private:
  using Cycle = std::shared_ptr<const std::vector<std::string>>;  // its members' names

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
