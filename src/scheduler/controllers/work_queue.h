#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include <absl/container/flat_hash_map.h>

#include "model/backoff.h"
#include "model/time.h"
#include "model/timer_queue.h"

namespace muster::controllers {

// The keys of the objects that a controller must sync, like client-go's rate-limiting work queue.
//
// A key is queued at most once, however often it is added. Keys come out by due time, and then in
// key order, so a replay is exact. As in client-go, a key is not handed out while it is being
// processed, which here lasts until the outcomes of its writes have arrived.
//
//   add --> queued --pop--> synced --start_write--> writing --finish_write--> queued
//             ^                                        |
//             +------------- paused <--pause, back_off-+
template <typename Key>
class WorkQueue {
 public:
  // Queues the key for `due`, or keeps its time if that is earlier.
  void add(const Key& key, Time due) { timers_.set_no_later_than(key, due); }

  // Replaces the key's time, even by a later one. `kNever` takes the key off the queue.
  void reschedule(const Key& key, Time due) { timers_.set(key, due); }

  // Drops the key together with its backoff, its pause and its count of writes. A controller calls
  // this when the object is gone, since a backoff is otherwise kept until `reset_backoff`.
  void remove(const Key& key) {
    if (!empty()) reschedule(key, kNever);
    if (!states_.empty()) states_.erase(key);
  }

  // Takes the first key that is due. A key with writes in flight is passed over, since
  // `finish_write` queues it again, and a paused key is put off to the end of its pause.
  std::optional<Key> pop(Time now) {
    while (std::optional<Key> key = timers_.take_due(now)) {
      const auto entry = states_.find(*key);
      if (entry == states_.end()) return key;
      if (entry->second.writes_in_flight > 0) continue;
      if (now < entry->second.paused_until) {
        timers_.set(*key, entry->second.paused_until);
        continue;
      }
      erase_if_idle(entry, now);
      return key;
    }
    return std::nullopt;
  }

  Time next_deadline() const { return timers_.next_deadline(); }
  // `kNever` for a key that is not queued.
  Time due(const Key& key) const { return timers_.due(key); }
  int64_t size() const { return timers_.size(); }
  bool empty() const { return size() == 0; }

  // Holds the key back until `finish_write` has been called as often as this.
  void start_write(const Key& key) { ++states_[key].writes_in_flight; }

  // Queues the key again when the last of its writes has had its outcome.
  void finish_write(const Key& key, Time now) {
    if (const auto entry = states_.find(key); entry != states_.end()) {
      int& writes = entry->second.writes_in_flight;
      writes = std::max(0, writes - 1);
      if (writes > 0) return;
      erase_if_idle(entry, now);
    }
    add(key, now);
  }

  bool is_writing(const Key& key) const {
    const auto entry = states_.find(key);
    return entry != states_.end() && entry->second.writes_in_flight > 0;
  }

  // Queues the key for `until`. Unlike a time given to `add`, no later `add` brings that forward.
  void pause(const Key& key, Time until) {
    states_[key].paused_until = until;
    reschedule(key, until);
  }

  // Counts a failure and returns the key's delay. The writes of one sync tend to fail together, so
  // a failure during a pause does not lengthen the delay.
  Duration next_backoff(const Key& key, const ExponentialBackoff& backoff, Time now) {
    KeyState& state = states_[key];
    if (state.paused_until <= now || state.delay == Duration::zero())
      state.delay = backoff.after(state.delay);
    return state.delay;
  }

  // Counts a failure and pauses the key for its delay.
  void back_off(const Key& key, const ExponentialBackoff& backoff, Time now) {
    pause(key, now + next_backoff(key, backoff, now));
  }

  // Counts a success, like client-go's Forget. During a pause it has no effect, since another write
  // of the same sync has failed.
  void reset_backoff(const Key& key, Time now) {
    const auto entry = states_.find(key);
    if (entry == states_.end() || now < entry->second.paused_until) return;
    entry->second.delay = Duration::zero();
    erase_if_idle(entry, now);
  }

 private:
  struct KeyState {
    int writes_in_flight = 0;
    Time paused_until = Time::min();
    Duration delay = {};  // the latest backoff
  };
  using States = absl::flat_hash_map<Key, KeyState>;

  void erase_if_idle(States::iterator entry, Time now) {
    const KeyState& state = entry->second;
    if (state.writes_in_flight == 0 && state.paused_until <= now && state.delay == Duration::zero())
      states_.erase(entry);
  }

  TimerQueue<Key> timers_;
  States states_;  // only for keys that are writing, paused or backing off
};

}  // namespace muster::controllers
