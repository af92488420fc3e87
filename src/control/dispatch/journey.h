#pragma once

#include <optional>
#include <string>

#include "assembly/assembler.h"
#include "control/dispatch/workers.h"
#include "control/write.h"

namespace muster::control::dispatch {

// What is remembered of one job between its legs. A restart may forget all of it.
struct Logbook {
  enum class Sending { None, Unsure, Sent, Refused };

  // From the last tender.
  std::string choice = {};
  std::string excuse = {};
  bool is_moving = false;

  Sending sending = Sending::None;  // of a copy that has not been seen yet
  Time first_sent_at = {};
  Time sent_at = {};
  std::string refusal = {};

  // Writes that the caches may not show yet.
  std::string outdated_record = {};  // its version
  std::optional<dialects::Metadata> recalled = {};
  std::optional<MirrorStatus> mirrored = {};

  void note(const Action& action, const Outcome& outcome, Time now);
};

struct Leg {
  enum class Want { Nothing, Cluster, BetterCluster };

  std::optional<Action> action = {};
  Want want = Want::Nothing;
  Time wake = kNever;
};

struct Surroundings {
  const assembly::Assembler& cache;
  Workers& workers;
  const Dispatching& settings;
};

// The next write for one job, or for the copies that one has left behind.
//
//   has quota -> chosen -> copied -> started -> ended
//       ^                    |          |
//       +-- copy is gone, or its cluster is lost
//
// The Workload's `clusterName` is the one truth. A copy is made only where it points, and it is
// cleared only when that copy is gone or given up for lost. Any other copy is deleted.
Leg next_leg(const assembly::Identity& job, Logbook& logbook, const Surroundings& surroundings,
             Time now);

}  // namespace muster::control::dispatch
