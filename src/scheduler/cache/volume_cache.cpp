#include "scheduler/cache/volume_cache.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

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

std::string hostname_of(const Node& node) {
  const std::string* hostname = node.labels.find(kHostnameLabel);
  return hostname ? *hostname : "";
}

std::string volume_pool(const dialects::VolumeSpec& spec) {
  return fmt::format("volumes/{}/{}/{}", spec.storage_class, spec.is_block,
                     fmt::join(spec.access_modes, ","));
}

std::string capacity_pool(const std::string& storage_class) { return "capacity/" + storage_class; }

template <typename Index>
void index_volume(Index& index, const std::string& key, const PersistentVolume& volume, int sign) {
  auto& volumes = index[key];
  if (sign > 0) {
    volumes.emplace(volume.metadata.name, &volume);
  } else if (volumes.erase(volume.metadata.name); volumes.empty()) {
    index.erase(key);
  }
}

template <typename Index>
void add_suitable(const Index& index, const std::string& key, const PersistentVolumeClaim& claim,
                  std::vector<const PersistentVolume*>& found) {
  const auto volumes = index.find(key);
  if (volumes == index.end()) return;
  for (const auto& [name, volume] : volumes->second) {
    if (volume->spec.storage_class == claim.spec.storage_class && satisfies_claim(*volume, claim))
      found.push_back(volume);
  }
}

}  // namespace

void VolumeCache::set(const PersistentVolume& volume, bool exists) {
  if (const auto former = volumes_.extract(volume.metadata.name)) count(former.mapped(), -1);
  if (exists) count(volumes_.emplace(volume.metadata.name, volume).first->second, 1);
}

void VolumeCache::count(const PersistentVolume& volume, int sign) {
  if (!volume.is_available || !volume.error.empty()) return;
  const std::string host = host_of(volume);
  if (!host.empty()) {
    const std::string resource = local_resource(volume.spec.storage_class);
    local_volumes_[host].set(resource, local_volumes_[host][resource] + sign);
    if (local_volumes_[host] == Resources{}) local_volumes_.erase(host);
    changes_.node_labels.emplace(kHostnameLabel, host);
  }
  if (!volume.claim.empty()) {
    index_volume(prebound_, volume.claim, volume, sign);
    changes_.claims.insert(volume.claim);
  } else if (!host.empty() && volume.node_affinity.size() == 1 &&
             StoragePools::only_label_of(volume.node_affinity[0])) {
    index_volume(pooled_, host, volume, sign);
    const std::string pool = volume_pool(volume.spec);
    pools_.count({pool, {std::string(kHostnameLabel), host}, volume.spec.size}, sign);
    volume_pools_.try_emplace(pool, volume.spec).first->second.size = kMaxAmount;
    if (!pools_.contains(pool)) volume_pools_.erase(pool);
    changes_.claims_with_selectors = true;
  } else {
    index_volume(unpooled_, volume.spec.storage_class, volume, sign);
    changes_.unbound_claims = true;
  }
}

void VolumeCache::set(const StorageRule& rule, bool exists) {
  const std::pair key(rule.kind, rule.metadata.key());
  if (const auto former = rules_.extract(key)) count(former.mapped(), -1);
  if (exists && rule.error.empty()) count(rules_.emplace(key, rule).first->second, 1);
}

void VolumeCache::count(const StorageRule& rule, int sign) {
  for (const auto& [driver, limit] : rule.limits) {
    if ((limits_[driver] += sign) == 0) limits_.erase(driver);
  }
  if (rule.kind == Kind::Capacity) {
    if (const auto label = StoragePools::only_label_of(rule.node_selector.value_or(any_node())))
      return pools_.count({capacity_pool(rule.subject), *label, rule.size}, sign);
    unpooled_capacities_.erase(rule.metadata.key());
    if (sign > 0) unpooled_capacities_.insert(rule.metadata.key());
  }
  changes_.unbound_claims |= rule.kind != Kind::Node;
}

VolumeCache::Changes VolumeCache::take_changes() {
  StoragePools::Changes of_pools = pools_.take_changes();
  changes_.node_labels.merge(of_pools.node_labels);
  changes_.unbound_claims |= of_pools.has_other_largest;
  return std::exchange(changes_, {});
}

void VolumeCache::decorate_node(Node& node) const {
  decorate(node, local_volumes_.empty() ? "" : hostname_of(node));
  node.storage = pools_.offered_to(node.labels);
}

void VolumeCache::decorate_template_node(Node& node) const {
  const Resources like = node.allocatable;
  decorate(node, "");
  Labels without_host = node.labels;
  without_host.set(kHostnameLabel, "");
  node.storage = pools_.offered_to(without_host);
  for (const auto& [driver, nodes] : limits_) {
    const std::string resource = attach_resource(driver);
    if (like[resource] > 0) node.allocatable.set(resource, like[resource]);
  }
}

void VolumeCache::decorate(Node& node, const std::string& host) const {
  for (const auto& [resource, amount] : Resources(node.allocatable)) {
    if (resource.starts_with(kVolumes)) node.allocatable.set(resource, 0);
  }
  if (const auto local = local_volumes_.find(host); local != local_volumes_.end())
    node.allocatable.add(local->second);
  const StorageRule* own = rule(Kind::Node, node.name);
  for (const auto& [driver, nodes] : limits_) {
    const bool is_limited = own && own->limits.contains(driver);
    node.allocatable.set(attach_resource(driver), is_limited ? own->limits.at(driver) : INT32_MAX);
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
  VolumeList listed;
  if (const PersistentVolume* prebound = prebound_to(claim)) {
    listed = {prebound};
  } else {
    add_suitable(unpooled_, claim.spec.storage_class, claim, listed);
    if (claim.volumes.empty()) {
      std::ranges::copy(nodes_with_pooled_volumes(claim), std::inserter(terms, terms.end()));
    } else {
      for (const std::string& host : pooled_ | std::views::keys)
        add_suitable(pooled_, host, claim, listed);
    }
  }
  for (const PersistentVolume* volume : listed) {
    NodeSelector reach = any_node();
    for (const NodeSelector& one : volume->node_affinity) reach = intersection(reach, one);
    terms.insert(reach.begin(), reach.end());
    are_all_local = are_all_local && volume->claim.empty() && !host_of(*volume).empty();
  }
  needs.node_affinity.assign(terms.begin(), terms.end());
  needs.is_local = are_all_local;
  if (are_all_local) needs.requests.set(local_resource(claim.spec.storage_class), 1);
  return needs;
}

NodeSelector VolumeCache::nodes_with_pooled_volumes(const PersistentVolumeClaim& claim) const {
  NodeSelector nodes;
  for (const auto& [pool, spec] : volume_pools_) {
    if (spec.storage_class != claim.spec.storage_class || !spec.covers(claim.spec)) continue;
    if (std::optional<NodeTerm> term = pools_.nodes_with(pool, claim.spec.size))
      nodes.push_back(std::move(*term));
  }
  return nodes;
}

// A volume that is pre-bound to the claim excludes all others.
const PersistentVolume* VolumeCache::prebound_to(const PersistentVolumeClaim& claim) const {
  const auto volumes = prebound_.find(claim.metadata.key());
  if (volumes == prebound_.end()) return nullptr;
  for (const auto& [name, volume] : volumes->second) {
    if (volume->spec.storage_class == claim.spec.storage_class) return volume;
  }
  return nullptr;
}

VolumeCache::VolumeList VolumeCache::volumes_for(const PersistentVolumeClaim& claim,
                                                 const Node& node) const {
  if (const PersistentVolume* prebound = prebound_to(claim)) return {prebound};
  VolumeList found;
  add_suitable(pooled_, hostname_of(node), claim, found);
  add_suitable(unpooled_, claim.spec.storage_class, claim, found);
  std::ranges::sort(found, {}, [](const PersistentVolume* volume) {
    return std::tie(volume->spec.size, volume->metadata.name);
  });
  return found;
}

NodeSelector VolumeCache::provisioning_topology(const PersistentVolumeClaim& claim) const {
  const StorageRule& storage_class = *rule(Kind::Class, claim.spec.storage_class);
  if (!storage_class.provisions()) return {};
  NodeSelector allowed = storage_class.node_selector.value_or(any_node());
  const StorageRule* driver = rule(Kind::Driver, storage_class.subject);
  if (!driver || !driver->holds) return allowed;
  NodeSelector with_capacity;
  if (auto term = pools_.nodes_with(capacity_pool(claim.spec.storage_class), claim.spec.size))
    with_capacity.push_back(std::move(*term));
  for (const std::string& key : unpooled_capacities_) {
    const StorageRule& capacity = *rule(Kind::Capacity, key);
    if (capacity.subject == claim.spec.storage_class && capacity.size >= claim.spec.size)
      std::ranges::copy(capacity.node_selector.value_or(any_node()),
                        std::back_inserter(with_capacity));
  }
  return intersection(allowed, with_capacity);
}

}  // namespace muster::cache
