#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "dialects/core/pod.h"
#include "dialects/multikueue/bid.h"
#include "dialects/writes.h"
#include "model/copy_on_write.h"
#include "model/time.h"
#include "model/workload.h"

namespace muster::controllers {

// A write as a controller issues it. The fields beside `action` are not sent: they come back
// with the outcome, and tell the controller what the write was for.
struct Write {
  dialects::AnyWrite action;
  WorkloadId workload = WorkloadId::None;
  PodId pod = PodId::None;
  uint64_t ticket = 0;
};

// What became of a write.
struct Outcome {
  enum class Kind {
    Done,
    Outdated,   // the object has changed or is gone, perhaps by this very write, sent twice
    Throttled,  // not done; try again later
    Refused,    // not done
    Unknown,    // the write may have been done, or may yet be
  };

  // Why a write was refused. Controllers branch on this, and never on `message`.
  enum class Cause {
    Other,
    WebhookUnreachable,
    InvalidObject,  // it fails the validation of its kind, so a retry would fail too
  };

  Kind kind = Kind::Done;
  std::string message = {};
  Duration retry_after = {};
  Cause cause = Cause::Other;
  CopyOnWrite<dialects::Bid> bid = {};  // for a request for a bid, which is always Done
  CopyOnWrite<dialects::PodTemplate> admitted = {};  // for a dry run of a pod
};

// A write that moves a waiting pod to a new resourceVersion, so that no bind that was sent for the
// present version can succeed any more.
dialects::SetWaiting fence(const dialects::Pod& pod, std::string_view cause);

}  // namespace muster::controllers
