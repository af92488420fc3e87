#include "faults/free_room.h"

#include <algorithm>
#include <ranges>

namespace muster::faults {

// A share counts as a whole card here, and a claim counts for each of its pods.
bool FreeRoom::has_quota(const Task& work, int pods) const {
  if (!work.team) return true;
  int own = scenario_.teams[*work.team].nominal[0];
  int all = 0;
  for (const Team& team : scenario_.teams) all += team.nominal[0];
  for (const dialects::Pod& pod : truth_.pods | std::views::values) {
    const Task& other = truth_.work_of(pod);
    if (!other.team || !pod.bound() || pod.ended()) continue;
    all -= other.gpus;
    if (other.team == work.team) own -= other.gpus;
  }
  return pods * work.gpus <= (scenario_.is_one_cohort ? std::min(own, all) : own);
}

bool FreeRoom::fits(const Task& work, int pods, Nodes nodes) const {
  const bool needs_one_node = work.request == Task::Request::NamedClaim ||
                              std::ranges::any_of(work.volume_claims, [&](size_t claim) {
                                return scenario_.volume_claims[claim].is_local;
                              });
  std::map<int, int> places;  // by rack
  const auto add = [&](const std::string& node) {
    int& sum = places[work.in_one_rack ? truth_.machine_of(node).rack : 0];
    sum = needs_one_node ? std::max(sum, places_on(node, work)) : sum + places_on(node, work);
  };
  for (const auto& [name, node] : truth_.nodes) {
    if (is_open(node)) add(name);
  }
  for (const MachineGroup& group : scenario_.groups) {
    auto size = std::ranges::count_if(
        truth_.nodes | std::views::keys,
        [&](const std::string& name) { return name.starts_with(group.machine.name); });
    for (; nodes == Nodes::WithPurchases && size < group.most; ++size) add(group.machine.name);
  }
  return std::ranges::any_of(places, [&](const auto& rack) { return rack.second >= pods; });
}

// Two leaders may have overdrawn a node with a disputed pod or claim.
bool FreeRoom::is_open(const dialects::NodeObject& node) const {
  const auto is_disputed = [&](const dialects::Pod* pod) {
    const auto is_disputed_claim = [&](const std::string& name) {
      const auto claim = truth_.device_claims.find(name);
      return claim != truth_.device_claims.end() &&
             truth_.disputed.contains(claim->second.metadata.uid);
    };
    return truth_.disputed.contains(pod->metadata.uid) ||
           std::ranges::any_of(DeviceGroundTruth::claims_of(*pod), is_disputed_claim);
  };
  const auto is_disputed_here = [&](const dialects::ResourceClaim& claim) {
    return claim.allocation && claim.allocation->node == node.metadata.name &&
           truth_.disputed.contains(claim.metadata.uid);
  };
  return node.conditions.set_aside_until == Time{} &&
         std::ranges::none_of(truth_.pods_on(node.metadata.name), is_disputed) &&
         std::ranges::none_of(truth_.device_claims | std::views::values, is_disputed_here);
}

int FreeRoom::places_on(const std::string& node, const Task& work) const {
  const Machine& machine = truth_.machine_of(node);
  const Load load = truth_.load_of(node);
  if (!serves_volumes(node, load, work)) return 0;
  if (work.shares_cards()) return shares_on(machine, load, work);
  if (work.request != Task::Request::Limit && !machine.has_dra_gpus) return 0;
  const int free =
      machine.gpus - load.whole_gpus - static_cast<int>(load.cards.size() + load.devices.size());
  if (work.request != Task::Request::NamedClaim) return std::max(0, free) / work.gpus;
  const std::optional<dialects::ClaimAllocation>& allocation =
      truth_.device_claims.at(scenario_.named_claims[work.named_claim].name).allocation;
  const bool has_devices = allocation ? allocation->node == node : free >= work.gpus;
  return has_devices ? work.pods : 0;
}

bool FreeRoom::serves_volumes(const std::string& node, const Load& load, const Task& work) const {
  const Machine& machine = truth_.machine_of(node);
  int available = 0;
  for (int index = 0; index < machine.local_volumes; ++index)
    available += truth_.volumes.at(machine.local_volume(index)).claim.empty() ? 1 : 0;
  std::set<size_t> attached = load.attached;
  for (const size_t index : work.volume_claims) {
    const dialects::PersistentVolumeClaim& claim = truth_.volume_claim(index);
    if (!scenario_.volume_claims[index].is_local) {
      attached.insert(index);
    } else if (claim.bound ? truth_.node_of_volume(claim.volume) != node : --available < 0) {
      return false;
    }
  }
  return attached == load.attached ||
         std::ssize(attached) <= machine.attach_limit.value_or(INT32_MAX);
}

// How many pods of several cards fit depends on which cards each gets, so only one is certain.
int FreeRoom::shares_on(const Machine& machine, const Load& load, const Task& work) {
  if (machine.sharers == 0) return 0;
  std::vector<DeviceGroundTruth::Card> cards;
  std::ranges::copy(load.cards | std::views::values, std::back_inserter(cards));
  cards.resize(std::max(0, machine.gpus - load.whole_gpus));
  int shares = 0;
  int cards_with_room = 0;
  for (const DeviceGroundTruth::Card& card : cards) {
    Amount room = std::min<Amount>(machine.sharers - card.sharers,
                                   (kCardMemory - card.memory) / work.card_memory());
    if (work.cores > 0) room = std::min(room, (100 - card.cores) / work.cores);
    shares += static_cast<int>(room);
    cards_with_room += room > 0 ? 1 : 0;
  }
  return work.gpus == 1 ? shares : static_cast<int>(cards_with_room >= work.gpus);
}

}  // namespace muster::faults
