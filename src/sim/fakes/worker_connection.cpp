#include "sim/fakes/worker_connection.h"

#include <algorithm>

#include "dialects/multikueue/worker_copy.h"
#include "scheduler/loop/bid.h"

namespace muster::sim {

FakeWorkerConnection::FakeWorkerConnection(std::string name, SimulatedCluster& manager,
                                           SimulatedCluster& worker)
    : name_(std::move(name)), manager_(manager), worker_(worker) {
  worker.api_server().add_watcher(*this);
}

void FakeWorkerConnection::record(dialects::Object object, bool exists) {
  const std::optional<dialects::WorkerCopy> copy = dialects::as_worker_copy(object);
  if (!copy) return;
  undelivered_.insert_or_assign(
      cache::WorkloadKey::of(copy->metadata.ns, copy->metadata.name, copy->endpoint.api->type),
      CopyChange{std::move(object), exists});
}

// A deleted copy is reported as terminating for as long as it has pods, as with foreground
// deletion.
bool FakeWorkerConnection::deliver() {
  bool has_delivered = sync_connection_state();
  for (auto entry = undelivered_.begin(); *is_up_ && entry != undelivered_.end();) {
    CopyChange& change = entry->second;
    const bool lingers = !change.exists && has_pods(entry->first);
    if (!lingers || !std::exchange(change.is_deletion_delivered, true)) {
      dialects::as_owner_object(change.object)->metadata.deleting |= lingers;
      manager_.scheduler().worker_cache().set(name_, change.object, change.exists || lingers);
      has_delivered = true;
    }
    entry = lingers ? std::next(entry) : undelivered_.erase(entry);
  }
  return has_delivered;
}

bool FakeWorkerConnection::sync_connection_state() {
  const auto& workers = manager_.scheduler().cache().controller_objects().multikueue_clusters;
  const auto worker = workers.find(name_);
  const bool is_up =
      worker != workers.end() && !worker->second.is_unreachable && worker->second.error.empty();
  if (std::exchange(is_up_, is_up) == is_up) return false;
  for (const dialects::Kind& kind : manager_.api_server().catalog().kinds()) {
    if (kind.dispatchable_type.empty()) continue;
    manager_.scheduler().worker_cache().set_watch_health(
        name_, kind.dispatchable_type,
        is_up ? std::nullopt : std::optional<std::string>("it is cut off"),
        manager_.api_server().now());
  }
  return true;
}

bool FakeWorkerConnection::has_pods(const cache::WorkloadKey& copy) {
  return std::ranges::any_of(worker_.scheduler().cache().pods_under(copy),
                             [](const cache::PodRecord* one) { return !one->pod.ended(); });
}

const dialects::OwnerObject* FakeWorkerConnection::find(const dialects::WorkerWrite& write) {
  const std::string& type = write.endpoint.api->type;
  if (type == dialects::kJobOwner) return worker_.api_server().job(write.object.key());
  return worker_.api_server().framework(
      FakeApiServer::key_of(write.object.ns, {type, write.object.name}));
}

dialects::Bid FakeWorkerConnection::bid(dialects::Object work) {
  if (auto* job = std::get_if<dialects::Job>(&work))
    worker_.api_server().admission().apply_webhook(*job);
  if (auto* other = std::get_if<dialects::FrameworkJob>(&work))
    worker_.api_server().admission().apply_webhook(*other);
  return loop::bid_for(std::move(work), worker_.scheduler(), worker_.api_server().now());
}

controllers::Outcome FakeWorkerConnection::execute(const dialects::WorkerWrite& write) {
  using enum dialects::WorkerWrite::Verb;
  const dialects::OwnerObject* there = find(write);
  if (write.verb == RequestBid && there)
    return {.bid = CopyOnWrite(dialects::Bid{.reason = dialects::kNameIsTaken})};
  const bool applies = write.verb == RequestBid || write.verb == Create
                           ? !there
                           : there && there->metadata.uid == write.object.uid &&
                                 (write.verb == Delete || there->metadata == write.object);
  if (!applies) return {controllers::Outcome::Kind::Outdated, "the object has changed"};
  const std::span kinds = worker_.api_server().catalog().kinds();
  const dialects::Kind& kind =
      *std::ranges::find(kinds, write.endpoint.api->type, &dialects::Kind::dispatchable_type);
  formats::JsonParser parser;
  if (write.verb == RequestBid)
    return {.bid = CopyOnWrite(bid(kind.decode(parser.parse(write.json))))};
  worker_.api_server().perform(
      write.verb == Create
          ? Scenario::TimedChange{.object = kind.decode(parser.parse(write.json)),
                                  .runs_for = manager_.api_server().runs_for(write.object.uid)}
          : Scenario::TimedChange{.object = kind.blank(write.object), .deletes = true});
  worker_.run_until_idle();
  deliver();
  return {};
}

}  // namespace muster::sim
