#include "faults/world.h"

#include "faults/manifests.h"
#include "faults/yaml.h"

namespace muster::faults {
namespace {

// How long Kubernetes' pod garbage collector waits for a node that does not exist.
constexpr Duration kMissingNodeTimeout = std::chrono::seconds(40);
constexpr Duration kTimeToCollect = std::chrono::seconds(1);

// With devices the fake kubelets reject no pod, because DRA's GPUs are not in a node's allocatable.
sim::FakeKubelets::Options kubelet_options_for(const FaultScenario& scenario) {
  sim::FakeKubelets::Options options = sim::FakeKubelets::kRealistic;
  options.rejects = scenario.family != Family::Devices;
  return options;
}

}  // namespace

World::World(const FaultScenario& scenario, sim::FakeApiServer& cluster, Random& random)
    : scenario_(scenario),
      cluster_(cluster),
      random_(random),
      kubelets_(cluster, kubelet_options_for(scenario)) {
  cluster.add_watcher(*this);
  if (scenario.family == Family::Devices) cluster.add_watcher(collector_);
  event_schedule_.at(kBeginning, [this] {
    std::string manifests = setting_of(scenario_);
    for (const Machine& machine : scenario_.machines)
      manifests += manifest_of(machine, Machine::State::Well);
    apply_yaml(cluster_, manifests, {}, false);
  });
  for (size_t task = 0; task < scenario.tasks.size(); ++task) {
    event_schedule_.at(scenario.tasks[task].submitted, [this, task] { submit(task); });
    for (const auto& [at, pods] : scenario.tasks[task].resizes)
      event_schedule_.at(at, [this, task] { resize(task); });
    if (scenario.tasks[task].deleted != kNever)
      event_schedule_.at(scenario.tasks[task].deleted, [this, task] { withdraw(task); });
  }
  for (const NodeFault& node_fault : scenario.node_faults) {
    event_schedule_.at(node_fault.at, [this, &node_fault] {
      apply_yaml(cluster_, manifest_of(scenario_.machines[node_fault.machine], node_fault.state),
                 {}, node_fault.state == Machine::State::Gone);
    });
  }
  for (const Time time : scenario.pod_losses) event_schedule_.at(time, [this] { lose_a_pod(); });
}

void World::submit(size_t task) {
  const Task& work = scenario_.tasks[task];
  if (work.kind != Task::Kind::Foreign)
    return apply_yaml(cluster_, manifest_of(scenario_, task, cluster_.now()), work.runs_for, false);
  const std::string& node = scenario_.machines[random_.below(scenario_.machines.size())].name;
  if (free_gpus(node) >= work.gpus)
    apply_yaml(cluster_, manifest_of(scenario_, task, cluster_.now(), node), work.runs_for, false);
}

// Work that has ended is not resized, because applying it would submit it again.
void World::resize(size_t task) {
  if (!ended_.contains(scenario_.tasks[task].name)) submit(task);
}

void World::withdraw(size_t task) {
  apply_yaml(cluster_, manifest_of(scenario_, task, cluster_.now()), {}, true);
}

void World::lose_a_pod() {
  std::vector<std::string> pods;
  std::ranges::copy_if(pods_, std::back_inserter(pods),
                       [&](const std::string& key) { return cluster_.pod(key)->live(); });
  if (pods.empty()) return;
  const std::string& key = pods[random_.below(pods.size())];
  // Losses are limited, because more would use up a Job's retries through no fault of Muster's.
  const auto& owner = cluster_.pod(key)->owner;
  if (!owner || ++losses_[owner->uid] <= kMostLosses) cluster_.delete_pod(key);
}

void World::touch(const dialects::ObjectMeta& object) {
  const auto update = [&](const auto* known) {
    if (known && known->metadata.uid == object.uid) cluster_.update(*known);
  };
  update(cluster_.pod(object.key()));
  update(cluster_.job(object.key()));
  update(cluster_.workload(object.key()));
  update(cluster_.device_claim(object.key()));
  update(cluster_.volume_claim(object.key()));
  update(cluster_.volume(object.key()));
}

controllers::Outcome World::perform(const controllers::Write& write) {
  if (const auto* resize = std::get_if<dialects::ResizeNodeGroup>(&write.action))
    return provider_.resize(*resize);
  // Kubernetes' controller frees a second volume that is given to a claim. Its stand-in would bind
  // the claim again.
  if (const auto* give = std::get_if<dialects::BindVolume>(&write.action)) {
    const dialects::PersistentVolumeClaim* claim = cluster_.volume_claim(give->claim.key());
    if (claim->bound && cluster_.volume(give->object.name)->metadata.resource_version ==
                            give->object.resource_version) {
      touch(give->object);
      return {};
    }
  }
  return cluster_.perform(write);
}

void World::changed(const dialects::Object& object) {
  const dialects::ObjectMeta& metadata = dialects::metadata_of(object);
  const dialects::OwnerObject* work = std::get_if<dialects::Job>(&object);
  if (!work) work = std::get_if<dialects::FrameworkJob>(&object);
  if (work) {
    ended_.erase(metadata.name);
    if (work->ended()) ended_.insert(metadata.name);
  }
  const auto* pod = std::get_if<dialects::Pod>(&object);
  const bool is_workload = std::holds_alternative<dialects::KueueWorkload>(object);
  if ((pod && pods_.insert(metadata.key()).second && pod->owner) ||
      (is_workload && workloads_.insert(metadata.key()).second))
    event_schedule_.at(cluster_.now() + kTimeToCollect, [this] { collect_orphans(); });
  if (!pod || !pod->bound() || !arrived_.insert(metadata.uid).second) return;
  if (cluster_.node(pod->spec.node)) return;
  event_schedule_.at(
      cluster_.now() + kMissingNodeTimeout,
      [this, key = metadata.key(), uid = metadata.uid] { collect_if_node_is_gone(key, uid); });
}

void World::deleted(const dialects::Object& object) {
  const dialects::ObjectMeta& metadata = dialects::metadata_of(object);
  if (std::holds_alternative<dialects::Pod>(object)) pods_.erase(metadata.key());
  if (std::holds_alternative<dialects::KueueWorkload>(object)) workloads_.erase(metadata.key());
  gone_.insert(metadata.uid);
  event_schedule_.at(cluster_.now() + kTimeToCollect, [this] { collect_orphans(); });
}

void World::collect_if_node_is_gone(const std::string& key, const std::string& uid) {
  const dialects::Pod* known = cluster_.pod(key);
  if (!known || known->metadata.uid != uid || known->ended() || cluster_.node(known->spec.node))
    return;
  cluster_.disrupt_pod(key);
  cluster_.end_pod(key, dialects::Phase::Failed);
  cluster_.erase_pod(key);
}

void World::collect_orphans() {
  const auto is_gone = [&](const dialects::OwnerReference& owner) {
    return gone_.contains(owner.uid);
  };
  for (const std::string& key : std::set(pods_)) {
    const CopyOnWrite<dialects::OwnerReference>& owner = cluster_.pod(key)->owner;
    if (owner && is_gone(*owner)) cluster_.delete_pod(key);
  }
  for (const std::string& key : std::set(workloads_)) {
    const dialects::KueueWorkload& workload = *cluster_.workload(key);
    if (std::ranges::all_of(workload.owners, is_gone))
      cluster_.perform({.object = workload, .deletes = true});
  }
}

Amount World::free_gpus(const std::string& node) const {
  const dialects::NodeObject* known = cluster_.node(node);
  Amount free = known ? known->node.allocatable[kGpu] : 0;
  for (const std::string& key : pods_) {
    const dialects::Pod& pod = *cluster_.pod(key);
    if (pod.spec.node == node && !pod.ended()) free -= pod.spec.shape->requests[kGpu];
  }
  return free;
}

void World::run() {
  while (next_deadline() <= cluster_.now()) {
    event_schedule_.run_one(cluster_.now());
    kubelets_.run();
    jobs_.run();
    operators_.run();
    claims_.run();
    collector_.run();
    provider_.run();
  }
}

Time World::next_deadline() const {
  return std::min({event_schedule_.next_deadline(), kubelets_.next_deadline(),
                   jobs_.next_deadline(), operators_.next_deadline(), claims_.next_deadline(),
                   collector_.next_deadline(), provider_.next_deadline()});
}

}  // namespace muster::faults
