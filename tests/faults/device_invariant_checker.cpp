#include "faults/device_invariant_checker.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "faults/device_manifests.h"
#include "faults/free_room.h"
#include "faults/manifests.h"

namespace muster::faults {
namespace {

// These limits detect a loop: without faults, a scenario's dozen workloads need far fewer.
constexpr int kMostStarts = 20;
constexpr int kMostPurchases = 40;

std::string_view name_of(Task::Request request) {
  return std::array{"limit", "fraction", "vGPU", "claim template", "named claim"}.at(
      static_cast<size_t>(request));
}

// The least that any rule would charge a pod, in hundredths of a GPU.
int least_charge(const Task& work) {
  const bool is_charged =
      work.request != Task::Request::Vgpu && work.request != Task::Request::NamedClaim;
  return is_charged ? work.gpus * work.percent : 0;
}

}  // namespace

DeviceInvariantChecker::DeviceInvariantChecker(const FaultScenario& scenario,
                                               sim::FakeApiServer& cluster)
    : scenario_(scenario), cluster_(cluster) {
  cluster.add_watcher(*this);
}

void DeviceInvariantChecker::changed(const dialects::Object& object) {
  check_binding(object);
  const auto* node = std::get_if<dialects::NodeObject>(&object);
  if (node && !truth_.nodes.contains(node->metadata.name)) last_move_ = cluster_.now();
  truth_.set(object, true);
  if (const auto* pod = std::get_if<dialects::Pod>(&object)) follow(*pod, false);
  if (const auto* claim = std::get_if<dialects::ResourceClaim>(&object)) follow(*claim, false);
  if (const auto* workload = std::get_if<dialects::KueueWorkload>(&object);
      workload && is_deposed())
    disputed_.insert(task_of(workload->pod_sets.at(0).pods));
}

void DeviceInvariantChecker::deleted(const dialects::Object& object) {
  truth_.set(object, false);
  if (std::holds_alternative<dialects::NodeObject>(object)) last_move_ = cluster_.now();
  if (const auto* pod = std::get_if<dialects::Pod>(&object)) follow(*pod, true);
  if (const auto* claim = std::get_if<dialects::ResourceClaim>(&object)) follow(*claim, true);
}

void DeviceInvariantChecker::follow(const dialects::Pod& pod, bool is_gone) {
  if (pod.bound() && bound_.insert(pod.metadata.uid).second) note_bind(pod);
  if ((!is_gone && pod.live()) || !stopped_.insert(pod.metadata.uid).second) return;
  last_move_ = cluster_.now();
  const size_t task = task_of(pod.spec);
  if (pod.phase != dialects::Phase::Succeeded) lost_pods_.insert(task);
  if (!pod.bound() && cluster_.now() >= kFaultsEnd &&
      ++never_bound_[task] > kMostStarts * scenario_.tasks[task].pods)
    reject("endless admissions", task, "is admitted again and again, and gets no nodes");
}

void DeviceInvariantChecker::follow(const dialects::ResourceClaim& claim, bool is_gone) {
  if (is_deposed()) truth_.disputed.insert(claim.metadata.uid);
  if (!is_gone) check_devices(claim);
  for (const dialects::Pod& pod : truth_.pods | std::views::values) {
    if (pod.bound() && !pod.ended() && !truth_.disputed.contains(pod.metadata.uid) &&
        std::ranges::count(DeviceGroundTruth::claims_of(pod), claim.metadata.name) > 0)
      check_claims(pod);
  }
}

void DeviceInvariantChecker::note_bind(const dialects::Pod& pod) {
  const size_t task = task_of(pod.spec);
  last_move_ = cluster_.now();
  if (cluster_.now() >= kFaultsEnd && ++binds_[task] > kMostStarts * scenario_.tasks[task].pods)
    reject("endless evictions", task, "starts again and again");
  if (is_deposed()) {
    truth_.disputed.insert(pod.metadata.uid);
    disputed_.insert(task);
    return;
  }
  check_shares(pod);
  check_cards(pod);
  check_claims(pod);
  check_volumes(pod);
  check_quota(pod);
}

void DeviceInvariantChecker::check_shares(const dialects::Pod& pod) const {
  const Task& work = truth_.work_of(pod);
  const Machine& machine = truth_.machine_of(pod.spec.node);
  int cards = 0;
  for (int index = 0; machine.sharers > 0 && index < machine.gpus; ++index) {
    const auto device_allocation =
        std::ranges::find(*pod.card_allocations, card_name(index), &DeviceAllocation::device);
    if (device_allocation != pod.card_allocations->end() &&
        device_allocation->amounts.at(std::string(kMemory)) >= work.card_memory())
      ++cards;
  }
  if (cards != std::ssize(*pod.card_allocations) || cards != (work.shares_cards() ? work.gpus : 0))
    reject("share", task_of(pod.spec), "gets other shares than it asks for on " + pod.spec.node);
}

// The kubelet chooses the cards of a whole-GPU pod, so the API server shows only their number.
void DeviceInvariantChecker::check_cards(const dialects::Pod& pod) const {
  const size_t task = task_of(pod.spec);
  const Machine& machine = truth_.machine_of(pod.spec.node);
  const DeviceGroundTruth::Load load = truth_.load_of(pod.spec.node);
  for (const auto& [name, card] : load.cards) {
    const std::string what = fmt::format("overdraws {} of {}", name, pod.spec.node);
    if (card.memory > kCardMemory) reject("card memory", task, what);
    if (card.cores > 100) reject("card cores", task, what);
    if (card.sharers > machine.sharers) reject("card sharers", task, what);
  }
  if (load.whole_gpus + std::ssize(load.cards) <= machine.gpus) return;
  reject(load.whole_gpus > machine.gpus ? "node" : "whole card", task,
         fmt::format("leaves {} with {} whole and {} shared cards, of {}", pod.spec.node,
                     load.whole_gpus, load.cards.size(), machine.gpus));
}

void DeviceInvariantChecker::check_claims(const dialects::Pod& pod) const {
  const size_t task = task_of(pod.spec);
  const std::string& node = pod.spec.node;
  const std::vector<std::string> names = DeviceGroundTruth::claims_of(pod);
  if (names.empty() && truth_.machine_of(node).has_dra_gpus)
    reject("claim", task, "has no claim for the GPUs of " + node);
  const auto is_on_node = [&](const DeviceAllocation& device_allocation) {
    return device_allocation.device.starts_with(fmt::format("{}/{}/", kGpuDriver, node));
  };
  for (const std::string& name : names) {
    const auto fail = [&](std::string_view what) {
      reject("claim", task,
             fmt::format("has {} on {}, whose claim {} {}", pod.metadata.name, node, name, what));
    };
    if (!truth_.device_claims.contains(name)) fail("does not exist");
    const dialects::ResourceClaim& claim = truth_.device_claims.at(name);
    if (truth_.disputed.contains(claim.metadata.uid)) continue;
    const dialects::ClaimAllocation allocation =
        claim.allocation.value_or(dialects::ClaimAllocation{});
    if (allocation.node != node ||
        std::ranges::count_if(allocation.devices, is_on_node) != scenario_.tasks[task].gpus)
      fail("is not allocated there");
    if (std::ranges::count(claim.reserved_for, pod.metadata.uid, &dialects::ClaimConsumer::uid) ==
        0)
      fail("is not reserved for it");
  }
}

void DeviceInvariantChecker::check_devices(const dialects::ResourceClaim& claim) const {
  if (!claim.allocation || truth_.disputed.contains(claim.metadata.uid)) return;
  for (const auto& [name, other] : truth_.device_claims) {
    if (!other.allocation || truth_.disputed.contains(other.metadata.uid)) continue;
    for (const DeviceAllocation& device_allocation : claim.allocation->devices) {
      if (std::ranges::count(other.allocation->devices, device_allocation.device,
                             &DeviceAllocation::device) > (name == claim.metadata.name ? 1 : 0)) {
        throw BrokenPromise(fmt::format("device: {} is in {} and in {}", device_allocation.device,
                                        name, claim.metadata.name));
      }
    }
  }
}

void DeviceInvariantChecker::check_volumes(const dialects::Pod& pod) const {
  const size_t task = task_of(pod.spec);
  const std::string& node = pod.spec.node;
  bool attaches = false;
  for (const size_t index : scenario_.tasks[task].volume_claims) {
    const dialects::PersistentVolumeClaim& claim = truth_.volume_claim(index);
    const bool is_local = scenario_.volume_claims[index].is_local;
    if (!claim.bound || (is_local && truth_.node_of_volume(claim.volume) != node))
      reject("volume reach", task,
             fmt::format("cannot reach {} from {}", claim.metadata.name, node));
    attaches |= !is_local;
  }
  const Machine& machine = truth_.machine_of(node);
  // A node that was bought may be seen before its CSINode, or after that is gone.
  const auto known = truth_.nodes.find(node);
  const bool is_limit_known =
      machine.name == node || (known != truth_.nodes.end() && sender_ &&
                               known->second.metadata.created + kTimeToAct < sender_->horizon);
  if (attaches && is_limit_known &&
      std::ssize(truth_.load_of(node).attached) > machine.attach_limit.value_or(INT32_MAX))
    reject("attach limit", task, "has too many volumes attached to " + node);
}

// Call this before the ground truth takes the object. Scenarios delete no claim, so a binding is
// final.
void DeviceInvariantChecker::check_binding(const dialects::Object& object) const {
  if (const auto* volume = std::get_if<dialects::PersistentVolume>(&object)) {
    const auto former = truth_.volumes.find(volume->metadata.name);
    if (former != truth_.volumes.end() && !former->second.claim.empty() &&
        former->second.claim != volume->claim) {
      throw BrokenPromise(fmt::format("volume binding: {} is taken from {} for {}", former->first,
                                      former->second.claim, volume->claim));
    }
  }
  const auto* claim = std::get_if<dialects::PersistentVolumeClaim>(&object);
  if (!claim || !claim->bound) return;
  for (const auto& [name, other] : truth_.volume_claims) {
    if (other.bound && (name == claim->metadata.name) != (other.volume == claim->volume)) {
      throw BrokenPromise(fmt::format("volume binding: {} gets {}, though {} has {}",
                                      claim->metadata.name, claim->volume, name, other.volume));
    }
  }
}

void DeviceInvariantChecker::check_quota(const dialects::Pod& pod) const {
  const auto counts = [&](size_t task) {
    return scenario_.tasks[task].team && !disputed_.contains(task) &&
           cluster_.now() < scenario_.tasks[task].deleted;
  };
  const size_t task = task_of(pod.spec);
  if (!counts(task)) return;
  const auto is_pooled = [&](std::optional<size_t> team) {
    return scenario_.is_one_cohort || team == scenario_.tasks[task].team;
  };
  int left = 0;
  for (size_t team = 0; team < scenario_.teams.size(); ++team)
    left += is_pooled(team) ? 100 * scenario_.teams[team].nominal[0] : 0;
  for (const dialects::Pod& other : truth_.pods | std::views::values) {
    const Task& work = truth_.work_of(other);
    if (other.bound() && other.live() && counts(task_of(other.spec)) && is_pooled(work.team))
      left -= least_charge(work);
  }
  if (left < 0) reject("quota", task, "overdraws its queue");
}

// A resize is conditional on the size that its sender saw, so even a deposed leader's is checked.
void DeviceInvariantChecker::on_write(const controllers::Write& write, const Sender& /*sender*/) {
  const auto* resize = std::get_if<dialects::ResizeNodeGroup>(&write.action);
  if (!resize) return;
  last_move_ = cluster_.now();
  const std::string& name = resize->object.name;
  const MachineGroup& group = *std::ranges::find_if(
      scenario_.groups, [&](const MachineGroup& one) { return one.machine.name == name; });
  const dialects::NodeGroupResize& change = resize->change;
  if (change.to > group.most || change.to < group.least) {
    throw BrokenPromise(fmt::format("node group: {} is set to {}, and may have {} to {}", name,
                                    change.to, group.least, group.most));
  }
  if (cluster_.now() >= kFaultsEnd && change.to > change.from && ++purchases_ > kMostPurchases)
    throw BrokenPromise("endless purchases: " + name + " grows again and again");
}

void DeviceInvariantChecker::check_rest() const {
  for (const auto& [name, claim] : truth_.device_claims) {
    const auto uses_it = [&](const dialects::Pod* pod) {
      return std::ranges::count(DeviceGroundTruth::claims_of(*pod), name) > 0 ||
             truth_.disputed.contains(pod->metadata.uid);
    };
    if (claim.allocation && !truth_.disputed.contains(claim.metadata.uid) &&
        !truth_.disputed.contains(claim.owner_uid) &&
        std::ranges::none_of(truth_.pods_on(claim.allocation->node), uses_it))
      throw BrokenPromise("idle claim: " + name + " keeps devices that no pod uses");
  }
  for (size_t task = 0; task < scenario_.tasks.size(); ++task) {
    // Nothing replaces the pod that a bare group has lost.
    if (!scenario_.tasks[task].is_bare() || !lost_pods_.contains(task)) check_progress(task);
  }
}

void DeviceInvariantChecker::check_progress(size_t task) const {
  const Task& work = scenario_.tasks[task];
  int running = 0;
  int waiting = 0;
  for (const dialects::Pod& pod : truth_.pods | std::views::values) {
    if (task_of(pod.spec) == task && pod.live()) ++(pod.bound() ? running : waiting);
  }
  if (waiting == 0 && !truth_.suspended.contains(task)) return;
  if (work.is_gang() && running > 0) reject("gang", task, "stays partial");
  const int pods = work.is_gang() ? work.pods : 1;
  const FreeRoom room(truth_);
  if (!room.has_quota(work, pods)) return;
  if (room.fits(work, pods, FreeRoom::Nodes::Present)) reject("progress", task, "fits, and waits");
  if (room.fits(work, pods, FreeRoom::Nodes::WithPurchases))
    reject("scale-up", task, "would fit on new nodes, and waits");
}

void DeviceInvariantChecker::reject(std::string_view promise, size_t task,
                                    std::string_view what) const {
  const Task& work = scenario_.tasks[task];
  throw BrokenPromise(fmt::format("{}: {} (task {}, {}{}) {}", promise, work.name, task,
                                  name_of(work.request),
                                  work.volume_claims.empty() ? "" : ", volumes", what));
}

}  // namespace muster::faults
