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

  // An object that is not `changed` between `list_began` and `list_ended` no longer exists. A list
  // that has to start over begins again without having ended.
  virtual void list_began() = 0;
  // Says which of the reflector's paths the following objects come from.
  virtual void served_at(size_t /*path*/) {}
  virtual void list_ended() = 0;
  // Called in place of a list when the watch alone was enough for `catch_up`.
  virtual void caught_up() {}

  virtual void changed(const formats::Value& object) = 0;
  virtual void deleted(const formats::Value& object) = 0;

  // The sink's objects may be out of date from this call on. It is called once for every failure.
  virtual void interrupted(const std::string& message) = 0;
  // The sink's objects are current again. It is called only after `interrupted`.
  virtual void resumed() = 0;
  // The collection may not be listed. Returns whether the sink can treat it as empty.
  virtual bool forbidden(const std::string& /*message*/) { return false; }
  // The server does not serve the collection. Returns whether the sink can treat it as empty.
  virtual bool missing() { return true; }
};

// Keeps a sink up to date with one collection: lists it, then watches it, through every failure.
// A collection that is not installed counts as empty until it appears.
class Reflector {
 public:
  // A larger page is requested again with fewer objects.
  static constexpr size_t kMaxPageBytes = size_t{32} << 20;
  // The limit on one event is ten times the largest object that the API server accepts.
  static constexpr size_t kMaxLineBytes = size_t{30} << 20;

  // Starts at once. `paths` name the same collection in several versions, the preferred one first;
  // each may carry a query with selectors. The transport and the sink must outlive the reflector.
  Reflector(Transport& transport, std::vector<std::string> paths, Sink& sink, uint32_t seed);
  Reflector(const Reflector&) = delete;
  Reflector& operator=(const Reflector&) = delete;
  ~Reflector();

  // Cancels the list or watch that is under way. The next list holds every write made before this
  // call.
  void relist();
  // Brings the sink up to date with every write made before this call, and then calls `caught_up`
  // or ends a list. It first waits for the watch to reach the current resourceVersion, which is
  // quick on a busy cluster, where a list would take longest.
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
  int64_t pages_ = 0;  // how many pages should follow the first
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
