#include "sim/worker_link.h"

#include <algorithm>

#include "dialects/dispatch/copy.h"
#include "runtime/bidding.h"

namespace muster::sim {

WorkerLink::WorkerLink(std::string name, Site& manager, Site& worker)
    : name_(std::move(name)), manager_(manager), worker_(worker) {
  worker.cluster().add_watcher(*this);
}

void WorkerLink::note(dialects::Object object, bool exists) {
  const std::optional<dialects::Copy> copy = dialects::as_copy(object);
  if (!copy) return;
  untold_.insert_or_assign(
      assembly::Identity::of(copy->metadata.space, copy->metadata.name, copy->endpoint.api->type),
      Tidings{std::move(object), exists});
}

// A copy that is deleted stays for as long as its pods do.
bool WorkerLink::deliver() {
  bool has_told = follow_reach();
  for (auto entry = untold_.begin(); *is_up_ && entry != untold_.end();) {
    Tidings& tidings = entry->second;
    const bool lingers = !tidings.exists && has_pods(entry->first);
    if (!lingers || !std::exchange(tidings.is_told, true)) {
      dialects::submission_in(tidings.object)->metadata.deleting |= lingers;
      manager_.scheduler().workers().set(name_, tidings.object, tidings.exists || lingers);
      has_told = true;
    }
    entry = lingers ? std::next(entry) : untold_.erase(entry);
  }
  return has_told;
}

bool WorkerLink::follow_reach() {
  const auto& workers = manager_.scheduler().cache().shelf().workers;
  const auto worker = workers.find(name_);
  const bool is_up =
      worker != workers.end() && !worker->second.is_cut_off && worker->second.problem.empty();
  if (std::exchange(is_up_, is_up) == is_up) return false;
  for (const dialects::Kind& kind : manager_.cluster().catalog().kinds()) {
    if (kind.travels_as.empty()) continue;
    manager_.scheduler().workers().set_sight(
        name_, kind.travels_as, is_up ? std::nullopt : std::optional<std::string>("it is cut off"),
        manager_.cluster().now());
  }
  return true;
}

bool WorkerLink::has_pods(const assembly::Identity& copy) {
  return std::ranges::any_of(worker_.scheduler().cache().pods_under(copy),
                             [](const assembly::PodRecord* one) { return !one->pod.ended(); });
}

const dialects::Submission* WorkerLink::find(const control::WriteAbroad& write) {
  const std::string& type = write.endpoint.api->type;
  if (type == dialects::kJobOwner) return worker_.cluster().job(write.object.key());
  return worker_.cluster().framework(
      Cluster::key_of(write.object.space, {type, write.object.name}));
}

dialects::Bid WorkerLink::bid(dialects::Object work) {
  if (auto* job = std::get_if<dialects::Job>(&work)) worker_.cluster().take_in(*job);
  if (auto* other = std::get_if<dialects::Framework>(&work)) worker_.cluster().take_in(*other);
  return runtime::bid_for(std::move(work), worker_.scheduler(), worker_.cluster().now());
}

control::Outcome WorkerLink::carry_out(const control::WriteAbroad& write) {
  using enum control::WriteAbroad::Verb;
  const dialects::Submission* there = find(write);
  if (write.verb == Ask && there)
    return {.bid = Boxed(dialects::Bid{.reason = dialects::kNameIsTaken})};
  const bool applies = write.verb == Ask || write.verb == Create
                           ? !there
                           : there && there->metadata.uid == write.object.uid &&
                                 (write.verb == Delete || there->metadata == write.object);
  if (!applies) return {control::Outcome::Kind::Outdated, "the object has changed"};
  const std::span kinds = worker_.cluster().catalog().kinds();
  const dialects::Kind& kind =
      *std::ranges::find(kinds, write.endpoint.api->type, &dialects::Kind::travels_as);
  objects::JsonParser parser;
  if (write.verb == Ask) return {.bid = Boxed(bid(kind.decode(parser.parse(write.json))))};
  worker_.cluster().perform(
      write.verb == Create
          ? Scenario::Act{.object = kind.decode(parser.parse(write.json)),
                          .runs_for = manager_.cluster().runs_for(write.object.uid)}
          : Scenario::Act{.object = kind.blank(write.object), .deletes = true});
  worker_.settle();
  deliver();
  return {};
}

}  // namespace muster::sim
