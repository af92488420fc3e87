#pragma once

#include <optional>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/preemption/budgets.h"
#include "engine/preemption/rights.h"
#include "engine/timeline/shield.h"

namespace muster::engine {

struct Victim {
  const Runner* runner = nullptr;
  Rights::Standing standing = {};
  Eviction::Cause cause = Eviction::Cause::Priority;
  absl::InlinedVector<std::pair<SlotId, NodeId>, 1> slots = {};
  std::vector<const Work*> increments = {};  // that go with it, and are no victims themselves
};

// The cluster as it would be without some victims. Everything is put back when it ends.
class Trial {
 public:
  Trial(Ledger& ledger, QuotaForest& quotas, const Works& works, Rights& rights,
        Disruptions& disruptions, const Shield& shield)
      : ledger_(ledger),
        quotas_(quotas),
        works_(works),
        rights_(rights),
        disruptions_(disruptions),
        shield_(shield),
        transaction_(ledger) {}
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial();

  // Counts on the leaving pods of this node to be gone. That is never undone within the trial.
  void clear_leaving(NodeId node);
  const std::vector<std::pair<PodId, NodeId>>& cleared() const { return cleared_; }

  // Whether a reservation counts on its room already.
  bool is_spoken_for(const Runner& runner) const;
  // Refuses one that the preemptor has no right to, as things now stand.
  bool take(const Runner& runner);
  // Whatever its rights: for a bound.
  void assume_gone(const Runner& runner) {
    if (!has(runner)) take(Victim{&runner});
  }
  bool has(const Runner& runner) const;
  size_t index_of(const Runner& runner) const { return taken_.at(runner.id); }
  // Returns it, for `take_again`. The last victim has its index meanwhile.
  Victim put_back(size_t index);
  void take_again(size_t index, Victim victim);
  void put_back_to(size_t count);

  const std::vector<Victim>& victims() const { return victims_; }
  // Putting the preemptor's own work back weakens its claim on that of others.
  bool is_justified() const;
  Loss loss() const;
  Time now() const { return rights_.now(); }

 private:
  std::optional<Rights::Standing> standing_of(const Runner& runner);
  void take(Victim victim);
  void swap_with_last(size_t index);
  void count(const Victim& victim, int sign);

  Ledger& ledger_;
  QuotaForest& quotas_;
  const Works& works_;
  Rights& rights_;
  Disruptions& disruptions_;
  const Shield& shield_;
  Transaction transaction_;
  std::vector<Victim> victims_;
  absl::flat_hash_map<WorkloadId, size_t> taken_;  // with their indices
  std::vector<std::pair<PodId, NodeId>> cleared_;
};

}  // namespace muster::engine
