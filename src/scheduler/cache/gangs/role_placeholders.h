#pragma once

#include "model/shape_pool.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

// What a role's missing pods will be: its mould, corrected by the pods that have come, with what
// its operator adds for each exclusive group.
class RolePlaceholders {
 public:
  struct Samples {
    const PodRecord* of_role = nullptr;
    const PodRecord* of_gang = nullptr;
  };

  RolePlaceholders(GangState& gang_state, const dialects::Role& role, Samples samples,
                   ShapePool& shapes);

  // Quickest in order of position.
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
