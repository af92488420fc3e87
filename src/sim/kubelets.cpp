#include "sim/kubelets.h"

#include <algorithm>

namespace muster::sim {
namespace {

using dialects::Phase;

// What the API server gives every pod that does not say otherwise.
constexpr Duration kDefaultPatience = std::chrono::minutes(5);
constexpr int kExitCodeOfKilled = 137;
constexpr std::string_view kOutOfServiceTaint = "node.kubernetes.io/out-of-service";

Time eviction_time(const NodeRules& rules, const Taint& taint, Time now) {
  const auto toleration = std::ranges::find_if(
      rules.tolerations, [&](const Toleration& one) { return one.tolerates(taint); });
  if (toleration == rules.tolerations.end())
    return taint.says_not_ready() ? now + kDefaultPatience : now;
  return toleration->lasts ? now + std::max(*toleration->lasts, Duration::zero()) : kNever;
}

}  // namespace

void Kubelets::changed(const dialects::Object& object) {
  if (const auto* pod = std::get_if<dialects::Pod>(&object)) pod_changed(*pod);
  if (const auto* node = std::get_if<dialects::NodeObject>(&object)) node_changed(node->node);
}

void Kubelets::deleted(const dialects::Object& object) {
  const dialects::Metadata& metadata = dialects::metadata_of(object);
  if (std::holds_alternative<dialects::Pod>(object)) {
    removals_.erase(metadata.key());
    return forget(metadata.key());
  }
  if (!std::holds_alternative<dialects::NodeObject>(object)) return;
  node_changed({.name = metadata.name});
  for (const std::string& key : hosts_[metadata.name].pods) {
    Running& running = running_.at(key);
    running.is_orphaned = true;
    schedule(key, running);
  }
}

void Kubelets::node_changed(const Node& node) {
  Host& host = hosts_[node.name];
  host = {.pods = std::move(host.pods)};
  for (const Taint& taint : node.taints) {
    host.is_ready &= !taint.says_not_ready();
    host.is_reachable &= taint.key != kUnreachableTaint;
    host.is_out_of_service |= taint.key == kOutOfServiceTaint;
    if (taint.effect == Effect::NoExecute || taint.says_not_ready())
      host.evicting_taints.push_back({taint.key, taint.value, Effect::NoExecute});
  }
  for (const std::string& key : host.pods) heed_taints(key, running_.at(key));
}

void Kubelets::pod_changed(const dialects::Pod& pod) {
  if (!pod.bound()) return;
  const std::string key = pod.metadata.key();
  if (pod.ended()) return forget(key);
  const auto [entry, added] = running_.try_emplace(key, Running{pod.spec.node});
  Running& running = entry->second;
  if (added) {
    running.is_rejected = rigor_.rejects && !has_room(pod);
    hosts_[running.node].pods.insert(key);
    const std::optional<Duration> runs_for = cluster_.runs_for(pod.metadata.uid);
    if (runs_for && !pod.start_delay) running.ends = cluster_.now() + *runs_for;
  }
  if (pod.metadata.deleting) {
    const Duration grace = pod.start_delay ? Duration{} : pod.spec.common->grace_period;
    running.leaves = std::min(running.leaves, cluster_.now() + grace);
  }
  heed_taints(key, running);
}

bool Kubelets::has_room(const dialects::Pod& pod) {
  const dialects::NodeObject* node = cluster_.node(pod.spec.node);
  Resources used = pod.spec.shape->requests;
  for (const std::string& other : hosts_[pod.spec.node].pods) {
    if (!running_.at(other).is_rejected) used.add(cluster_.pod(other)->spec.shape->requests);
  }
  return !node || node->node.allocatable.covers(used);
}

void Kubelets::forget(const std::string& pod) {
  const auto entry = running_.extract(pod);
  if (!entry) return;
  hosts_[entry.mapped().node].pods.erase(pod);
  agenda_.erase(pod);
}

void Kubelets::set_end(const std::string& pod, Time end) {
  Running& running = running_.at(pod);
  running.ends = end;
  schedule(pod, running);
}

void Kubelets::heed_taints(const std::string& key, Running& running) {
  Time evicted = kNever;
  for (const Taint& taint : hosts_[running.node].evicting_taints) {
    const NodeRules& rules = cluster_.pod(key)->spec.shape->node_rules;
    evicted = std::min(evicted, eviction_time(rules, taint, cluster_.now()));
  }
  running.evicted = evicted == kNever ? kNever : std::min(running.evicted, evicted);
  schedule(key, running);
}

// By Kubernetes' collector of pods, which needs no kubelet.
bool Kubelets::is_collected(const Running& running) {
  const Host& host = hosts_[running.node];
  return running.is_orphaned ||
         (running.leaves != kNever && host.is_out_of_service && !host.is_ready);
}

void Kubelets::schedule(const std::string& key, const Running& running) {
  const Host& host = hosts_[running.node];
  const bool is_leaving = running.leaves != kNever;
  Time due = is_leaving ? kNever : running.evicted;
  if (host.is_reachable) due = std::min(due, is_leaving ? running.leaves : running.ends);
  if (is_collected(running) || running.is_rejected || running.seems_unready == host.is_ready)
    due = cluster_.now();
  agenda_.set(key, due);
}

void Kubelets::advance(const std::string& key, Running& running) {
  const Host& host = hosts_[running.node];
  if (is_collected(running)) {
    cluster_.disrupt_pod(key);
    cluster_.end_pod(key, Phase::Failed);
    cluster_.erase_pod(key);
  } else if (running.is_rejected) {
    if (running.leaves != kNever) removals_.set(key, cluster_.now());
    cluster_.reject_pod(key);
  } else if (running.seems_unready == host.is_ready) {
    running.seems_unready = !host.is_ready;
    cluster_.set_ready(key, host.is_ready);
  } else if (running.leaves != kNever) {
    const dialects::Pod& pod = *cluster_.pod(key);
    const int code =
        pod.start_delay ? kExitCodeOfKilled : pod.spec.common->conduct->exit_code_on_stop;
    cluster_.end_pod(key, code == 0 ? Phase::Succeeded : Phase::Failed, code);
    removals_.set(key, cluster_.now() + rigor_.time_to_remove);
  } else if (host.is_reachable && running.ends <= running.evicted) {
    cluster_.end_pod(key, Phase::Succeeded);
  } else {
    cluster_.disrupt_pod(key);
    cluster_.delete_pod(key);
  }
}

bool Kubelets::has_pods() const {
  return std::ranges::any_of(running_, [](const auto& one) { return one.second.leaves == kNever; });
}

void Kubelets::run() {
  while (const std::optional<std::string> key = agenda_.take_due(cluster_.now()))
    advance(*key, running_.at(*key));
  while (const std::optional<std::string> key = removals_.take_due(cluster_.now()))
    cluster_.erase_pod(*key);
}

}  // namespace muster::sim
