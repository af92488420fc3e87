#include "scheduler/status/node_rows.h"

#include <algorithm>

#include "dialects/autoscaling/node_group.h"
#include "scheduler/status/placement.h"

namespace muster::status {
namespace {

// Judges the node as a pod would that has no tolerations, and that every telemetry policy selects.
void set_health(engine::NodeId id, const engine::Ledger& ledger, const cache::CacheView& cache,
                NodeRow& row) {
  NodeRules rules;
  for (const auto& [name, policy] : cache.telemetry().policies())
    rules.verdict_names.push_back(name);
  const Taint* taint = rules.untolerated_taint(ledger.node(id));
  if (const std::string* veto = ledger.veto_reason(rules, id)) {
    row.health = "Sick";
    row.note = "is " + *veto;
  } else if (taint && taint->key == kSetAsideTaint) {
    row.health = "Sick";
    row.note = "is set aside, since pods keep failing on it";
  } else if (taint) {
    row.health = taint->key == kCordonTaint ? "Cordoned" : "Tainted";
    if (dialects::means_unready(*taint)) row.health = "NotReady";
    row.note = "has the taint " + taint->key;
  }
}

}  // namespace

NodeRow node_row(engine::NodeId id, const engine::Engine& engine, const cache::CacheView& cache) {
  const engine::Ledger& ledger = engine.ledger();
  const Node& node = ledger.node(id);
  NodeRow row{node_summary(id, ledger, engine.topology()), topology_path(node, engine.topology()),
              node.labels};
  set_health(id, ledger, cache, row);
  row.is_reserved = std::ranges::any_of(
      engine.reservations(), [&](const engine::Reservation& one) { return one.has_node(id); });
  for (const engine::SlotId slot : ledger.slots_on(id)) {
    const cache::PodRecord* pod = cache.pod(ledger.slot(slot).pod);
    if (!pod || !pod->entry || !pod->entry->is_ours) continue;
    const cache::WorkloadKey& workload = *cache.top_level_workload(*pod->entry).key;
    row.pods.push_back({workload.ns, workload.name, pod->first_rank + pod->rank.value_or(0)});
  }
  return row;
}

}  // namespace muster::status
