#include "sim/operators.h"

#include <algorithm>

#include <fmt/format.h>

#include "sim/job_controller.h"

namespace muster::sim {
namespace {

using dialects::Framework;
using dialects::Gang;
using dialects::Phase;
using dialects::Pod;
using dialects::Role;

std::string gang_of(const Framework& framework, const Pod& pod) {
  const std::string* number = pod.spec.labels.find(framework.gang_label);
  return number ? *number : "";
}

bool cannot_end(const Pod& pod, const Cluster& cluster) {
  const dialects::NodeObject* node = cluster.node(pod.spec.node);
  return node && !pod.ended() && std::ranges::any_of(node->node.taints, &Taint::says_not_ready);
}

bool is_due(const Framework& framework, size_t role, const std::set<size_t>& finished) {
  return !finished.contains(role) && std::ranges::includes(finished, framework.roles[role].follows);
}

// JobSet takes it as complete at once.
bool is_empty_step(const Framework& framework, size_t role) {
  return framework.roles[role].count() == 0 &&
         std::ranges::any_of(framework.roles, [](const Role& one) { return !one.follows.empty(); });
}

// KubeRay deletes the rest of a replica that has lost a host.
std::vector<const Pod*> take_broken_replicas(const Role& role, std::vector<const Pod*>& pods) {
  std::map<std::optional<int>, int> hosts;
  for (const Pod* pod : pods) ++hosts[role.step_of(*pod)];
  const auto broken = std::ranges::stable_partition(pods, [&](const Pod* pod) {
    return !role.step_of(*pod) || hosts[role.step_of(*pod)] >= role.size;
  });
  std::vector<const Pod*> taken(broken.begin(), broken.end());
  pods.erase(broken.begin(), broken.end());
  return taken;
}

}  // namespace

Operators::Operators(Cluster& cluster) : cluster_(cluster) { cluster.add_watcher(*this); }

void Operators::changed(const dialects::Object& object) {
  if (const auto* pod = std::get_if<Pod>(&object)) return pod_changed(*pod, false);
  if (const auto* framework = std::get_if<Framework>(&object))
    agenda_.set(Cluster::key_of(*framework), cluster_.now());
  if (const auto* runtime = std::get_if<dialects::TrainingRuntime>(&object)) {
    runtimes_.set(*runtime);
    for (const auto& [key, brood] : broods_) agenda_.set(key, cluster_.now());
  }
}

void Operators::deleted(const dialects::Object& object) {
  if (const auto* pod = std::get_if<Pod>(&object)) return pod_changed(*pod, true);
  if (std::holds_alternative<Framework>(object)) changed(object);
  if (const auto* runtime = std::get_if<dialects::TrainingRuntime>(&object))
    runtimes_.remove(*runtime);
}

void Operators::pod_changed(const Pod& pod, bool gone) {
  if (!pod.owner || pod.owner->kind == dialects::kJobOwner) return;
  const std::string owner = Cluster::key_of(pod.metadata.space, *pod.owner);
  const std::string key = pod.metadata.key();
  Brood& brood = broods_[owner];
  if (pod.live() && !gone) {
    brood.live.insert(key);
  } else if (brood.live.erase(key) == 0) {
    if (!gone) return;
  } else if (pod.phase == Phase::Succeeded && !pod.told_to_stop) {
    brood.succeeded.insert(key);
  } else {
    ++brood.losses;
    brood.has_new_loss = true;
  }
  agenda_.set(owner, cluster_.now());
}

void Operators::run() {
  while (const std::optional<std::string> key = agenda_.take_due(cluster_.now()))
    sync(*key, broods_[*key]);
}

void Operators::sync(const std::string& key, Brood& brood) {
  const Framework* stored = cluster_.framework(key);
  Pods pods;
  for (const std::string& pod : brood.live) pods.push_back(cluster_.pod(pod));
  if (!brood.uid.empty() && (!stored || stored->metadata.uid != brood.uid)) {
    clear(std::exchange(pods, {}), brood);
    brood = {};
  }
  if (!stored || stored->ended() || stored->delegated || stored->metadata.deleting) return;
  brood.uid = stored->metadata.uid;
  if (stored->volcano_job && cluster_.settings().volcano.controllers) return;
  Framework framework = *stored;
  runtimes_.apply(framework);
  if (framework.suspended) return clear(pods, brood);
  if (!framework.problem.empty() || framework.roles.empty()) return;

  std::map<std::string, Pods> gangs;
  for (const Pod* pod : pods) gangs[gang_of(framework, *pod)].push_back(pod);
  bool has_ended = framework.gangs > 0;
  for (int number = 0; number < framework.gangs; ++number) {
    const std::string gang = framework.gang == Gang::PerReplica ? std::to_string(number) : "";
    has_ended &= sync_gang(framework, gang, std::exchange(gangs[gang], {}), brood);
  }
  for (const auto& [gang, surplus] : gangs) clear(surplus, brood);
  brood.has_new_loss = false;
  if (has_ended) cluster_.end_framework(key);
}

// Returns whether it has ended. All pods of a gang end at one instant, so the first tells.
bool Operators::sync_gang(const Framework& framework, const std::string& gang, const Pods& pods,
                          Brood& brood) {
  const auto is_of_gang = [&](const std::string& key) {
    const Pod* pod = cluster_.pod(key);
    return pod && gang_of(framework, *pod) == gang;
  };
  if (brood.ended_gangs.contains(gang) || std::ranges::any_of(brood.succeeded, is_of_gang)) {
    if (framework.gang == Gang::None && !pods.empty()) return false;
    clear(pods, brood, true);
    if (finish_step(framework, brood)) return sync_gang(framework, gang, {}, brood);
    brood.ended_gangs.insert(gang);
    return true;
  }
  std::vector<Pods> by_role(framework.roles.size());
  for (const Pod* pod : pods) {
    const std::vector<size_t> roles = framework.roles_of(*pod);
    const auto open = std::ranges::find_if(roles, [&](size_t index) {
      return std::ssize(by_role[index]) < framework.roles[index].count();
    });
    if (!roles.empty()) by_role[open == roles.end() ? roles[0] : *open].push_back(pod);
  }
  for (size_t index = 0; index < by_role.size(); ++index) {
    if (is_empty_step(framework, index) && is_due(framework, index, brood.finished_roles))
      brood.finished_roles.insert(index);
  }
  bool others_run = true;
  for (size_t index = 0; index < by_role.size(); ++index) {
    const Role& role = framework.roles[index];
    others_run &= role.later || brood.finished_roles.contains(index) ||
                  std::ranges::count_if(by_role[index], &Pod::bound) >= role.minimum;
  }
  for (size_t index = 0; index < by_role.size(); ++index) {
    const Role& role = framework.roles[index];
    if ((others_run || !role.later) && is_due(framework, index, brood.finished_roles))
      sync_role(framework, gang, role, by_role[index], brood);
  }
  return false;
}

// Returns whether there is another.
bool Operators::finish_step(const Framework& framework, Brood& brood) {
  std::set<size_t> finished = brood.finished_roles;
  for (size_t role = 0; role < framework.roles.size(); ++role) {
    if (is_due(framework, role, brood.finished_roles)) finished.insert(role);
  }
  if (finished.size() >= framework.roles.size()) return false;
  brood.finished_roles = std::move(finished);
  brood.succeeded.clear();
  return true;
}

void Operators::sync_role(const Framework& framework, const std::string& gang, const Role& role,
                          Pods pods, Brood& brood) {
  if (brood.has_new_loss) clear(take_broken_replicas(role, pods), brood);
  const auto position = [&](const Pod* pod) {
    return role.step_of(*pod) ? *role.step_of(*pod) * role.size
                              : role.position_of(*pod).value_or(0);
  };
  std::ranges::sort(pods, {}, [&](const Pod* pod) {
    return std::tuple(role.is_ranked() ? position(pod) : 0, !pod->bound(),
                      pod->metadata.name.size(), pod->metadata.name);
  });
  std::vector<bool> taken(role.count());
  Pods surplus;
  for (const Pod* pod : pods) {
    int at = position(pod);
    while (!role.is_ranked() && at < role.count() && taken[at]) ++at;
    at < role.count() ? static_cast<void>(taken[at] = true) : surplus.push_back(pod);
  }
  clear(surplus, brood);
  // The pods of another scheduler would wait for ever, and mean nothing here.
  const bool is_ours = cluster_.settings().answers_to(role.pods.common->scheduler) ||
                       !framework.queueing.queue.empty() || role.pods.common->awaits_release;
  if (!is_ours || brood.losses > JobController::kMaxLossesPerPod * (1 + std::ssize(brood.live)))
    return;
  for (int at = 0; at < role.count(); ++at) {
    if (!taken[at]) add_pod(framework, gang, role, at);
  }
}

void Operators::add_pod(const Framework& framework, const std::string& gang, const Role& role,
                        int position) {
  Pod pod = framework.new_pod(role);
  framework.add_name_label(pod);
  std::string stem = framework.metadata.name;
  if (!gang.empty()) stem += '-' + gang;
  if (framework.roles.size() > 1) stem += '-' + role.name;
  pod.metadata.name = fmt::format("{}-{}", stem, position);
  for (int attempt = 1; const Pod* namesake = cluster_.pod(pod.metadata.key()); ++attempt) {
    if (framework.has_fixed_pod_names && cannot_end(*namesake, cluster_)) return;
    pod.metadata.name = fmt::format("{}-{}-{}", stem, position, attempt);
  }
  const auto label = [&](const std::string& key, std::string value) {
    if (!key.empty()) pod.spec.labels.set(key, std::move(value));
  };
  label(framework.gang_label, gang);
  label(role.replica_label, std::to_string(role.first_replica + position / role.size));
  label(role.step_label, std::to_string(position / role.size));
  label(role.index_label, std::to_string(position % role.size));
  if (!role.index_label.empty()) pod.completion_index = position % role.size;
  pod.queueing.edit().queue = framework.queueing.queue;
  if (const std::string* own = role.pods.labels.find(dialects::kQueueNameLabel))
    pod.queueing.edit().queue = *own;
  if (!webhooks_.admit(framework, role, position, pod)) return;
  cluster_.perform({{}, std::move(pod), cluster_.runs_for(framework.metadata.uid)});
}

void Operators::clear(const Pods& pods, Brood& brood, bool has_succeeded) {
  for (const Pod* pod : pods) {
    const std::string key = pod->metadata.key();
    brood.live.erase(key);
    has_succeeded && pod->bound() ? cluster_.end_pod(key, Phase::Succeeded)
                                  : cluster_.delete_pod(key);
  }
}

}  // namespace muster::sim
