#include "scheduler/cache/gangs/role_steps.h"

#include <algorithm>

namespace muster::cache {

using dialects::Role;

// Succeeded pods may be garbage-collected, but a dependent role that has pods proves that they
// succeeded.
RoleSteps::RoleSteps(GangState& gang_state, const std::vector<PodRecords>& pods)
    : roles_(gang_state.framework->roles),
      states_(roles_.size(), State::Due),
      has_steps_(
          std::ranges::any_of(roles_, [](const Role& role) { return !role.depends_on.empty(); })) {
  if (!has_steps_) return;
  std::vector<bool> has_follower_with_pods(roles_.size());
  for (size_t index = 0; index < roles_.size(); ++index) {
    for (const size_t earlier : roles_[index].depends_on)
      has_follower_with_pods[earlier] = has_follower_with_pods[earlier] || !pods[index].empty();
  }
  const auto has_finished = [&](size_t index) { return states_[index] == State::Finished; };
  for (size_t index = 0; index < roles_.size(); ++index) {
    const Role& role = roles_[index];
    RoleState& role_state = gang_state.roles[role.name];
    const bool is_due = std::ranges::all_of(role.depends_on, has_finished);
    const bool has_live_pods =
        std::ranges::any_of(pods[index], [](const PodRecord* one) { return one->pod.live(); });
    const int64_t succeeded = std::max(std::ssize(pods[index]), role_state.run.done.size());
    role_state.has_finished =
        is_due && !has_live_pods &&
        (role_state.has_finished || has_follower_with_pods[index] || succeeded >= role.completions);
    if (!is_due || role_state.has_finished) {
      states_[index] = is_due ? State::Finished : State::Later;
      role_state.run = {};
    }
    is_under_way_ |= is_due && !role.depends_on.empty();
  }
}

bool RoleSteps::has_outrun(const Admission& admission) const {
  bool needs_quota = false;
  for (size_t index = 0; has_steps_ && index < roles_.size(); ++index) {
    if (!is_due(index) || roles_[index].minimum == 0) continue;
    const PodSetAssignment* pod_set_assignment = admission.find(roles_[index].name);
    if (pod_set_assignment && pod_set_assignment->pods > 0) return false;
    needs_quota = true;
  }
  return needs_quota;
}

}  // namespace muster::cache
