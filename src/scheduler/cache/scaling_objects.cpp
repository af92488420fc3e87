#include "scheduler/cache/scaling_objects.h"

#include <absl/strings/ascii.h>

#include "model/overloaded.h"

namespace muster::cache {

void ScalingObjects::set(const dialects::Object& object, bool exists) {
  if (!is_used_) return;
  const auto file = [&](auto& all, const auto& one, bool keeps) {
    all.erase(one.metadata.key());
    if (keeps) all.emplace(one.metadata.key(), one);
    ++requests_revision_;
  };
  std::visit(
      Overloaded{
          [&](const dialects::NodeObject& node) { set_node(node, exists); },
          [&](const dialects::DaemonSet& daemon) { set_daemon(daemon, exists); },
          [&](const dialects::ProvisioningRequest& one) {
            file(requests_, one, exists && one.attempt > 0);
          },
          [&](const dialects::ProvisioningRequestConfig& one) { file(configs_, one, exists); },
          [&](const dialects::AdmissionCheck&) { ++requests_revision_; },
          [](const auto& /*other*/) {},
      },
      object);
}

void ScalingObjects::set_node(const dialects::NodeObject& node, bool exists) {
  const std::string& name = node.metadata.name;
  const auto former = nodes_.extract(name);
  if (former) by_provider_id_.erase(former.mapped().markers.provider_id);
  kept_nodes_.erase(name);
  if (!exists || !former || former.mapped().markers != node.markers) mark_dirty(name);
  if (!exists) return;
  nodes_.emplace(name, NodeEntry{node.metadata, node.markers});
  if (!node.markers.provider_id.empty()) by_provider_id_[node.markers.provider_id] = name;
  if (node.markers.is_disabled_by_us) kept_nodes_.insert(name);
}

void ScalingObjects::set_daemon(const dialects::DaemonSet& daemon, bool exists) {
  const std::string key = daemon.metadata.key();
  if (!exists || !daemon.pods.shape) {
    if (daemons_.erase(key) > 0) mark_dirty();
    return;
  }
  ProfileRef& known = daemons_[key];
  if (known && *known->shape == *daemon.pods.shape && known->labels == daemon.pods.labels) return;
  known = std::make_shared<PodProfile>(
      PodProfile{daemon.pods.shape, daemon.metadata.ns, daemon.pods.labels});
  mark_dirty();
}

void ScalingObjects::mark_dirty() {
  shared_revision_ = ++revision_;
  changed_nodes_.clear();
}

void ScalingObjects::mark_dirty(const std::string& node) {
  if (changed_nodes_.size() >= nodes_.size()) return mark_dirty();
  ++revision_;
  changed_nodes_.push_back(node);
}

const ScalingObjects::NodeEntry* ScalingObjects::node(const std::string& name) const {
  const auto known = nodes_.find(name);
  return known == nodes_.end() ? nullptr : &known->second;
}

const ScalingObjects::NodeEntry* ScalingObjects::node_of(const dialects::Instance& instance) const {
  const auto known = by_provider_id_.find(instance.provider_id);
  return node(known == by_provider_id_.end() ? instance.node : known->second);
}

const dialects::ProvisioningRequestConfig* ScalingObjects::config(const std::string& name) const {
  const auto known = configs_.find(name);
  return known == configs_.end() ? nullptr : &known->second;
}

const dialects::ProvisioningRequest* ScalingObjects::request(const std::string& base_name) const {
  const dialects::ProvisioningRequest* latest = nullptr;
  for (auto entry = requests_.lower_bound(base_name + '-');
       entry != requests_.end() && entry->first.starts_with(base_name + '-'); ++entry) {
    const dialects::ProvisioningRequest& one = entry->second;
    if (one.base_name() == base_name && (!latest || latest->attempt < one.attempt)) latest = &one;
  }
  return latest;
}

std::string request_base_name(const WorkloadEntry& entry) {
  constexpr size_t kLongestName = 40;
  const WorkloadKey& key = *entry.key;
  const std::string uid = entry.metadata() ? entry.metadata()->uid : "";
  std::string name = key.name.substr(0, kLongestName);
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_islower(c) && !absl::ascii_isdigit(c); }, '-');
  return key.ns + '/' + dialects::workload_name({"muster", name, key.name + uid});
}

}  // namespace muster::cache
