#include "inspect/rows.h"

#include <algorithm>

#include "dialects/scaling/node_group.h"
#include "views/whereabouts.h"

namespace muster::inspect {
namespace {

namespace json = boost::json;

void judge_health(engine::NodeId id, runtime::Scheduler& scheduler, NodeRow& row) {
  const engine::Ledger& ledger = scheduler.engine().ledger();
  NodeRules rules;
  for (const auto& [name, policy] : scheduler.telemetry().policies()) rules.advice.push_back(name);
  const Taint* taint = rules.barring_taint(ledger.node(id));
  if (const std::string* bar = ledger.bar(rules, id)) {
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
                   const assembly::QueueBook& book) {
  const Queue& queue = quotas.queue(id);
  const assembly::Fault* fault = book.fault_of(queue.name);
  QueueRow row{queue.name,   queue.parent,    0, fault ? fault->message : "",
               queue.weight, quotas.share(id)};
  for (const engine::CellId place : quotas.cells_of(id)) {
    const engine::QuotaForest::Cell& cell = quotas.cell(place);
    const auto units = [&](Amount amount) {
      return to_units(quotas.resource_of(place), amount) / static_cast<double>(quotas.grain(place));
    };
    const auto limit = [&](Amount amount) {
      return amount < kMaxAmount ? std::optional(units(amount)) : std::nullopt;
    };
    const double used = units(cell.use(engine::Tense::Present));
    row.uses.push_back({quotas.flavor_of(place), quotas.resource_of(place), used,
                        limit(cell.entitled).value_or(used), limit(cell.ceiling)});
  }
  return row;
}

json::object reservation_row(const engine::Reservation& reservation,
                             const assembly::Identity& holder) {
  AcceleratorCount gpus;
  for (const engine::Berth& berth : reservation.berths) gpus.add(*berth.profile->shape);
  const bool is_open = reservation.kind == engine::Reservation::Kind::OpenEnded;
  return {{"namespace", holder.space},
          {"name", holder.name},
          {"start", encode_time(is_open ? kNever : reservation.start)},
          {"end", encode_time(reservation.end)},
          {"nodes", reservation.nodes()},
          {"gpus", encode_thousandths(gpus.thousandths())}};
}

json::value number_or_null(std::optional<double> number) {
  return number ? json::value(*number) : json::value();
}

json::object group_row(const control::scaling::GroupWatch& group) {
  const dialects::NodeGroupObject& object = group.object();
  return {{"name", object.title()},
          {"nodes", group.members().size()},
          {"target", object.target},
          {"minimum", object.least},
          {"maximum", object.most},
          {"gpusPerNode", std::max<Amount>(object.machine.accelerators(), object.dra_gpus)},
          {"price", number_or_null(object.price)},
          {"note", object.problem}};
}

ClusterRow cluster_row(const dialects::WorkerObject& worker) {
  const dialects::Condition* active = worker.conditions.find("Active");
  return {worker.labels,
          {{"name", worker.metadata.name},
           {"connected", active && active->holds},
           {"note", active ? active->message : ""},
           {"price", number_or_null(worker.price)}}};
}

}  // namespace

NodeRow node_row(engine::NodeId id, runtime::Scheduler& scheduler) {
  const engine::Engine& engine = scheduler.engine();
  const engine::Ledger& ledger = engine.ledger();
  const Node& node = ledger.node(id);
  NodeRow row{node.name, views::path_of(node, engine.topology()), node.labels, node.accelerators(),
              std::max<Amount>(0, ledger.columns().free_accelerators(id))};
  judge_health(id, scheduler, row);
  row.is_reserved = std::ranges::any_of(
      engine.reservations(), [&](const engine::Reservation& one) { return one.has_node(id); });
  for (const engine::SlotId slot : ledger.slots_on(id)) {
    const assembly::PodRecord* pod = scheduler.cache().pod(ledger.slot(slot).pod);
    if (!pod || !pod->assembly || !pod->assembly->ours) continue;
    const assembly::Identity& workload = *scheduler.cache().whole_of(*pod->assembly).identity;
    row.pods.push_back({workload.space, workload.name, pod->first_rank + pod->rank.value_or(0)});
  }
  return row;
}

void add_short_lists(runtime::Scheduler& scheduler, Edition& edition) {
  const engine::Engine& engine = scheduler.engine();
  const assembly::Assembler& cache = scheduler.cache();
  const std::span levels = views::levels_above_nodes(engine.topology());
  edition.notices = scheduler.notices();
  edition.levels.assign(levels.begin(), levels.end());
  for (engine::QueueId id = 0; id < engine.quotas().size(); ++id)
    edition.queues.push_back(queue_row(id, engine.quotas(), cache.queues()));
  for (const engine::Reservation& reservation : engine.reservations()) {
    if (const assembly::Assembly* holder = cache.assembly(reservation.id))
      edition.reservations.push_back(reservation_row(reservation, *holder->identity));
  }
  for (const auto& [key, group] : scheduler.autoscaler().groups())
    edition.groups.push_back(group_row(group));
  for (const auto& [name, worker] : cache.shelf().workers)
    edition.clusters.push_back(cluster_row(worker));
}

}  // namespace muster::inspect
