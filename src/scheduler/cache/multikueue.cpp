#include "scheduler/cache/multikueue.h"

#include <fmt/format.h>

#include "dialects/multikueue/dispatch_source.h"

namespace muster::cache {
namespace {

void drop_topology_requests(Group& group) {
  group.topology_request = {};
  for (Group& child : group.children) drop_topology_requests(child);
}

}  // namespace

// A workload that has quota keeps its destination, even if its queue changes afterwards.
void update_dispatch_flags(WorkloadEntry& entry, const dialects::KueueQueues& book,
                           const Settings& settings) {
  if (!settings.multikueue.is_on) return;
  const dialects::KueueWorkload* record = entry.kueue_workload;
  const dialects::OwnerObject* work = entry.owner_object();
  if (record && (record->status.admission || !record->status.cluster.empty())) {
    entry.is_dispatched = !record->status.cluster.empty() || book.dispatch_check(*record) ||
                          (work && work->delegated);
  } else {
    entry.is_dispatched = book.route(entry.key->ns, entry.queue).dispatches;
  }
  const dialects::volcano::VolcanoJob* own = entry.volcano_job();
  const bool is_ours_to_run =
      own && settings.volcano.controllers && settings.is_own_scheduler_name(own->scheduler);
  entry.is_dispatchable = entry.is_dispatched && work && work->dispatch_source &&
                          ((work->delegated && work->suspendable) || is_ours_to_run);
}

std::optional<Blocker> dispatch_blocker(const WorkloadEntry& entry) {
  const auto refuse = [](std::string message) {
    return Blocker{Blocker::Kind::Invalid, std::move(message)};
  };
  const dialects::OwnerObject* work = entry.owner_object();
  if (!entry.is_dispatched) {
    if (!work || !work->delegated) return std::nullopt;
    return refuse("is left to a manager by its managedBy, but its queue sends work to no cluster");
  }
  if (entry.is_dispatchable)
    return work->dispatch_source->error.empty()
               ? std::nullopt
               : std::optional(refuse(work->dispatch_source->error));
  const std::string start = "its queue sends work to other clusters";
  if (!work || !work->dispatch_source || !work->suspendable)
    return refuse(fmt::format("{}, where this {} cannot go", start, entry.kind_name()));
  return refuse(fmt::format("{}, so it must be created with {}: {}", start,
                            fmt::join(work->endpoint.api->managed_by_at, "."),
                            dialects::kDispatchController));
}

void leave_placement_to_worker(Workload& workload) {
  drop_topology_requests(workload.root);
  workload.topology.clear();
  workload.queue_binding.edit().min_pods.reset();
  workload.queue_binding.edit().resource_quotas.clear();
}

}  // namespace muster::cache
