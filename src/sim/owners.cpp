#include "sim/owners.h"

#include <algorithm>
#include <map>

#include "sim/cluster.h"

namespace muster::sim {
namespace {

using dialects::Owner;

struct Link {
  std::optional<Owner> owner;
  bool is_framework = false;
  bool is_queued = false;
};

using Links = std::map<std::string, Link>;

// As the scheduler chooses: the topmost with a queue, or else the topmost.
std::optional<Owner> top_framework(const Links& links, const std::string& space,
                                   std::optional<Owner> next) {
  constexpr int kMostOwners = 8;
  std::optional<Owner> top;
  bool is_queued = false;
  for (int step = 0; next && step < kMostOwners; ++step) {
    const auto known = links.find(Cluster::key_of(space, *next));
    if (known == links.end()) break;
    const Link& link = known->second;
    if (link.is_queued || !is_queued) top = link.is_framework ? next : std::nullopt;
    is_queued |= link.is_queued;
    next = link.owner;
  }
  return top;
}

Owner as_owner(const dialects::Submission& object) {
  return {object.type(), object.metadata.name, object.metadata.uid};
}

// A helper's Job is a part of nothing.
void detach_helpers(std::vector<Scenario::Act>& acts) {
  std::map<std::string, const dialects::Framework*> frameworks;
  for (const Scenario::Act& act : acts) {
    if (const auto* framework = std::get_if<dialects::Framework>(&act.object))
      frameworks[Cluster::key_of(*framework)] = framework;
  }
  for (Scenario::Act& act : acts) {
    auto* job = std::get_if<dialects::Job>(&act.object);
    if (!job || !job->owner) continue;
    const auto owner = frameworks.find(Cluster::key_of(job->metadata.space, *job->owner));
    if (owner != frameworks.end() && owner->second->has_as_helper(job->pods.labels))
      job->owner.reset();
  }
}

}  // namespace

void flatten_owners(std::vector<Scenario::Act>& acts) {
  const auto is_framework = [](const Scenario::Act& act) {
    return std::holds_alternative<dialects::Framework>(act.object);
  };
  if (std::ranges::none_of(acts, is_framework)) return;
  detach_helpers(acts);
  Links links;
  for (Scenario::Act& act : acts) {
    if (act.deletes) continue;
    if (const dialects::Submission* object = dialects::submission_in(act.object)) {
      links[Cluster::key_of(*object)] = {object->owner, is_framework(act),
                                         !object->queueing.queue.empty()};
    } else if (const auto* pod = std::get_if<dialects::Pod>(&act.object)) {
      links[Cluster::key_of(pod->metadata.space, {"Pod", pod->metadata.name})] = {
          pod->controller()};
    }
  }
  for (Scenario::Act& act : acts) {
    auto* pod = std::get_if<dialects::Pod>(&act.object);
    if (!pod) continue;
    if (auto top = top_framework(links, pod->metadata.space, pod->controller()))
      pod->owner = Boxed(std::move(*top));
  }
  std::vector<Scenario::Act> kept;
  for (Scenario::Act& act : acts) {
    const dialects::Submission* object = dialects::submission_in(act.object);
    const std::optional<Owner> top =
        object ? top_framework(links, object->metadata.space, as_owner(*object)) : std::nullopt;
    if (!top || *top == as_owner(*object)) kept.push_back(std::move(act));
  }
  acts = std::move(kept);
}

}  // namespace muster::sim
