#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clients/kube/backoff.h"
#include "clients/kube/transport.h"
#include "formats/value.h"

namespace muster::kube {

// Receives one collection. An object lives only during the call, and a listed one may lack `kind`
// and `apiVersion`. A sink must not call its reflector from these functions.
class Sink {
 public:
  virtual ~Sink() = default;

  // An object that is not `changed` between these two no longer exists. A list that has to start
  // over begins again without having ended.
  virtual void list_began() = 0;
  // Which of the paths the objects come from, from now on.
  virtual void served_at(size_t /*path*/) {}
  virtual void list_ended() = 0;
  // In place of a list, when that was not needed to catch up.
  virtual void caught_up() {}

  virtual void changed(const formats::Value& object) = 0;
  virtual void deleted(const formats::Value& object) = 0;

  // What the sink holds may be out of date from now on. Comes once for every failure.
  virtual void interrupted(const std::string& message) = 0;
  // It is current again. Comes only after `interrupted`.
  virtual void resumed() = 0;
  // It may not be listed. Returns whether the sink can do without it, as if it were empty.
  virtual bool forbidden(const std::string& /*message*/) { return false; }
  // Likewise, when the server does not know its path.
  virtual bool missing() { return true; }
};

// Keeps a sink up to date with one collection: lists it, then watches it, through every failure.
// A collection that is not installed counts as empty until it appears.
class Reflector {
 public:
  // A page that is larger is asked for again with fewer objects.
  static constexpr size_t kMaxPageBytes = size_t{32} << 20;
  // Ten times the largest object that the API server accepts.
  static constexpr size_t kMaxLineBytes = size_t{30} << 20;

  // Starts at once. `paths` name the same collection in several versions, the preferred one first;
  // each may carry a query with selectors. The transport and the sink must outlive the reflector.
  Reflector(Transport& transport, std::vector<std::string> paths, Sink& sink, uint32_t seed);
  Reflector(const Reflector&) = delete;
  Reflector& operator=(const Reflector&) = delete;
  ~Reflector();

  // Drops whatever is under way. The next list that begins holds every write made before this call.
  void relist();
  // The sink holds every write made before this call once it has `caught_up`, or a list has ended.
  // A busy watch soon shows that it has come so far, which is when a list would take longest.
  void catch_up();

 private:
  using Step = void (Reflector::*)();

  void list();
  void list_in(int64_t pages);
  void request_page();
  void on_page_bytes(std::string_view bytes);
  void on_page_done(const Response& response);
  void read_page();
  void on_not_found();
  void count_as_empty();

  void watch();
  void on_watch_bytes(std::string_view bytes);
  bool read_event(std::string_view line);
  void on_watch_done(const Response& response);

  void set_goal(const Response& response);
  void await_goal();
  void check_goal();
  void drop_goal();

  void fail(const std::string& cause, Step retry, std::optional<Duration> retry_after = {});
  void resume();
  void abandon();
  std::string path_with(std::string_view query) const;

  Transport& transport_;
  std::vector<std::string> paths_;
  Sink& sink_;
  Backoff backoff_;
  formats::JsonParser parser_;

  Transport::Ticket pending_ = 0;         // the one request, or the wait before it
  Transport::Ticket catching_up_ = 0;     // the wait before `resumed`
  Transport::Ticket catch_up_timer_ = 0;  // the request for `goal_`, or the wait for it
  std::string buffer_;                    // the page so far, or the start of a line

  size_t path_ = 0;
  int64_t pages_ = 0;  // how many should follow the first
  int64_t page_limit_ = 0;
  std::string next_page_;
  std::string version_;
  std::string watched_from_;
  std::optional<uint64_t> goal_;  // the version to catch up with
  std::optional<Instant> watching_since_;
  bool absent_ = false;
  bool interrupted_ = false;
};

}  // namespace muster::kube
