#pragma once

#include "model/shape_pool.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

// Predicts the profiles of a role's missing pods. It starts from the role's template pod, corrects
// that by the pods that exist, and adds what the operator adds for each exclusive group.
class RolePlaceholders {
 public:
  struct Samples {
    const PodRecord* of_role = nullptr;
    const PodRecord* of_gang = nullptr;
  };

  RolePlaceholders(GangState& gang_state, const dialects::Role& role, Samples samples,
                   ShapePool& shapes);

  // The profile of the placeholder at `position`. Fastest when called in order of position.
  const ProfileRef& at(int position);

 private:
  PodProfile profile_at(int position) const;

  const dialects::FrameworkJob& framework_;
  const dialects::Role& role_;
  ShapePool& shapes_;
  std::vector<ProfileRef>& kept_;
  PodProfile usual_;
  Labels sibling_;
  int last_group_ = -1;
};

}  // namespace muster::cache
