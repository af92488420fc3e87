#include <algorithm>

#include <fmt/format.h>

#include "control/preparation/task.h"

namespace muster::control::preparation {
namespace {

using assembly::Assembler;
using dialects::Claim;
using dialects::Volume;

Failure volume_failure(const std::string& key, std::string_view what) {
  return {fmt::format("its claim {} {}", key.substr(key.find('/') + 1), what)};
}

bool reaches(const Node& node, const Volume& volume) {
  return std::ranges::all_of(volume.reach,
                             [&](const NodeSelector& reach) { return matches(reach, node); });
}

// The name of a volume, or an empty one to have it made. Nothing if neither is possible.
std::optional<std::string> choose_volume(const assembly::VolumeSupply& supply, const Claim& claim,
                                         const Node& node, Promises& promises) {
  if (!claim.selected_node.empty()) return "";
  for (const Volume* volume : supply.volumes_for(claim)) {
    if (reaches(node, *volume) &&
        (promises.volumes.insert(volume->metadata.name).second || !volume->claim.empty()))
      return volume->metadata.name;
  }
  return matches(supply.provisioning_reach(claim), node) ? std::optional<std::string>("")
                                                         : std::nullopt;
}

}  // namespace

// Every pod gets a task, since the volume of a claim that they share may be out of its reach.
std::optional<Failure> plan_volumes(const Assembler& cache, const std::vector<Placed>& pods,
                                    Promises& promises, std::vector<Task>& tasks) {
  const assembly::VolumeSupply& supply = cache.storage().supply();
  std::map<std::string, std::string> chosen;
  for (const Placed& pod : pods) {
    for (const dialects::ClaimUse& use : pod.record.pod.spec.common->claims) {
      const std::string key = pod.record.pod.metadata.space + '/' + pod.record.pod.claim_name(use);
      const Claim* claim = cache.storage().claim(key);
      if (!claim || !supply.waits_for_pod(*claim)) continue;
      const bool is_first = !chosen.contains(key);
      const std::optional<std::string> volume =
          is_first ? choose_volume(supply, *claim, pod.node, promises) : chosen[key];
      if (!volume) return volume_failure(key, "finds no volume left for " + pod.node.name);
      chosen[key] = *volume;
      tasks.push_back({pod.record.id, pod.node.name, VolumeTask{key, *volume, is_first}});
    }
  }
  return std::nullopt;
}

Progress advance(const Assembler& cache, const assembly::PodRecord& /*record*/, const Node& node,
                 VolumeTask& task) {
  const Claim* claim = cache.storage().claim(task.key);
  if (!claim || claim->metadata.deleting) return volume_failure(task.key, "is being deleted");
  const Volume* volume =
      cache.storage().supply().volume(claim->bound ? claim->volume : task.volume);
  if (claim->bound) {
    if (!volume) return Waiting{};
    return reaches(node, *volume)
               ? Progress(Done{})
               : volume_failure(task.key, "got a volume out of the reach of " + node.name);
  }
  if (!task.is_first) return Waiting{};
  if (!task.volume.empty()) {
    if (volume && volume->claim == task.key && !volume->claim_uid.empty()) return Waiting{};
    if (volume && (volume->claim.empty() || volume->claim == task.key))
      return GiveVolume{volume->metadata, claim->metadata};
    return volume_failure(task.key, "lost the volume " + task.volume);
  }
  // A provisioner that gives up takes the mark away.
  if (claim->selected_node.empty())
    return task.was_selected
               ? Progress(volume_failure(task.key, "could not be provisioned for " + node.name))
               : SelectNode{claim->metadata, node.name};
  task.was_selected = true;
  return Waiting{};
}

}  // namespace muster::control::preparation
