#pragma once

#include <vector>

#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

// Where a framework stands whose roles follow each other, as the Jobs of a JobSet may.
class RoleSteps {
 public:
  // `pods` has those of each role that are alive or have succeeded. The casting remembers which
  // roles have finished.
  RoleSteps(GangState& gang_state, const std::vector<PodRecords>& pods);

  // Whether the roles that it follows have finished, and it has not.
  bool is_due(size_t role) const { return states_[role] == State::Due; }
  bool is_later(size_t role) const { return states_[role] == State::Later; }
  // Whether a role that another follows has finished.
  bool is_under_way() const { return is_under_way_; }
  // Whether it gives quota to none of the roles that are due.
  bool has_outrun(const Admission& admission) const;

 private:
  enum class State { Later, Due, Finished };

  const std::vector<dialects::Role>& roles_;
  std::vector<State> states_;
  bool has_steps_ = false;
  bool is_under_way_ = false;
};

}  // namespace muster::cache
