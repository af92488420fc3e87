#include <algorithm>

#include <fmt/format.h>

#include "scheduler/controllers/prebind/task.h"

namespace muster::controllers::prebind {
namespace {

using cache::CacheView;
using dialects::PersistentVolume;
using dialects::PersistentVolumeClaim;

TaskFailure volume_failure(const std::string& key, std::string_view what) {
  return {fmt::format("its claim {} {}", key.substr(key.find('/') + 1), what)};
}

bool reaches(const Node& node, const PersistentVolume& volume) {
  return std::ranges::all_of(volume.node_affinity,
                             [&](const NodeSelector& reach) { return matches(reach, node); });
}

// Returns a volume's name, an empty name if one must be provisioned, or nothing if neither is
// possible.
std::optional<std::string> choose_volume(const cache::VolumeCache& supply,
                                         const PersistentVolumeClaim& claim, const Node& node,
                                         const AssumedResources& assumed) {
  if (!claim.selected_node.empty()) return "";
  for (const PersistentVolume* volume : supply.volumes_for(claim, node)) {
    const std::string& name = volume->metadata.name;
    if (reaches(node, *volume) && (!assumed.volumes.contains(name) || !volume->claim.empty()))
      return name;
  }
  return matches(supply.provisioning_topology(claim), node) ? std::optional<std::string>("")
                                                            : std::nullopt;
}

}  // namespace

// Every pod gets a task, since the volume of a shared claim may be out of reach of its node.
std::optional<TaskFailure> plan_volumes(const CacheView& cache, const std::vector<PlacedPod>& pods,
                                        AssumedResources& assumed,
                                        std::vector<PreBindTask>& tasks) {
  const cache::VolumeCache& supply = cache.volume_claims().volumes();
  std::map<std::string, std::string> chosen;
  for (const PlacedPod& pod : pods) {
    for (const dialects::ClaimUse& use : pod.record.pod.spec.common->claims) {
      const std::string key = pod.record.pod.metadata.ns + '/' + pod.record.pod.claim_name(use);
      const PersistentVolumeClaim* claim = cache.volume_claims().claim(key);
      if (!claim || !supply.waits_for_first_consumer(*claim)) continue;
      const bool is_first = !chosen.contains(key);
      const std::optional<std::string> volume =
          is_first ? choose_volume(supply, *claim, pod.node, assumed) : chosen[key];
      if (!volume) return volume_failure(key, "finds no volume left for " + pod.node.name);
      chosen[key] = *volume;
      assumed.volumes.insert(*volume);
      tasks.push_back({pod.record.id, pod.node.name, VolumeTask{key, *volume, is_first}});
    }
  }
  return std::nullopt;
}

TaskProgress advance(const CacheView& cache, const cache::PodRecord& /*record*/, const Node& node,
                     VolumeTask& task) {
  const PersistentVolumeClaim* claim = cache.volume_claims().claim(task.key);
  if (!claim || claim->metadata.deleting) return volume_failure(task.key, "is being deleted");
  const PersistentVolume* volume =
      cache.volume_claims().volumes().volume(claim->bound ? claim->volume : task.volume);
  if (claim->bound) {
    if (!volume) return TaskWaiting{};
    return reaches(node, *volume)
               ? TaskProgress(TaskDone{})
               : volume_failure(task.key, "got a volume out of the reach of " + node.name);
  }
  if (!task.is_first) return TaskWaiting{};
  if (!task.volume.empty()) {
    if (volume && volume->claim == task.key && !volume->claim_uid.empty()) return TaskWaiting{};
    if (volume && (volume->claim.empty() || volume->claim == task.key))
      return dialects::BindVolume{volume->metadata, claim->metadata};
    return volume_failure(task.key, "lost the volume " + task.volume);
  }
  // A provisioner that gives up removes the selected-node annotation.
  if (claim->selected_node.empty())
    return task.was_selected
               ? TaskProgress(volume_failure(task.key, "could not be provisioned for " + node.name))
               : dialects::SetSelectedNode{claim->metadata, node.name};
  task.was_selected = true;
  return TaskWaiting{};
}

}  // namespace muster::controllers::prebind
