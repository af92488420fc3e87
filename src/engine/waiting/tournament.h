#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include "engine/quota/quota_forest.h"
#include "engine/waiting/wait_queue.h"

namespace muster::engine {

struct Contender;

// To the next turn. The lesser goes first.
struct Claim {
  // How its work stands in one queue on the way down to its own.
  struct Level {
    Tenure tenure = Tenure::Own;
    int64_t rank = 0;  // the opposite of a priority
    double share = 0;

    auto operator<=>(const Level&) const = default;
  };

  absl::InlinedVector<Level, 4> levels = {};  // from the top down
  double past_usage = 0;
  Ticket ticket = {};
  Charges charges = {};
  bool is_queued = false;
  Contender* contender = nullptr;

  bool operator>(const Claim& other) const;
};

// A lane of waiting work, or a branch whose claim is that of the best below it. A claim only grows
// weaker as a round goes on, so it is enough to look again at the one on top.
struct Contender {
  using Weigh = absl::FunctionRef<std::optional<Claim>(Contender&)>;

  // For when it may have a claim where it had none.
  void contend();
  // Has the claims directly below it weighed again; or those at any depth.
  void reopen();
  void reopen_all();
  // Of those directly below it. Null if none has any.
  const Claim* best(Weigh weigh);

  QueueId queue = kNone;
  std::string account = {};  // or a tab
  Contender* above = nullptr;
  bool is_lane = false;
  bool contending = false;
  int below = 0;
  std::vector<Claim> claims = {};          // a heap
  std::vector<Contender*> unclaimed = {};  // contending, and not in the heap
};

}  // namespace muster::engine
