#include "service/worker_connections.h"

#include "dialects/request_builders.h"
#include "service/log.h"
#include "service/outcomes.h"

namespace muster::service {
namespace {

using dialects::Bid;

// A worker's refusal is cut short, because one message may hold those of twenty workers.
constexpr size_t kLongestRefusal = 400;

Bid bid_in(const kube::Response& response) {
  if (response.ok()) return dialects::decode_bid(response.body);
  if (response.status == 409) return {.reason = dialects::kNameIsTaken};
  return {.reason = kube::describe(response)};
}

}  // namespace

void WorkerConnections::sync(loop::Scheduler& scheduler) {
  const auto& workers = scheduler.cache().controller_objects().multikueue_clusters;
  std::erase_if(entries_, [&](const auto& entry) {
    const auto worker = workers.find(entry.first);
    if (worker != workers.end() && worker->second.secret == entry.second.secret) return false;
    scheduler.worker_cache().forget(entry.first);
    return true;
  });
  for (const auto& [name, worker] : workers) {
    if (!worker.secret.empty() && !entries_.contains(name)) entries_.emplace(name, open(worker));
  }
}

WorkerConnections::Entry WorkerConnections::open(const dialects::MultiKueueCluster& worker) {
  Entry entry{worker.secret};
  const std::string& name = worker.metadata.name;
  const std::weak_ptr<bool> state = entry.is_connected;
  const auto on_object = [this, name, state](dialects::Object object, bool exists) {
    post_([name, state, object = std::move(object), exists](loop::Scheduler& scheduler, Time) {
      if (!state.expired()) scheduler.worker_cache().set(name, object, exists);
    });
  };
  const auto on_sight = [this, name, state](const std::string& type,
                                            std::optional<std::string> failure) {
    post_([name, state, type, failure = std::move(failure)](loop::Scheduler& scheduler, Time now) {
      const std::shared_ptr<bool> is_connected = state.lock();
      if (!is_connected) return;
      scheduler.worker_cache().set_watch_health(name, type, failure, now);
      if (type != dialects::kJobOwner || failure == "" ||
          std::exchange(*is_connected, !failure) == !failure)
        return;
      failure ? log::warning("a worker is out of reach", {{"cluster", name}, {"cause", *failure}})
              : log::info("a worker is within reach again", {{"cluster", name}});
    });
  };
  entry.connection = std::make_unique<WorkerConnection>(
      WorkerConnection::Options{manager_,
                                dialects::path_of("v1", "secrets", {settings_.ns, worker.secret}),
                                settings_.origin},
      catalog_, WorkerConnection::Callbacks{on_object, on_sight});
  return entry;
}

void WorkerConnections::send(const dialects::WorkerWrite& write, OnOutcome on_outcome) {
  const auto on_done = [this, asks = write.verb == dialects::WorkerWrite::Verb::RequestBid,
                        on_outcome = std::move(on_outcome)](const kube::Response& response) {
    controllers::Outcome outcome = outcome_of(response);
    if (asks) {
      Bid bid = bid_in(response);
      bid.reason = kube::shortened(std::move(bid.reason), kLongestRefusal);
      outcome = {.bid = CopyOnWrite(std::move(bid))};
    }
    post_([on_outcome, outcome](loop::Scheduler&, Time) { on_outcome(outcome); });
  };
  const auto entry = entries_.find(write.cluster);
  if (entry == entries_.end()) return on_done({.error = "there is no connection"});
  entry->second.connection->send(encode(write, {}).at(0), on_done);
}

}  // namespace muster::service
