#pragma once

#include <vector>

#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

// The progress of a framework job whose roles run one after another, as the Jobs of a JobSet may.
class RoleSteps {
 public:
  // `pods` has each role's live and succeeded pods. Records in `gang_state` which roles have
  // finished.
  RoleSteps(GangState& gang_state, const std::vector<PodRecords>& pods);

  // Whether the role has not finished, but the roles that it depends on have.
  bool is_due(size_t role) const { return states_[role] == State::Due; }
  bool is_later(size_t role) const { return states_[role] == State::Later; }
  // Whether a role that depends on others has become due.
  bool is_under_way() const { return is_under_way_; }
  // Whether the admission was for an earlier step: it gives quota to none of the roles that are
  // due.
  bool has_outrun(const Admission& admission) const;

 private:
  enum class State { Later, Due, Finished };

  const std::vector<dialects::Role>& roles_;
  std::vector<State> states_;
  bool has_steps_ = false;
  bool is_under_way_ = false;
};

}  // namespace muster::cache
