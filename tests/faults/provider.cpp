#include "faults/provider.h"

#include <algorithm>

#include <fmt/format.h>

#include "faults/device_manifests.h"
#include "faults/manifests.h"
#include "faults/yaml.h"

namespace muster::faults {

using dialects::Instance;
using dialects::NodeGroupObject;

Provider::Provider(const FaultScenario& scenario, sim::FakeApiServer& cluster, Random& random)
    : scenario_(scenario), cluster_(cluster), random_(random) {
  for (const MachineGroup& group : scenario.groups) {
    groups_.push_back(std::get<NodeGroupObject>(decode_yaml(cluster, manifest_of(group)).at(0)));
    fill(groups_.size() - 1, {});
  }
  for (const Time time : scenario.machine_losses)
    event_schedule_.at(time, [this] { lose_a_machine(); });
}

// A request that comes late may name machines that are gone, and must not remove others for them.
controllers::Outcome Provider::resize(const dialects::ResizeNodeGroup& resize) {
  const dialects::NodeGroupResize& change = resize.change;
  const auto object = std::ranges::find(groups_, resize.object.name, &NodeGroupObject::title);
  const size_t group = object - groups_.begin();
  const auto known = std::ranges::count_if(
      change.leaving, [&](const Instance& one) { return has_machine(group, one.id); });
  if (object->target != change.from || known < change.from - change.to)
    return {controllers::Outcome::Kind::Outdated};
  object->target = change.to;
  for (const Instance& instance : change.leaving) remove(group, instance.id);
  fill(group, scenario_.groups[group].boot_time);
  return {};
}

void Provider::run() {
  while (event_schedule_.run_one(cluster_.now())) continue;
}

void Provider::fill(size_t group, Duration boot_time) {
  NodeGroupObject& object = groups_[group];
  while (std::ssize(object.instances) < object.target) {
    const std::string name = fmt::format("{}-{}", object.metadata.name, machines_made_++);
    object.instances.push_back({.id = name, .node = name});
    event_schedule_.at(cluster_.now() + boot_time, [this, group, name] {
      if (has_machine(group, name)) publish(group, name, false);
    });
  }
  ++revision_;
}

void Provider::remove(size_t group, const std::string& name) {
  std::erase_if(groups_[group].instances, [&](const Instance& one) { return one.id == name; });
  if (cluster_.node(name)) publish(group, name, true);
}

void Provider::lose_a_machine() {
  const size_t group = random_.below(groups_.size());
  const std::vector<Instance>& instances = groups_[group].instances;
  if (instances.empty()) return;
  const std::string name = instances[random_.below(instances.size())].id;
  remove(group, name);
  fill(group, scenario_.groups[group].boot_time);
}

bool Provider::has_machine(size_t group, const std::string& name) const {
  return std::ranges::count(groups_[group].instances, name, &Instance::id) > 0;
}

void Provider::publish(size_t group, const std::string& name, bool deletes) {
  Machine machine = scenario_.groups[group].machine;
  machine.name = name;
  apply_yaml(cluster_, manifest_of(machine, Machine::State::Well) + equipment_of(machine), {},
             deletes);
}

}  // namespace muster::faults
