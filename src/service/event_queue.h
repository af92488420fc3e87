#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <variant>
#include <vector>

#include "dialects/catalog.h"

namespace muster::service {

struct ObjectChanged {
  dialects::Object object;
};

struct ObjectDeleted {
  dialects::Object object;
};

// Says whether the events so far give the full, current set of objects of a kind.
struct SyncState {
  const dialects::Kind* kind;
  bool is_synced;
  bool is_served = false;  // the kind is installed, and Muster may read it
};

// This replica has won the lease. The event goes through the queue so that it arrives after the
// SyncStates that say which watches must catch up first.
struct Elected {};

using WatchEvent = std::variant<ObjectChanged, ObjectDeleted, SyncState, Elected>;

// Carries watch events from the watches' thread to the scheduler's. A full queue blocks the
// watches, which bounds the memory that decoded objects take.
class EventQueue {
 public:
  static constexpr size_t kCapacity = 256;

  // `notify` runs on the sender's thread when the queue stops being empty.
  explicit EventQueue(std::function<void()> notify) : notify_(std::move(notify)) {}

  void put(WatchEvent event);
  // Replaces the contents of `events` with all queued events, and reuses the vector's memory.
  void take(std::vector<WatchEvent>& events);
  // Makes `put` drop its event and return at once, so that the watches' thread can end.
  void close();

 private:
  std::function<void()> notify_;
  std::mutex mutex_;
  std::condition_variable has_room_;
  std::vector<WatchEvent> events_;
  bool closed_ = false;
};

}  // namespace muster::service
