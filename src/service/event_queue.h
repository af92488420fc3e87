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

// Whether what came before of this kind is all there is to know.
struct SyncState {
  const dialects::Kind* kind;
  bool is_synced;
  bool is_served = false;  // it is installed, and may be read
};

// The lease is won. It comes this way so as to stay behind the news that the pods are to catch up.
struct Elected {};

using WatchEvent = std::variant<ObjectChanged, ObjectDeleted, SyncState, Elected>;

// Carries news from the watches' thread to the engine's. When it is full the watches wait.
class EventQueue {
 public:
  static constexpr size_t kCapacity = 256;

  // `notify` runs on the sender's thread when there is news where there was none.
  explicit EventQueue(std::function<void()> notify) : notify_(std::move(notify)) {}

  void put(WatchEvent events);
  // Replaces the contents of `events`, whose memory is used again.
  void take(std::vector<WatchEvent>& events);
  // From now on news is dropped, and nobody waits.
  void close();

 private:
  std::function<void()> notify_;
  std::mutex mutex_;
  std::condition_variable has_room_;
  std::vector<WatchEvent> events_;
  bool closed_ = false;
};

}  // namespace muster::service
