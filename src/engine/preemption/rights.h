#pragma once

#include <optional>
#include <vector>

#include "engine/preemption/runners.h"
#include "engine/works.h"

namespace muster::engine {

// Whom one workload may evict. While this lives, its charges count in the future, so every answer
// is about the shares and the borrowing that there would be with it.
class Rights {
 public:
  // A victim's side of the comparison, as it was when the victim was taken.
  struct Standing {
    double share_before = 0;
    double share_after = 0;
  };

  Rights(QuotaForest& quotas, const Settings& settings, const Workload& preemptor, QueueId queue,
         const Charges& charges, bool moves);
  Rights(const Rights&) = delete;
  Rights& operator=(const Rights&) = delete;
  ~Rights();

  bool is_fair() const { return queue_ != kNone && quotas_.is_fair(queue_); }
  bool has_quota() const;
  // Whether evicting it would give back any of the quota that is still short.
  bool relieves(const Runner& runner) const;
  bool is_rival(const Runner& runner) const {
    return runner.queue != queue_ && runner.queue != kNone;
  }

  // Where its victims could be.
  std::vector<QueueId> queues_in_reach() const;
  // By the policies alone.
  bool may_consider(const Runner& runner) const;
  // Nothing if its queue has every right to what it uses.
  std::optional<Standing> standing_of(const Runner& runner);
  // Nothing if the preemptor's side has no better claim.
  std::optional<Eviction::Cause> cause(const Runner& runner, const Standing& standing) const;
  // From the top of the tree down to the queue. Work goes first where these are highest.
  std::vector<double> shares_of(QueueId queue) const;

 private:
  bool is_walled_off(const Runner& runner) const;
  bool would_fall_short(const Runner& runner) const;
  bool is_contested(CellId cell) const;
  bool borrows_contested(const Runner& runner, QueueId up_to) const;
  bool is_entitled(QueueId up_to) const;

  QuotaForest& quotas_;
  const Settings& settings_;
  const Workload& preemptor_;
  QueueId queue_;
  const Charges& charges_;
  bool moves_;  // its victims lose no quota, and start again elsewhere
  Amount accelerators_ = 0;
  std::vector<uint32_t> contested_pools_;
};

}  // namespace muster::engine
