#pragma once

#include <atomic>
#include <deque>
#include <optional>
#include <semaphore>
#include <string>
#include <vector>

#include "clients/http/curl_transport.h"
#include "scheduler/loop/scheduler.h"
#include "scheduler/loop/write_gate.h"
#include "service/decision_log.h"
#include "service/event_queue.h"
#include "service/external_sources.h"
#include "service/leader_elector.h"
#include "service/metrics.h"
#include "service/node_group_worker.h"
#include "service/question_queue.h"
#include "service/watches.h"
#include "service/worker_connections.h"
#include "service/write_window.h"

namespace muster::service {

struct ServiceOptions {
  http::ApiServer server;
  Settings settings = {};
  std::string instance = {};  // names this process in events
  std::optional<kube::ElectionOptions> election = {};
  std::string decision_log = {};
  bool is_dry_run = false;
};

// The scheduler on a real cluster. The thread that calls `run` owns the engine and sends its
// writes, without ever waiting for one. It decides and writes only while it leads and every watch
// works; at other times it keeps its cache warm.
class Service {
 public:
  explicit Service(const ServiceOptions& options);

  // Returns after `stop`. Throws std::runtime_error when the lease is lost, or the managed scope
  // splits a cohort.
  void run();

  // These are safe on any thread.
  void stop();
  // Whether every first list is in.
  bool ready() const { return ready_; }
  // Whether the loop has begun a turn recently, and no transport has stalled.
  bool healthy() const;
  // Runs the question on the scheduler's thread, between two turns, and throws what it throws.
  // Throws std::runtime_error if the question has to wait too long.
  using Question = std::function<void(loop::Scheduler&, Time)>;
  void ask(const Question& question);
  // The same, for a question about decisions. It throws unless this replica leads and has synced.
  void ask_leader(const Question& question);
  // These two are for the webhook.
  bool dispatches(const std::string& ns, const std::string& queue);
  std::string bid(dialects::Object work);
  std::string metrics(bool with_queues) const { return metrics_.text(with_queues); }

 private:
  void log_decision(const dialects::CreateEvent& decision);
  void record_crash();
  void become_ready();
  void apply_watch_events();
  void take_turn();
  void send(loop::PendingWrite pending, std::vector<kube::Request> requests);
  void finish(const loop::PendingWrite& pending, const controllers::Outcome& outcome);
  void execute(loop::PendingWrite pending);
  void post(ExternalSources::LoopTask task);
  void on_node_groups(size_t provider, NodeGroupWorker::Report report);
  void update_metrics();
  void drain();
  size_t watch_of(const dialects::Kind& kind) const;
  Duration time_to_wait() const;
  Time now() const;
  kube::ElectionCallbacks election_callbacks();

  http::ApiServer server_;
  std::string instance_;
  bool is_dry_run_;
  std::optional<DecisionLog> decisions_;
  dialects::Catalog catalog_;
  Metrics metrics_;
  loop::Scheduler scheduler_;
  http::CurlTransport transport_;
  const Time started_ = transport_.wall_time();
  const kube::Instant started_instant_ = transport_.now();

  std::vector<WatchEvent> events_;
  loop::WriteGate gate_;
  bool stopping_ = false;
  std::optional<std::string> lease_lost_;
  WriteWindow window_;
  Time quiet_until_ = {};
  QuestionQueue questions_;
  std::counting_semaphore<> bidders_{4};  // the webhook's other threads are for real submissions
  std::atomic<bool> ready_ = false;
  std::atomic<kube::Instant> last_turn_ = transport_.now();

  // Last, since their threads use all of the above.
  ExternalSources external_sources_;
  WorkerConnections worker_connections_;
  std::deque<NodeGroupWorker> node_group_workers_;
  EventQueue event_queue_;
  Watches watches_;
  std::optional<LeaderElector> leader_elector_;
};

}  // namespace muster::service
