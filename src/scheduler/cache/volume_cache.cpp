#include "scheduler/cache/volume_cache.h"

#include <algorithm>

namespace muster::cache {
namespace {

using dialects::PersistentVolume;
using dialects::PersistentVolumeClaim;
using dialects::StorageRule;

std::string local_resource(const std::string& storage_class) {
  return std::string(kVolumes) + "of-class-" + storage_class;
}

std::string attach_resource(const std::string& driver) {
  return std::string(kVolumes) + "attached-by-" + driver;
}

// The one node that can reach the volume. Empty if the volume is not local.
std::string host_of(const PersistentVolume& volume) {
  for (const NodeSelector& reach : volume.node_affinity) {
    if (reach.size() != 1) continue;
    for (const Requirement& one : reach[0].labels) {
      if (one.key == kHostnameLabel && one.op == Operator::In && one.values.size() == 1)
        return one.values[0];
    }
  }
  return {};
}

}  // namespace

bool VolumeCache::set(const PersistentVolume& volume, bool exists, std::set<std::string>& nodes) {
  const auto former = volumes_.extract(volume.metadata.name);
  const bool mattered = former && count(former.mapped(), -1, nodes);
  return (exists &&
          count(volumes_.emplace(volume.metadata.name, volume).first->second, 1, nodes)) ||
         mattered;
}

bool VolumeCache::count(const PersistentVolume& volume, int sign, std::set<std::string>& nodes) {
  if (!volume.is_available || !volume.error.empty()) return false;
  auto& of_class = available_[volume.spec.storage_class];
  of_class.erase(volume.metadata.name);
  if (sign > 0) of_class.emplace(volume.metadata.name, &volume);
  if (const std::string host = host_of(volume); !host.empty()) {
    const std::string resource = local_resource(volume.spec.storage_class);
    local_volumes_[host].set(resource, local_volumes_[host][resource] + sign);
    if (local_volumes_[host] == Resources{}) local_volumes_.erase(host);
    nodes.insert(host);
  }
  return true;
}

void VolumeCache::set(const StorageRule& rule, bool exists) {
  const std::pair key(rule.kind, rule.metadata.key());
  if (const auto former = rules_.extract(key)) {
    for (const auto& [driver, limit] : former.mapped().limits) {
      if (--limits_[driver] == 0) limits_.erase(driver);
    }
  }
  if (!exists || !rule.error.empty()) return;
  rules_.emplace(key, rule);
  for (const auto& [driver, limit] : rule.limits) ++limits_[driver];
}

void VolumeCache::decorate_node(Node& node) const {
  for (const auto& [resource, amount] : Resources(node.allocatable)) {
    if (resource.starts_with(kVolumes)) node.allocatable.set(resource, 0);
  }
  if (const auto local = local_volumes_.find(node.name); local != local_volumes_.end())
    node.allocatable.add(local->second);
  const StorageRule* own = rule(Kind::Node, node.name);
  for (const auto& [driver, nodes] : limits_) {
    const bool is_limited = own && own->limits.contains(driver);
    node.allocatable.set(attach_resource(driver), is_limited ? own->limits.at(driver) : INT32_MAX);
  }
}

void VolumeCache::decorate_template_node(Node& node) const {
  const Resources like = node.allocatable;
  decorate_node(node);
  for (const auto& [driver, nodes] : limits_) {
    const std::string resource = attach_resource(driver);
    if (like[resource] > 0) node.allocatable.set(resource, like[resource]);
  }
}

const PersistentVolume* VolumeCache::volume(const std::string& name) const {
  const auto known = volumes_.find(name);
  return known == volumes_.end() ? nullptr : &known->second;
}

const StorageRule* VolumeCache::rule(Kind kind, const std::string& key) const {
  const auto known = rules_.find({kind, key});
  return known == rules_.end() ? nullptr : &known->second;
}

std::set<std::string> VolumeCache::limited_drivers() const {
  std::set<std::string> drivers;
  for (const auto& [driver, nodes] : limits_) drivers.insert(driver);
  return drivers;
}

Resources VolumeCache::attachment(const std::string& driver) const {
  return limits_.contains(driver) ? Resources{{attach_resource(driver), 1}} : Resources{};
}

bool VolumeCache::waits_for_first_consumer(const PersistentVolumeClaim& claim) const {
  const StorageRule* storage_class = rule(Kind::Class, claim.spec.storage_class);
  return !claim.bound && claim.volume.empty() && storage_class && storage_class->holds;
}

VolumeCache::NodeRequirements VolumeCache::requirements_of(
    const PersistentVolumeClaim& claim) const {
  const Resources attached = attachment(rule(Kind::Class, claim.spec.storage_class)->subject);
  if (!claim.selected_node.empty()) return {only_node(claim.selected_node), attached};
  NodeRequirements needs{provisioning_topology(claim), attached};
  std::set<NodeTerm> terms(needs.node_affinity.begin(), needs.node_affinity.end());
  bool are_all_local = terms.empty();
  for (const PersistentVolume* volume : volumes_for(claim)) {
    NodeSelector reach = any_node();
    for (const NodeSelector& one : volume->node_affinity) reach = intersection(reach, one);
    terms.insert(reach.begin(), reach.end());
    are_all_local =
        are_all_local && volume->claim.empty() && local_volumes_.contains(host_of(*volume));
  }
  needs.node_affinity.assign(terms.begin(), terms.end());
  needs.is_local = are_all_local;
  if (are_all_local) needs.requests.set(local_resource(claim.spec.storage_class), 1);
  return needs;
}

// A volume that is pre-bound to the claim excludes all others.
std::vector<const PersistentVolume*> VolumeCache::volumes_for(
    const PersistentVolumeClaim& claim) const {
  std::vector<const PersistentVolume*> found;
  const auto of_class = available_.find(claim.spec.storage_class);
  if (of_class == available_.end()) return found;
  const std::string key = claim.metadata.key();
  for (const auto& [name, volume] : of_class->second) {
    if (volume->claim == key) return {volume};
    if (volume->claim.empty() && satisfies_claim(*volume, claim)) found.push_back(volume);
  }
  std::ranges::stable_sort(found, {},
                           [](const PersistentVolume* volume) { return volume->spec.size; });
  return found;
}

NodeSelector VolumeCache::provisioning_topology(const PersistentVolumeClaim& claim) const {
  const StorageRule& storage_class = *rule(Kind::Class, claim.spec.storage_class);
  if (!storage_class.provisions()) return {};
  NodeSelector allowed = storage_class.node_selector.value_or(any_node());
  const StorageRule* driver = rule(Kind::Driver, storage_class.subject);
  if (!driver || !driver->holds) return allowed;
  NodeSelector with_capacity;
  for (auto entry = rules_.lower_bound({Kind::Capacity, ""});
       entry != rules_.end() && entry->first.first == Kind::Capacity; ++entry) {
    const StorageRule& capacity = entry->second;
    if (capacity.subject == claim.spec.storage_class && capacity.size >= claim.spec.size)
      std::ranges::copy(capacity.node_selector.value_or(any_node()),
                        std::back_inserter(with_capacity));
  }
  return intersection(allowed, with_capacity);
}

}  // namespace muster::cache
