#pragma once

#include <string_view>
#include <vector>

#include "dialects/frameworks/framework_job.h"
#include "dialects/object_meta.h"
#include "dialects/owner_object.h"
#include "dialects/write_context.h"

// Writes to the jobs of frameworks. dialects/writes.h has the rules that all writes follow.
namespace muster::dialects {

// Suspends or resumes a framework's job or a batch Job, through the fields that its kind names.
struct SetSuspended {
  static constexpr std::string_view kMetricLabel = "suspend";

  ObjectMeta object;
  bool suspended = false;
  bool released = false;  // sets the annotation by which Muster knows to resume the job later
  ApiEndpoint endpoint = {};
  // Roles that first get a scheduling gate, so that their pods can be handed to another scheduler.
  std::vector<Role> gated = {};
};

Requests encode(const SetSuspended& change, const WriteContext& context);

}  // namespace muster::dialects
