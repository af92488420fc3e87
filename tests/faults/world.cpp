#include "faults/world.h"

#include "faults/manifests.h"
#include "faults/yaml.h"

namespace muster::faults {
namespace {

// What Kubernetes' collector of pods waits for a node that does not exist.
constexpr Duration kPatienceWithNodes = std::chrono::seconds(40);
constexpr Duration kTimeToCollect = std::chrono::seconds(1);

// The stand-in would reject a pod whose GPUs are not in its node's allocatable, as those of DRA are
// not.
sim::Kubelets::Rigor rigor_for(const Story& story) {
  sim::Kubelets::Rigor rigor = sim::Kubelets::kRealistic;
  rigor.rejects = story.family != Family::Devices;
  return rigor;
}

}  // namespace

World::World(const Story& story, sim::Cluster& cluster, Dice& dice)
    : story_(story), cluster_(cluster), dice_(dice), kubelets_(cluster, rigor_for(story)) {
  cluster.add_watcher(*this);
  if (story.family == Family::Devices) cluster.add_watcher(collector_);
  calendar_.at(kBeginning, [this] {
    std::string manifests = setting_of(story_);
    for (const Machine& machine : story_.machines)
      manifests += manifest_of(machine, Machine::State::Well);
    apply_yaml(cluster_, manifests, {}, false);
  });
  for (size_t task = 0; task < story.tasks.size(); ++task) {
    calendar_.at(story.tasks[task].submitted, [this, task] { submit(task); });
    for (const auto& [at, pods] : story.tasks[task].resizes)
      calendar_.at(at, [this, task] { resize(task); });
    if (story.tasks[task].deleted != kNever)
      calendar_.at(story.tasks[task].deleted, [this, task] { withdraw(task); });
  }
  for (const Mishap& mishap : story.mishaps) {
    calendar_.at(mishap.at, [this, &mishap] {
      apply_yaml(cluster_, manifest_of(story_.machines[mishap.machine], mishap.state), {},
                 mishap.state == Machine::State::Gone);
    });
  }
  for (const Time time : story.pod_losses) calendar_.at(time, [this] { lose_a_pod(); });
}

void World::submit(size_t task) {
  const Task& work = story_.tasks[task];
  if (work.kind != Task::Kind::Foreign)
    return apply_yaml(cluster_, manifest_of(story_, task, cluster_.now()), work.runs_for, false);
  const std::string& node = story_.machines[dice_.below(story_.machines.size())].name;
  if (free_gpus(node) >= work.gpus)
    apply_yaml(cluster_, manifest_of(story_, task, cluster_.now(), node), work.runs_for, false);
}

// To apply work that has ended would be to submit it again.
void World::resize(size_t task) {
  if (!ended_.contains(story_.tasks[task].name)) submit(task);
}

void World::withdraw(size_t task) {
  apply_yaml(cluster_, manifest_of(story_, task, cluster_.now()), {}, true);
}

void World::lose_a_pod() {
  std::vector<std::string> pods;
  std::ranges::copy_if(pods_, std::back_inserter(pods),
                       [&](const std::string& key) { return cluster_.pod(key)->live(); });
  if (pods.empty()) return;
  const std::string& key = pods[dice_.below(pods.size())];
  // More would use up a Job's retries, which is the user's own doing.
  const auto& owner = cluster_.pod(key)->owner;
  if (!owner || ++losses_[owner->uid] <= kMostLosses) cluster_.delete_pod(key);
}

void World::touch(const dialects::Metadata& object) {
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

control::Outcome World::perform(const control::Write& write) {
  if (const auto* resize = std::get_if<control::Resize>(&write.action))
    return provider_.resize(*resize);
  // Kubernetes' controller frees a second volume that is given to a claim. Its stand-in would bind
  // the claim again.
  if (const auto* give = std::get_if<control::GiveVolume>(&write.action)) {
    const dialects::Claim* claim = cluster_.volume_claim(give->claim.key());
    if (claim->bound &&
        cluster_.volume(give->object.name)->metadata.version == give->object.version) {
      touch(give->object);
      return {};
    }
  }
  return cluster_.perform(write);
}

void World::changed(const dialects::Object& object) {
  const dialects::Metadata& metadata = dialects::metadata_of(object);
  const dialects::Submission* work = std::get_if<dialects::Job>(&object);
  if (!work) work = std::get_if<dialects::Framework>(&object);
  if (work) {
    ended_.erase(metadata.name);
    if (work->ended()) ended_.insert(metadata.name);
  }
  const auto* pod = std::get_if<dialects::Pod>(&object);
  const bool is_workload = std::holds_alternative<dialects::WorkloadObject>(object);
  if ((pod && pods_.insert(metadata.key()).second && pod->owner) ||
      (is_workload && workloads_.insert(metadata.key()).second))
    calendar_.at(cluster_.now() + kTimeToCollect, [this] { collect_orphans(); });
  if (!pod || !pod->bound() || !arrived_.insert(metadata.uid).second) return;
  if (cluster_.node(pod->spec.node)) return;
  calendar_.at(cluster_.now() + kPatienceWithNodes,
               [this, key = metadata.key(), uid = metadata.uid] { collect_if_homeless(key, uid); });
}

void World::deleted(const dialects::Object& object) {
  const dialects::Metadata& metadata = dialects::metadata_of(object);
  if (std::holds_alternative<dialects::Pod>(object)) pods_.erase(metadata.key());
  if (std::holds_alternative<dialects::WorkloadObject>(object)) workloads_.erase(metadata.key());
  gone_.insert(metadata.uid);
  calendar_.at(cluster_.now() + kTimeToCollect, [this] { collect_orphans(); });
}

void World::collect_if_homeless(const std::string& key, const std::string& uid) {
  const dialects::Pod* known = cluster_.pod(key);
  if (!known || known->metadata.uid != uid || known->ended() || cluster_.node(known->spec.node))
    return;
  cluster_.disrupt_pod(key);
  cluster_.end_pod(key, dialects::Phase::Failed);
  cluster_.erase_pod(key);
}

void World::collect_orphans() {
  const auto is_gone = [&](const dialects::Owner& owner) { return gone_.contains(owner.uid); };
  for (const std::string& key : std::set(pods_)) {
    const Boxed<dialects::Owner>& owner = cluster_.pod(key)->owner;
    if (owner && is_gone(*owner)) cluster_.delete_pod(key);
  }
  for (const std::string& key : std::set(workloads_)) {
    const dialects::WorkloadObject& workload = *cluster_.workload(key);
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
  while (wake() <= cluster_.now()) {
    calendar_.run_one(cluster_.now());
    kubelets_.run();
    jobs_.run();
    operators_.run();
    claims_.run();
    collector_.run();
    provider_.run();
  }
}

Time World::wake() const {
  return std::min({calendar_.wake(), kubelets_.wake(), jobs_.wake(), operators_.wake(),
                   claims_.wake(), collector_.wake(), provider_.wake()});
}

}  // namespace muster::faults
