#include "sim/kubelets.h"

#include <algorithm>

namespace muster::sim {
namespace {

// What the API server gives every pod that does not say otherwise.
constexpr Duration kDefaultPatience = std::chrono::minutes(5);

bool is_unready(const Taint& taint) {
  return taint.key == kNotReadyTaint || taint.key == kUnreachableTaint;
}

std::vector<Taint> evicting_taints(const Node& node) {
  std::vector<Taint> taints;
  for (const Taint& taint : node.taints) {
    if (taint.effect == Effect::NoExecute || is_unready(taint)) {
      taints.push_back({taint.key, taint.value, Effect::NoExecute});
    }
  }
  return taints;
}

Time eviction_time(const NodeRules& rules, const Taint& taint, Time now) {
  const auto toleration = std::ranges::find_if(
      rules.tolerations, [&](const Toleration& one) { return one.tolerates(taint); });
  if (toleration == rules.tolerations.end())
    return is_unready(taint) ? now + kDefaultPatience : now;
  return toleration->lasts ? now + std::max(*toleration->lasts, Duration::zero()) : kNever;
}

}  // namespace

void Kubelets::changed(const dialects::Object& object) {
  if (const auto* pod = std::get_if<dialects::Pod>(&object)) return pod_changed(*pod);
  const auto* node = std::get_if<dialects::NodeObject>(&object);
  if (!node) return;
  evicting_taints_[node->node.name] = evicting_taints(node->node);
  for (const std::string& key : pods_by_node_[node->node.name]) heed_taints(key, running_.at(key));
}

void Kubelets::deleted(const dialects::Object& object) {
  const dialects::Metadata& metadata = dialects::metadata_of(object);
  if (std::holds_alternative<dialects::Pod>(object)) return forget(metadata.key());
  if (!std::holds_alternative<dialects::NodeObject>(object)) return;
  evicting_taints_.erase(metadata.name);
  for (const std::string& key : pods_by_node_[metadata.name]) {
    Running& running = running_.at(key);
    running.leaves = cluster_.now();
    schedule(key, running);
  }
}

void Kubelets::pod_changed(const dialects::Pod& pod) {
  if (!pod.bound()) return;
  const std::string key = pod.metadata.key();
  if (pod.ended()) return forget(key);
  const auto [entry, added] = running_.try_emplace(key, Running{pod.spec.node});
  Running& running = entry->second;
  if (added) {
    pods_by_node_[running.node].insert(key);
    const std::optional<Duration> runs_for = cluster_.runs_for(pod.metadata.uid);
    if (runs_for) running.ends = cluster_.now() + *runs_for;
  }
  if (pod.metadata.deleting) {
    running.leaves = std::min(running.leaves, cluster_.now() + pod.spec.common->grace_period);
  }
  heed_taints(key, running);
}

void Kubelets::forget(const std::string& pod) {
  const auto entry = running_.extract(pod);
  if (!entry) return;
  pods_by_node_[entry.mapped().node].erase(pod);
  agenda_.erase(pod);
}

void Kubelets::set_end(const std::string& pod, Time end) {
  Running& running = running_.at(pod);
  running.ends = end;
  schedule(pod, running);
}

void Kubelets::heed_taints(const std::string& key, Running& running) {
  Time evicted = kNever;
  for (const Taint& taint : evicting_taints_[running.node]) {
    const NodeRules& rules = cluster_.pod(key)->spec.shape->node_rules;
    evicted = std::min(evicted, eviction_time(rules, taint, cluster_.now()));
  }
  running.evicted = evicted == kNever ? kNever : std::min(running.evicted, evicted);
  schedule(key, running);
}

void Kubelets::schedule(const std::string& key, const Running& running) {
  agenda_.set(key,
              running.leaves != kNever ? running.leaves : std::min(running.ends, running.evicted));
}

void Kubelets::run() {
  while (const std::optional<std::string> key = agenda_.take_due(cluster_.now())) {
    const Running& running = running_.at(*key);
    if (running.leaves != kNever) {
      cluster_.erase_pod(*key);
    } else if (running.ends <= running.evicted) {
      cluster_.end_pod(*key, dialects::Phase::Succeeded);
    } else {
      cluster_.delete_pod(*key);
    }
  }
}

}  // namespace muster::sim
