#pragma once

#include <optional>
#include <string>

#include "dialects/catalog.h"

// A job's copy on a worker cluster: the manifest that is sent, and the status that comes back.
namespace muster::dialects {

struct WorkerCopy {
  ObjectMeta metadata;
  ApiEndpoint endpoint;
  std::string original;  // the uid of the job on the manager
  std::string sent_to;
  std::string status;  // as JSON
  Phase phase = Phase::Pending;
  bool has_started = false;

  bool ended() const { return phase == Phase::Succeeded || phase == Phase::Failed; }
};

// Returns nothing unless a Muster manager created the object.
std::optional<WorkerCopy> as_worker_copy(Object& object);

// Where a copy goes. The functions below take an owner with a DispatchSource, and return JSON.
struct DispatchTarget {
  std::string queue;
  std::string origin;
  std::string cluster = {};  // empty in a request for a bid
};
std::string copy_manifest(const OwnerObject& work, const DispatchTarget& dispatch);

// The status that the job should have on the manager. `copy` is null while no worker has the job.
std::string mirrored_status(const OwnerObject& work, const WorkerCopy* copy, Time now);
bool same_json(std::string_view left, std::string_view right);

}  // namespace muster::dialects
