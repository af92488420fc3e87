#include "sim/fakes/operators.h"

#include <algorithm>

#include <fmt/format.h>

#include "sim/fakes/job_controller.h"

namespace muster::sim {
namespace {

using dialects::FrameworkJob;
using dialects::GangMode;
using dialects::Phase;
using dialects::Pod;
using dialects::Role;

std::string gang_of(const FrameworkJob& framework, const Pod& pod) {
  const std::string* number = pod.spec.labels.find(framework.gang_label);
  return number ? *number : "";
}

bool cannot_end(const Pod& pod, const FakeApiServer& server) {
  const dialects::NodeObject* node = server.node(pod.spec.node);
  return node && !pod.ended() && std::ranges::any_of(node->node.taints, &Taint::says_not_ready);
}

bool is_due(const FrameworkJob& framework, size_t role, const std::set<size_t>& finished) {
  return !finished.contains(role) &&
         std::ranges::includes(finished, framework.roles[role].depends_on);
}

// A role without pods in a sequence of roles, which JobSet counts as complete at once.
bool is_empty_step(const FrameworkJob& framework, size_t role) {
  return framework.roles[role].count() == 0 &&
         std::ranges::any_of(framework.roles,
                             [](const Role& one) { return !one.depends_on.empty(); });
}

// Takes out of `pods` the rest of each replica that has lost a host, since KubeRay deletes those.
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

FakeOperators::FakeOperators(FakeApiServer& server) : server_(server) { server.add_watcher(*this); }

void FakeOperators::changed(const dialects::Object& object) {
  if (const auto* pod = std::get_if<Pod>(&object)) return pod_changed(*pod, false);
  if (const auto* framework = std::get_if<FrameworkJob>(&object))
    timers_.set(FakeApiServer::key_of(*framework), server_.now());
  if (const auto* runtime = std::get_if<dialects::TrainingRuntime>(&object)) {
    runtimes_.set(*runtime);
    for (const auto& [key, owned] : pods_by_owner_) timers_.set(key, server_.now());
  }
}

void FakeOperators::deleted(const dialects::Object& object) {
  if (const auto* pod = std::get_if<Pod>(&object)) return pod_changed(*pod, true);
  if (std::holds_alternative<FrameworkJob>(object)) changed(object);
  if (const auto* runtime = std::get_if<dialects::TrainingRuntime>(&object))
    runtimes_.remove(*runtime);
}

void FakeOperators::pod_changed(const Pod& pod, bool gone) {
  if (!pod.owner || pod.owner->kind == dialects::kJobOwner) return;
  const std::string owner = FakeApiServer::key_of(pod.metadata.ns, *pod.owner);
  const std::string key = pod.metadata.key();
  OwnedPods& owned = pods_by_owner_[owner];
  if (pod.live() && !gone) {
    owned.live.insert(key);
  } else if (owned.live.erase(key) == 0) {
    if (!gone) return;
  } else if (pod.phase == Phase::Succeeded && !pod.told_to_stop) {
    owned.succeeded.insert(key);
  } else {
    ++owned.losses;
    owned.has_new_loss = true;
  }
  timers_.set(owner, server_.now());
}

void FakeOperators::run() {
  while (const std::optional<std::string> key = timers_.take_due(server_.now()))
    sync(*key, pods_by_owner_[*key]);
}

void FakeOperators::sync(const std::string& key, OwnedPods& owned) {
  const FrameworkJob* stored = server_.framework(key);
  Pods pods;
  for (const std::string& pod : owned.live) pods.push_back(server_.pod(pod));
  if (!owned.uid.empty() && (!stored || stored->metadata.uid != owned.uid)) {
    stop_pods(std::exchange(pods, {}), owned);
    owned = {};
  }
  if (!stored || stored->ended() || stored->delegated || stored->metadata.deleting) return;
  owned.uid = stored->metadata.uid;
  if (stored->volcano_job && server_.settings().volcano.controllers) return;
  FrameworkJob framework = *stored;
  runtimes_.apply(framework);
  if (framework.suspended) return stop_pods(pods, owned);
  if (!framework.error.empty() || framework.roles.empty()) return;

  std::map<std::string, Pods> gangs;
  for (const Pod* pod : pods) gangs[gang_of(framework, *pod)].push_back(pod);
  bool has_ended = framework.gangs > 0;
  for (int number = 0; number < framework.gangs; ++number) {
    const std::string gang = framework.gang == GangMode::PerReplica ? std::to_string(number) : "";
    has_ended &= sync_gang(framework, gang, std::exchange(gangs[gang], {}), owned);
  }
  for (const auto& [gang, surplus] : gangs) stop_pods(surplus, owned);
  owned.has_new_loss = false;
  if (has_ended)
    server_.edit<FrameworkJob>(key, [](FrameworkJob& job) { job.phase = Phase::Succeeded; });
}

// Returns whether the gang has ended. All its pods end at one instant, so one that has succeeded is
// enough to tell.
bool FakeOperators::sync_gang(const FrameworkJob& framework, const std::string& gang,
                              const Pods& pods, OwnedPods& owned) {
  const auto is_of_gang = [&](const std::string& key) {
    const Pod* pod = server_.pod(key);
    return pod && gang_of(framework, *pod) == gang;
  };
  if (owned.ended_gangs.contains(gang) || std::ranges::any_of(owned.succeeded, is_of_gang)) {
    if (framework.gang == GangMode::None && !pods.empty()) return false;
    stop_pods(pods, owned, true);
    if (finish_step(framework, owned)) return sync_gang(framework, gang, {}, owned);
    owned.ended_gangs.insert(gang);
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
    if (is_empty_step(framework, index) && is_due(framework, index, owned.finished_roles))
      owned.finished_roles.insert(index);
  }
  bool others_run = true;
  for (size_t index = 0; index < by_role.size(); ++index) {
    const Role& role = framework.roles[index];
    others_run &= role.starts_later || owned.finished_roles.contains(index) ||
                  std::ranges::count_if(by_role[index], &Pod::bound) >= role.minimum;
  }
  for (size_t index = 0; index < by_role.size(); ++index) {
    const Role& role = framework.roles[index];
    if ((others_run || !role.starts_later) && is_due(framework, index, owned.finished_roles))
      sync_role(framework, gang, role, by_role[index], owned);
  }
  return false;
}

// Marks the current roles as finished if other roles follow them, and returns whether any do.
bool FakeOperators::finish_step(const FrameworkJob& framework, OwnedPods& owned) {
  std::set<size_t> finished = owned.finished_roles;
  for (size_t role = 0; role < framework.roles.size(); ++role) {
    if (is_due(framework, role, owned.finished_roles)) finished.insert(role);
  }
  if (finished.size() >= framework.roles.size()) return false;
  owned.finished_roles = std::move(finished);
  owned.succeeded.clear();
  return true;
}

void FakeOperators::sync_role(const FrameworkJob& framework, const std::string& gang,
                              const Role& role, Pods pods, OwnedPods& owned) {
  if (owned.has_new_loss) stop_pods(take_broken_replicas(role, pods), owned);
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
  stop_pods(surplus, owned);
  // Pods of another scheduler would stay pending for ever, so they are not created.
  const bool is_ours = server_.settings().is_own_scheduler_name(role.pods.common->scheduler) ||
                       !framework.queue_request.queue.empty() ||
                       role.pods.common->has_admission_gate;
  if (!is_ours || owned.losses > FakeJobController::kMaxLossesPerPod * (1 + std::ssize(owned.live)))
    return;
  for (int at = 0; at < role.count(); ++at) {
    if (!taken[at]) add_pod(framework, gang, role, at);
  }
}

void FakeOperators::add_pod(const FrameworkJob& framework, const std::string& gang,
                            const Role& role, int position) {
  Pod pod = framework.new_pod(role);
  framework.add_name_label(pod);
  std::string stem = framework.metadata.name;
  if (!gang.empty()) stem += '-' + gang;
  if (framework.roles.size() > 1) stem += '-' + role.name;
  pod.metadata.name = fmt::format("{}-{}", stem, position);
  for (int attempt = 1; const Pod* namesake = server_.pod(pod.metadata.key()); ++attempt) {
    if (framework.has_fixed_pod_names && cannot_end(*namesake, server_)) return;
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
  pod.queue_request.edit().queue = framework.queue_request.queue;
  if (const std::string* own = role.pods.labels.find(dialects::kQueueNameLabel))
    pod.queue_request.edit().queue = *own;
  if (!webhooks_.admit(framework, role, position, pod)) return;
  server_.perform({{}, std::move(pod), server_.runs_for(framework.metadata.uid)});
}

void FakeOperators::stop_pods(const Pods& pods, OwnedPods& owned, bool has_succeeded) {
  for (const Pod* pod : pods) {
    const std::string key = pod->metadata.key();
    owned.live.erase(key);
    has_succeeded && pod->bound() ? server_.end_pod(key, Phase::Succeeded)
                                  : server_.delete_pod(key);
  }
}

}  // namespace muster::sim
