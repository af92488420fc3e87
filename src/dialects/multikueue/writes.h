#pragma once

#include <string>
#include <string_view>

#include "dialects/core/pod.h"
#include "dialects/object_meta.h"
#include "dialects/owner_object.h"
#include "dialects/write_context.h"

// A manager's writes for the jobs that it dispatches to worker clusters. dialects/writes.h has the
// rules that all writes follow.
namespace muster::dialects {

// A write to a job's copy, which is sent to the worker `cluster` and not to the manager's API
// server. Deletion is in the foreground, so that a copy that is gone has no pods left.
struct WorkerWrite {
  enum class Verb {
    RequestBid,  // a dry run of the creation, which changes nothing
    Create,
    Delete,  // at any version
    DeleteUnchanged,
  };

  static constexpr std::string_view kMetricLabel = "worker";

  ObjectMeta object;
  Verb verb = Verb::RequestBid;
  ApiEndpoint endpoint;
  std::string cluster = {};
  std::string json = {};  // the copy's manifest
};

// Gives a job on the manager the status of its copy, at any version.
struct MirrorStatus {
  static constexpr std::string_view kMetricLabel = "mirror_status";

  ObjectMeta object;
  ApiEndpoint endpoint;
  std::string json;
  Phase phase = Phase::Pending;  // the one that `json` states
  bool has_copy = false;
};

Requests encode(const WorkerWrite& write, const WriteContext& context);
Requests encode(const MirrorStatus& change, const WriteContext& context);

}  // namespace muster::dialects
