#include "sim/flatten_owners.h"

#include <algorithm>
#include <map>

#include "sim/api_server/fake_api_server.h"

namespace muster::sim {
namespace {

using dialects::OwnerReference;

struct OwnerLink {
  std::optional<OwnerReference> owner;
  bool is_framework = false;
  bool is_queued = false;
};

using OwnerLinks = std::map<std::string, OwnerLink>;

// The owner that the scheduler would choose: the topmost with a queue, or else the topmost. Empty
// unless that owner is a framework's job.
std::optional<OwnerReference> top_framework(const OwnerLinks& links, const std::string& ns,
                                            std::optional<OwnerReference> next) {
  constexpr int kMostOwners = 8;
  std::optional<OwnerReference> top;
  bool is_queued = false;
  for (int step = 0; next && step < kMostOwners; ++step) {
    const auto known = links.find(FakeApiServer::key_of(ns, *next));
    if (known == links.end()) break;
    const OwnerLink& link = known->second;
    if (link.is_queued || !is_queued) top = link.is_framework ? next : std::nullopt;
    is_queued |= link.is_queued;
    next = link.owner;
  }
  return top;
}

OwnerReference as_owner(const dialects::OwnerObject& object) {
  return {object.type(), object.metadata.name, object.metadata.uid};
}

// A framework's helper Job is a workload of its own, so it loses its owner.
void detach_helpers(std::vector<Scenario::TimedChange>& changes) {
  std::map<std::string, const dialects::FrameworkJob*> frameworks;
  for (const Scenario::TimedChange& change : changes) {
    if (const auto* framework = std::get_if<dialects::FrameworkJob>(&change.object))
      frameworks[FakeApiServer::key_of(*framework)] = framework;
  }
  for (Scenario::TimedChange& change : changes) {
    auto* job = std::get_if<dialects::Job>(&change.object);
    if (!job || !job->owner) continue;
    const auto owner = frameworks.find(FakeApiServer::key_of(job->metadata.ns, *job->owner));
    if (owner != frameworks.end() && owner->second->is_cleanup_pod(job->pods.labels))
      job->owner.reset();
  }
}

}  // namespace

void flatten_owners(std::vector<Scenario::TimedChange>& changes) {
  const auto is_framework = [](const Scenario::TimedChange& change) {
    return std::holds_alternative<dialects::FrameworkJob>(change.object);
  };
  if (std::ranges::none_of(changes, is_framework)) return;
  detach_helpers(changes);
  OwnerLinks links;
  for (Scenario::TimedChange& change : changes) {
    if (change.deletes) continue;
    if (const dialects::OwnerObject* object = dialects::as_owner_object(change.object)) {
      links[FakeApiServer::key_of(*object)] = {object->owner, is_framework(change),
                                               !object->queue_request.queue.empty()};
    } else if (const auto* pod = std::get_if<dialects::Pod>(&change.object)) {
      links[FakeApiServer::key_of(pod->metadata.ns, {"Pod", pod->metadata.name})] = {
          pod->controller()};
    }
  }
  for (Scenario::TimedChange& change : changes) {
    auto* pod = std::get_if<dialects::Pod>(&change.object);
    if (!pod) continue;
    if (auto top = top_framework(links, pod->metadata.ns, pod->controller()))
      pod->owner = CopyOnWrite(std::move(*top));
  }
  std::vector<Scenario::TimedChange> kept;
  for (Scenario::TimedChange& change : changes) {
    const dialects::OwnerObject* object = dialects::as_owner_object(change.object);
    const std::optional<OwnerReference> top =
        object ? top_framework(links, object->metadata.ns, as_owner(*object)) : std::nullopt;
    if (!top || *top == as_owner(*object)) kept.push_back(std::move(change));
  }
  changes = std::move(kept);
}

}  // namespace muster::sim
