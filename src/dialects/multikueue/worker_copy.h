#pragma once

#include <optional>
#include <string>

#include "dialects/catalog.h"

// A job's copy on a worker: what it is made from, and what comes back.
namespace muster::dialects {

struct WorkerCopy {
  ObjectMeta metadata;
  ApiEndpoint endpoint;
  std::string original;  // by uid
  std::string sent_to;
  std::string status;  // as JSON
  Phase phase = Phase::Pending;
  bool has_started = false;

  bool ended() const { return phase == Phase::Succeeded || phase == Phase::Failed; }
};

// Nothing for an object that no Muster has sent.
std::optional<WorkerCopy> as_worker_copy(Object& object);

// The rest take work that has a passport, and return JSON.
struct DispatchTarget {
  std::string queue;
  std::string origin;
  std::string cluster = {};  // none when it only asks for bids
};
std::string copy_manifest(const OwnerObject& work, const DispatchTarget& dispatch);

// The status that the work should have on the manager; `copy` is null while it has none.
std::string mirrored_status(const OwnerObject& work, const WorkerCopy* copy, Time now);
bool same_json(std::string_view left, std::string_view right);

}  // namespace muster::dialects
