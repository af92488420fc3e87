#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <variant>
#include <vector>

#include "dialects/kinds.h"

namespace muster::live {

struct Changed {
  dialects::Object object;
};

struct Deleted {
  dialects::Object object;
};

// Whether what came before of this kind is all there is to know.
struct Currency {
  const dialects::Kind* kind;
  bool current;
  bool is_served = false;  // it is installed, and may be read
};

// The lease is won. It comes this way so as to stay behind the news that the pods are to catch up.
struct Elected {};

using News = std::variant<Changed, Deleted, Currency, Elected>;

// Carries news from the watches' thread to the engine's. When it is full the watches wait.
class Inbox {
 public:
  static constexpr size_t kCapacity = 256;

  // `wake` runs on the sender's thread when there is news where there was none.
  explicit Inbox(std::function<void()> wake) : wake_(std::move(wake)) {}

  void put(News news);
  // Replaces the contents of `news`, whose memory is used again.
  void take(std::vector<News>& news);
  // From now on news is dropped, and nobody waits.
  void close();

 private:
  std::function<void()> wake_;
  std::mutex mutex_;
  std::condition_variable has_room_;
  std::vector<News> news_;
  bool closed_ = false;
};

}  // namespace muster::live
