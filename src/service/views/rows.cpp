#include "service/views/rows.h"

#include <algorithm>

#include "dialects/autoscaling/node_group.h"
#include "scheduler/status/placement.h"

namespace muster::views {
namespace {

namespace json = boost::json;

void judge_health(engine::NodeId id, loop::Scheduler& scheduler, NodeRow& row) {
  const engine::Ledger& ledger = scheduler.engine().ledger();
  NodeRules rules;
  for (const auto& [name, policy] : scheduler.telemetry().policies())
    rules.verdict_names.push_back(name);
  const Taint* taint = rules.untolerated_taint(ledger.node(id));
  if (const std::string* bar = ledger.veto_reason(rules, id)) {
    row.health = "Sick";
    row.note = "is " + *bar;
  } else if (taint && taint->key == kSetAsideTaint) {
    row.health = "Sick";
    row.note = "is set aside, since pods keep failing on it";
  } else if (taint) {
    row.health = taint->key == kCordonTaint ? "Cordoned" : "Tainted";
    if (dialects::means_unready(*taint)) row.health = "NotReady";
    row.note = "has the taint " + taint->key;
  }
}

QueueRow queue_row(engine::QueueId id, const engine::QuotaForest& quotas,
                   const dialects::KueueQueues& book) {
  const Queue& queue = quotas.queue(id);
  const dialects::InactiveReason* inactive_reason = book.inactive_reason(queue.name);
  QueueRow row{queue.name,   queue.parent,    0, inactive_reason ? inactive_reason->message : "",
               queue.weight, quotas.share(id)};
  for (const engine::CellId place : quotas.cells_of(id)) {
    const engine::QuotaForest::Cell& cell = quotas.cell(place);
    const auto units = [&](Amount amount) {
      return to_units(quotas.resource_of(place), amount) / static_cast<double>(quotas.scale(place));
    };
    const auto limit = [&](Amount amount) {
      return amount < kMaxAmount ? std::optional(units(amount)) : std::nullopt;
    };
    const double used = units(cell.use(engine::UsageView::Current));
    row.usage.push_back({quotas.flavor_of(place), quotas.resource_of(place), used,
                         limit(cell.nominal).value_or(used), limit(cell.max)});
  }
  return row;
}

json::object reservation_row(const engine::Reservation& reservation,
                             const cache::WorkloadKey& holder) {
  AcceleratorCount gpus;
  for (const engine::ReservedSlot& reserved_slot : reservation.slots)
    gpus.add(*reserved_slot.profile->shape);
  const bool is_open = reservation.kind == engine::Reservation::Kind::OpenEnded;
  return {{"namespace", holder.ns},
          {"name", holder.name},
          {"start", encode_time(is_open ? kNever : reservation.start)},
          {"end", encode_time(reservation.end)},
          {"nodes", reservation.nodes()},
          {"gpus", encode_thousandths(gpus.thousandths())}};
}

json::value number_or_null(std::optional<double> number) {
  return number ? json::value(*number) : json::value();
}

json::object group_row(const controllers::autoscaling::NodeGroupState& group) {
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

}  // namespace

NodeRow node_row(engine::NodeId id, loop::Scheduler& scheduler) {
  const engine::Engine& engine = scheduler.engine();
  const engine::Ledger& ledger = engine.ledger();
  const Node& node = ledger.node(id);
  NodeRow row{node.name, status::topology_path(node, engine.topology()), node.labels,
              node.accelerators(),
              std::max<Amount>(0, ledger.free_resources().free_accelerators(id))};
  judge_health(id, scheduler, row);
  row.is_reserved = std::ranges::any_of(
      engine.reservations(), [&](const engine::Reservation& one) { return one.has_node(id); });
  for (const engine::SlotId slot : ledger.slots_on(id)) {
    const cache::PodRecord* pod = scheduler.cache().pod(ledger.slot(slot).pod);
    if (!pod || !pod->entry || !pod->entry->is_ours) continue;
    const cache::WorkloadKey& workload = *scheduler.cache().top_level_workload(*pod->entry).key;
    row.pods.push_back({workload.ns, workload.name, pod->first_rank + pod->rank.value_or(0)});
  }
  return row;
}

void add_short_lists(loop::Scheduler& scheduler, StatusSnapshot& snapshot) {
  const engine::Engine& engine = scheduler.engine();
  const cache::Cache& cache = scheduler.cache();
  const std::span levels = status::levels_above_nodes(engine.topology());
  snapshot.notices = scheduler.notices();
  snapshot.levels.assign(levels.begin(), levels.end());
  for (engine::QueueId id = 0; id < engine.quotas().size(); ++id)
    snapshot.queues.push_back(queue_row(id, engine.quotas(), cache.queues()));
  for (const engine::Reservation& reservation : engine.reservations()) {
    if (const cache::WorkloadEntry* holder = cache.workload(reservation.id))
      snapshot.reservations.push_back(reservation_row(reservation, *holder->key));
  }
  for (const auto& [key, group] : scheduler.autoscaler().groups())
    snapshot.node_groups.push_back(group_row(group));
  for (const auto& [name, worker] : cache.controller_objects().multikueue_clusters)
    snapshot.clusters.push_back(cluster_row(worker));
}

}  // namespace muster::views
