#pragma once

#include <string>
#include <vector>

#include "dialects/volcano/job.h"

namespace muster::dialects::volcano {

// The status of a JobFlow, which sums up the phases of its Jobs.
struct FlowStatus {
  struct Step {
    std::string job;
    JobPhase phase = JobPhase::Pending;
    std::string error = {};  // if set, it is shown in place of the phase

    bool is_in(JobPhase wanted) const { return error.empty() && phase == wanted; }
  };

  std::vector<Step> steps = {};
  bool is_invalid = false;  // the flow's spec cannot be read

  bool has_succeeded() const;
};

std::string encode_flow_status(const FlowStatus& status);

}  // namespace muster::dialects::volcano
