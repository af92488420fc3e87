#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "model/settings.h"
#include "scheduler/controllers/controller.h"

namespace muster::loop {

struct EnabledController {
  controllers::Controller* controller = nullptr;
  // False for a controller whose writes start and stop nothing. They give way to those that do.
  bool is_urgent = true;
  // False for one that is not urgent, but whose answers some work needs before it may evict.
  bool waits_for_bursts = true;
  // Whether its writes are sent even for objects outside the managed scope.
  bool ignores_scope = false;
};

// Which writes the sender has room for.
enum class WriteRoom { OnlyUrgent, Any };

// A write in flight, and the controller that must be told its outcome.
struct PendingWrite {
  controllers::Write write;
  controllers::Controller* sender = nullptr;
};

// Whether an outcome means that the API server is overloaded, so that all writes should wait.
bool asks_for_pause(const controllers::Write& write, const controllers::Outcome& outcome);

// Chooses which controller writes next. The API server is the bottleneck, so the most urgent
// controller goes first, and a 429 pauses them all. Writes that are not urgent wait for a burst of
// urgent ones to end, and are paced while other controllers need the server to start admitted work.
class WriteSelector {
 public:
  // The controllers are in order of urgency, and the urgent ones all come first.
  WriteSelector(std::vector<EnabledController> controllers, const ManagedScope& scope)
      : controllers_(std::move(controllers)), scope_(scope) {}

  std::span<const EnabledController> controllers() const { return controllers_; }

  // Lets only this controller write, until it is called again with null.
  void restrict_to(const controllers::Controller* only) { only_ = only; }

  void set_starting_work(bool is_starting) { is_work_starting_ = is_starting; }

  std::optional<PendingWrite> next_write(Time now, WriteRoom room = WriteRoom::Any);
  // Passes the outcome on to the write's controller.
  void on_outcome(const PendingWrite& pending, const controllers::Outcome& outcome, Time now);

  // When `next_write` should be called again.
  Time next_deadline(WriteRoom room = WriteRoom::Any) const;
  Time paused_until() const { return paused_until_; }

 private:
  std::optional<controllers::Write> next_write_in_scope(const EnabledController& entry,
                                                        Time now) const;
  Time held_until(const EnabledController& entry, WriteRoom room) const;

  std::vector<EnabledController> controllers_;
  const ManagedScope& scope_;
  const controllers::Controller* only_ = nullptr;
  // Each urgent write moves this time on, so it runs ahead of the clock during a burst.
  Time busy_until_ = {};
  Time drained_at_ = {};  // when there was last nothing left to write
  Time last_other_write_ = {};
  bool is_work_starting_ = false;
  Time paused_until_ = controllers::kAtOnce;
};

}  // namespace muster::loop
