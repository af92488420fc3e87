#include "sim/fakes/kubelets.h"

#include <algorithm>

namespace muster::sim {
namespace {

using dialects::Phase;

// How long a pod tolerates a node that is not ready, unless the pod says otherwise. The API server
// adds this toleration.
constexpr Duration kDefaultTolerationTime = std::chrono::minutes(5);
constexpr int kExitCodeOfKilled = 137;
constexpr std::string_view kOutOfServiceTaint = "node.kubernetes.io/out-of-service";

Time eviction_time(const NodeRules& rules, const Taint& taint, Time now) {
  const auto toleration = std::ranges::find_if(
      rules.tolerations, [&](const Toleration& one) { return one.tolerates(taint); });
  if (toleration == rules.tolerations.end())
    return taint.says_not_ready() ? now + kDefaultTolerationTime : now;
  return toleration->duration ? now + std::max(*toleration->duration, Duration::zero()) : kNever;
}

}  // namespace

void FakeKubelets::changed(const dialects::Object& object) {
  if (const auto* pod = std::get_if<dialects::Pod>(&object)) pod_changed(*pod);
  if (const auto* node = std::get_if<dialects::NodeObject>(&object)) node_changed(node->node);
}

void FakeKubelets::deleted(const dialects::Object& object) {
  const dialects::ObjectMeta& metadata = dialects::metadata_of(object);
  if (std::holds_alternative<dialects::Pod>(object)) {
    removals_.erase(metadata.key());
    return forget(metadata.key());
  }
  if (!std::holds_alternative<dialects::NodeObject>(object)) return;
  node_changed({.name = metadata.name});
  for (const std::string& key : nodes_[metadata.name].pods) {
    PodState& state = running_.at(key);
    state.is_orphaned = true;
    schedule(key, state);
  }
}

void FakeKubelets::node_changed(const Node& node) {
  NodeState& host = nodes_[node.name];
  host = {.pods = std::move(host.pods)};
  for (const Taint& taint : node.taints) {
    host.is_ready &= !taint.says_not_ready();
    host.is_reachable &= taint.key != kUnreachableTaint;
    host.is_out_of_service |= taint.key == kOutOfServiceTaint;
    if (taint.effect == Effect::NoExecute || taint.says_not_ready())
      host.evicting_taints.push_back({taint.key, taint.value, Effect::NoExecute});
  }
  for (const std::string& key : host.pods) update_eviction_time(key, running_.at(key));
}

void FakeKubelets::pod_changed(const dialects::Pod& pod) {
  if (!pod.bound()) return;
  const std::string key = pod.metadata.key();
  if (pod.ended()) return forget(key);
  const auto [entry, added] = running_.try_emplace(key, PodState{pod.spec.node});
  PodState& state = entry->second;
  if (added) {
    state.is_rejected = options_.rejects && !has_room(pod);
    nodes_[state.node].pods.insert(key);
    const std::optional<Duration> runs_for = server_.runs_for(pod.metadata.uid);
    if (runs_for && !pod.start_delay) state.ends = server_.now() + *runs_for;
  }
  if (pod.metadata.deleting) {
    const Duration grace = pod.start_delay ? Duration{} : pod.spec.common->grace_period;
    state.leaves = std::min(state.leaves, server_.now() + grace);
  }
  update_eviction_time(key, state);
}

bool FakeKubelets::has_room(const dialects::Pod& pod) {
  const dialects::NodeObject* node = server_.node(pod.spec.node);
  Resources used = pod.spec.shape->requests;
  for (const std::string& other : nodes_[pod.spec.node].pods) {
    if (!running_.at(other).is_rejected) used.add(server_.pod(other)->spec.shape->requests);
  }
  return !node || node->node.allocatable.covers(used);
}

void FakeKubelets::forget(const std::string& pod) {
  const auto entry = running_.extract(pod);
  if (!entry) return;
  nodes_[entry.mapped().node].pods.erase(pod);
  timers_.erase(pod);
}

void FakeKubelets::set_end(const std::string& pod, Time end) {
  PodState& state = running_.at(pod);
  state.ends = end;
  schedule(pod, state);
}

void FakeKubelets::update_eviction_time(const std::string& key, PodState& state) {
  Time evicted = kNever;
  for (const Taint& taint : nodes_[state.node].evicting_taints) {
    const NodeRules& rules = server_.pod(key)->spec.shape->node_rules;
    evicted = std::min(evicted, eviction_time(rules, taint, server_.now()));
  }
  state.evicted = evicted == kNever ? kNever : std::min(state.evicted, evicted);
  schedule(key, state);
}

// Whether Kubernetes' pod garbage collector removes the pod, which needs no kubelet.
bool FakeKubelets::is_collected(const PodState& state) {
  const NodeState& host = nodes_[state.node];
  return state.is_orphaned || (state.leaves != kNever && host.is_out_of_service && !host.is_ready);
}

void FakeKubelets::schedule(const std::string& key, const PodState& state) {
  const NodeState& host = nodes_[state.node];
  const bool is_leaving = state.leaves != kNever;
  Time due = is_leaving ? kNever : state.evicted;
  if (host.is_reachable) due = std::min(due, is_leaving ? state.leaves : state.ends);
  if (is_collected(state) || state.is_rejected || state.seems_unready == host.is_ready)
    due = server_.now();
  timers_.set(key, due);
}

void FakeKubelets::advance(const std::string& key, PodState& state) {
  const NodeState& host = nodes_[state.node];
  if (is_collected(state)) {
    server_.disrupt_pod(key);
    server_.end_pod(key, Phase::Failed);
    server_.erase_pod(key);
  } else if (state.is_rejected) {
    if (state.leaves != kNever) removals_.set(key, server_.now());
    server_.reject_pod(key);
  } else if (state.seems_unready == host.is_ready) {
    state.seems_unready = !host.is_ready;
    server_.set_ready(key, host.is_ready);
  } else if (state.leaves != kNever) {
    const dialects::Pod& pod = *server_.pod(key);
    const int code = pod.start_delay ? kExitCodeOfKilled
                                     : pod.spec.common->simulated_behavior->exit_code_on_stop;
    server_.end_pod(key, code == 0 ? Phase::Succeeded : Phase::Failed, code);
    removals_.set(key, server_.now() + options_.time_to_remove);
  } else if (host.is_reachable && state.ends <= state.evicted) {
    server_.end_pod(key, Phase::Succeeded);
  } else {
    server_.disrupt_pod(key);
    server_.delete_pod(key);
  }
}

bool FakeKubelets::has_pods() const {
  return std::ranges::any_of(running_, [](const auto& one) { return one.second.leaves == kNever; });
}

void FakeKubelets::run() {
  while (const std::optional<std::string> key = timers_.take_due(server_.now()))
    advance(*key, running_.at(*key));
  while (const std::optional<std::string> key = removals_.take_due(server_.now()))
    server_.erase_pod(*key);
}

}  // namespace muster::sim
