#pragma once

#include "engine/scene.h"
#include "engine/timeline/shield.h"

namespace muster::engine {

// Which reservations a workload must leave alone, if it starts now with these charges. It tries to
// do without the nodes of all of them; then of those that it neither outranks nor could be evicted
// by; and last, if it has agreed to be evicted, only of those that are about to fall due.
class Courtesy {
 public:
  enum class Stance { Polite, Outranking, Guest };

  Courtesy(const Scene& scene, const Workload& workload, const Charges& charges,
           const Outlook& outlook)
      : scene_(scene), workload_(workload), charges_(charges), outlook_(outlook) {}

  Heeded heeded(Stance stance) const;
  // Those of them whose quota it must leave alone, and not only their nodes.
  Heeded owed_quota(Heeded heeded) const;
  // Whether it goes ahead of a reservation only because its limit ends in time.
  bool backfills(const Placement& placement) const;
  bool outranks(const Reservation& reservation) const;

 private:
  bool may_be_guest_of(const Reservation& reservation) const;
  bool has_its_turn_before(const Reservation& reservation) const;
  bool must_borrow_now(const Reservation& reservation) const;
  bool could_be_reclaimed_by(const Reservation& reservation) const;
  QueueId queue_of(const Charges& charges) const;

  const Scene& scene_;
  const Workload& workload_;
  const Charges& charges_;
  const Outlook& outlook_;
};

// The first that has one of the placement's nodes, or may contend for its domains; null if there is
// none.
const Reservation* first_touched(const Heeded& heeded, const Placement& placement);

}  // namespace muster::engine
