#include "service/views/status_snapshot.h"

#include <algorithm>
#include <span>
#include <utility>

#include "dialects/autoscaling/node_group.h"
#include "scheduler/status/placement.h"
#include "service/views/json.h"

namespace muster::views {
namespace {

boost::json::object reservation_row(const engine::Reservation& reservation,
                                    const cache::WorkloadKey& holder) {
  AcceleratorCount gpus;
  for (const engine::ReservedSlot& slot : reservation.slots) gpus.add(*slot.profile->shape);
  const bool is_open = reservation.kind == engine::Reservation::Kind::OpenEnded;
  return {{"namespace", holder.ns},
          {"name", holder.name},
          {"start", encode_time(is_open ? kNever : reservation.start)},
          {"end", encode_time(reservation.end)},
          {"nodes", reservation.nodes()},
          {"gpus", encode_thousandths(gpus.thousandths())}};
}

boost::json::value number_or_null(std::optional<double> number) {
  return number ? boost::json::value(*number) : boost::json::value();
}

boost::json::object node_group_row(const controllers::autoscaling::NodeGroupState& group) {
  const dialects::NodeGroupObject& object = group.object();
  return {{"name", object.title()},
          {"nodes", group.members().size()},
          {"target", object.target},
          {"minimum", object.min_size},
          {"maximum", object.max_size},
          {"gpusPerNode", std::max<Amount>(object.machine.accelerators(), object.dra_gpus)},
          {"price", number_or_null(object.price)},
          {"note", object.error}};
}

ClusterRow cluster_row(const dialects::MultiKueueCluster& worker) {
  const dialects::Condition* active = worker.conditions.find("Active");
  return {worker.labels,
          {{"name", worker.metadata.name},
           {"connected", active && active->is_true},
           {"note", active ? active->message : ""},
           {"price", number_or_null(worker.price)}}};
}

// These lists are short enough to be built in one slice.
void add_short_lists(loop::Scheduler& scheduler, StatusSnapshot& snapshot) {
  const engine::Engine& engine = scheduler.engine();
  const cache::CacheView& cache = scheduler.cache();
  const std::span levels = status::levels_above_nodes(engine.topology());
  snapshot.notices = scheduler.notices();
  snapshot.levels.assign(levels.begin(), levels.end());
  snapshot.queues = status::queue_rows(engine.quotas(), cache);
  for (const engine::Reservation& reservation : engine.reservations()) {
    if (const cache::WorkloadEntry* holder = cache.workload(reservation.id))
      snapshot.reservations.push_back(reservation_row(reservation, *holder->key));
  }
  for (const auto& [key, group] : scheduler.autoscaler().groups())
    snapshot.node_groups.push_back(node_group_row(group));
  for (const auto& [name, worker] : cache.controller_objects().multikueue_clusters)
    snapshot.clusters.push_back(cluster_row(worker));
}

}  // namespace

bool SnapshotBuilder::add_slice(loop::Scheduler& scheduler, Time now,
                                std::chrono::steady_clock::time_point deadline) {
  const auto has_time = [&] { return std::chrono::steady_clock::now() < deadline; };
  engine::Engine& engine = scheduler.engine();
  const cache::CacheView& cache = scheduler.cache();

  const auto& entries = cache.workloads();
  auto next = next_workload_ ? entries.lower_bound(*next_workload_) : entries.end();
  for (; next != entries.end() && has_time(); ++next) {
    if (next->second.is_increment()) continue;
    if (std::optional<status::WorkloadRow> row =
            status::workload_row(next->second, engine, cache, now))
      snapshot_.workloads.push_back(std::move(*row));
  }
  next_workload_ = next == entries.end() ? std::nullopt : std::optional(next->first);

  const engine::Ledger& ledger = engine.ledger();
  for (; next_node_ < ledger.node_limit() && has_time(); ++next_node_) {
    if (ledger.exists(next_node_))
      snapshot_.nodes.push_back(status::node_row(next_node_, engine, cache));
  }
  if (next_workload_ || next_node_ < ledger.node_limit()) return false;

  add_short_lists(scheduler, snapshot_);
  snapshot_.time = now;
  return true;
}

StatusSnapshot SnapshotBuilder::finish() && {
  status::sort_workload_rows(snapshot_.workloads);
  std::ranges::sort(snapshot_.nodes, status::in_rack_order);
  return std::move(snapshot_);
}

}  // namespace muster::views
