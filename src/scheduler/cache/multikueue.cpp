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
void update_dispatch_flags(WorkloadEntry& entry, const dialects::KueueQueues& queues,
                           const Settings& settings) {
  if (!settings.multikueue.is_on) return;
  const dialects::KueueWorkload* kueue_workload = entry.kueue_workload;
  const dialects::OwnerObject* owner = entry.owner_object();
  if (kueue_workload &&
      (kueue_workload->status.admission || !kueue_workload->status.cluster.empty())) {
    entry.is_dispatched = !kueue_workload->status.cluster.empty() ||
                          queues.dispatch_check(*kueue_workload) || (owner && owner->delegated);
  } else {
    entry.is_dispatched = queues.route(entry.key->ns, entry.queue).dispatches;
  }
  entry.is_dispatchable =
      entry.is_dispatched && owner && owner->dispatch_source &&
      ((owner->delegated && owner->suspendable) || entry.owner->is_run_by_us(settings));
}

std::optional<Blocker> dispatch_blocker(const WorkloadEntry& entry) {
  const auto refuse = [](std::string message) {
    return Blocker{Blocker::Kind::Invalid, std::move(message)};
  };
  const dialects::OwnerObject* owner = entry.owner_object();
  if (!entry.is_dispatched) {
    if (!owner || !owner->delegated) return std::nullopt;
    return refuse("is left to a manager by its managedBy, but its queue sends work to no cluster");
  }
  if (entry.is_dispatchable)
    return owner->dispatch_source->error.empty()
               ? std::nullopt
               : std::optional(refuse(owner->dispatch_source->error));
  const std::string start = "its queue sends work to other clusters";
  if (!owner || !owner->dispatch_source || !owner->suspendable)
    return refuse(fmt::format("{}, where this {} cannot go", start, entry.kind_name()));
  return refuse(fmt::format("{}, so it must be created with {}: {}", start,
                            fmt::join(owner->endpoint.api->managed_by_at, "."),
                            dialects::kDispatchController));
}

void leave_placement_to_worker(Workload& workload) {
  drop_topology_requests(workload.root);
  workload.topology.clear();
  workload.queue_binding.edit().min_pods.reset();
  workload.queue_binding.edit().resource_quotas.clear();
}

}  // namespace muster::cache
