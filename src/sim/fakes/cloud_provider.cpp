#include "sim/fakes/cloud_provider.h"

#include <algorithm>

#include <fmt/format.h>

#include "engine/fit/node_fit.h"

namespace muster::sim {
namespace {

// Gives a node the GPUs of a sample node, since a group's annotations leave out what device plugins
// add.
void copy_cards(const Node& like, Node& node) {
  if (like.devices) node.devices = like.devices;
  for (const auto& [key, value] : like.labels) {
    if (key.starts_with("nvidia.com/")) node.labels.set(key, value);
  }
  for (const auto& [resource, amount] : like.allocatable) {
    if (resource.find('/') != std::string::npos) node.allocatable.set(resource, amount);
  }
}

}  // namespace

using dialects::Instance;

FakeCloudProvider::FakeCloudProvider(FakeApiServer& server, loop::Scheduler& scheduler,
                                     ReportRecorder& recorder, CostMeter& meter)
    : server_(server), scheduler_(scheduler), recorder_(recorder), meter_(meter) {
  if (server.settings().autoscaling.is_on) server.add_watcher(*this);
}

// A later manifest of a group changes everything except its size.
void FakeCloudProvider::changed(const dialects::Object& object) {
  if (const auto* node = std::get_if<dialects::NodeObject>(&object);
      node && !node->markers.machine.empty())
    unadopted_nodes_[node->metadata.name] = node->markers.machine;
  if (const auto* daemon = std::get_if<dialects::DaemonSet>(&object); daemon && daemon->pods.shape)
    daemons_[daemon->metadata.key()] = *daemon;
  const auto* stated = std::get_if<dialects::NodeGroupObject>(&object);
  if (!stated) return;
  Group& group = groups_[stated->key()];
  dialects::NodeGroupObject former = std::exchange(group.object, *stated);
  group.object.instances = std::move(former.instances);
  if (!group.is_new) group.object.target = former.target;
  if (group.is_new && stated->dra_gpus > 0)
    group.slices = {dialects::assumed_slice(stated->dra_driver, stated->dra_gpus)};
  has_changes_ = true;
}

// The machine of a lost node is replaced. Deleting a group leaves its nodes in place.
void FakeCloudProvider::deleted(const dialects::Object& object) {
  const dialects::ObjectMeta& gone = dialects::metadata_of(object);
  if (std::holds_alternative<dialects::NodeGroupObject>(object))
    has_changes_ |= std::erase_if(groups_, [&](const auto& entry) {
                      return entry.second.object.metadata.key() == gone.key();
                    }) > 0;
  if (std::holds_alternative<dialects::DaemonSet>(object)) daemons_.erase(gone.key());
  if (!std::holds_alternative<dialects::NodeObject>(object)) return;
  unadopted_nodes_.erase(gone.name);
  for (auto& [key, group] : groups_)
    has_changes_ |= std::erase_if(group.object.instances,
                                  [&](const Instance& one) { return one.id == gone.name; }) > 0;
}

// Assigns the input's nodes to their groups. Cluster API starts a Machine's name with its group's
// name.
void FakeCloudProvider::adopt_nodes() {
  for (const auto& [node, machine] : std::exchange(unadopted_nodes_, {})) {
    Group* best = nullptr;
    for (auto& [key, group] : groups_) {
      const std::string& name = group.object.metadata.name;
      if (group.is_new && group.object.is_scaled && machine.starts_with(name + '-') &&
          (!best || best->object.metadata.name.size() < name.size()))
        best = &group;
    }
    if (!best) continue;
    best->object.instances.push_back({.id = node, .node = node});
    best->object.target =
        std::max(best->object.target, static_cast<int>(best->object.instances.size()));
    if (best->object.machine.allocatable == Resources{})
      best->object.machine = server_.node(node)->node;
    if (auto own = scheduler_.cache().device_inventory().sources_of(node).slices; !own.empty())
      best->slices = std::move(own);
    best->sample_node = server_.node(node)->node;
    meter_.start(node, 0, best->object.price.value_or(0));
  }
}

void FakeCloudProvider::create_instances(Group& group, Duration boot_time) {
  dialects::NodeGroupObject& object = group.object;
  if (!object.error.empty() || object.machine.allocatable == Resources{}) return;
  int64_t alive = std::ranges::count(object.instances, Instance::State::Alive, &Instance::state);
  int failed = 0;
  while (std::ssize(object.instances) < object.target) {
    const std::string name = fmt::format("{}-{}", object.metadata.name, group.next_number++);
    if (server_.node(name)) continue;
    if (object.stock && alive >= *object.stock) {
      object.instances.push_back(
          {.id = name, .state = Instance::State::Failed, .error = "it is out of stock"});
      ++failed;
      continue;
    }
    ++alive;
    object.instances.push_back({.id = name, .node = name});
    group.booting[name] = server_.now() + boot_time;
    meter_.start(name, std::max<Amount>(object.machine.accelerators(), object.dra_gpus),
                 object.price.value_or(0));
  }
  record_event("ScaleUpFailed", group, failed);
}

void FakeCloudProvider::boot(const Group& group, const std::string& name) {
  Node node = group.object.machine;
  node.name = name;
  copy_cards(group.sample_node, node);
  node.labels.set(kHostnameLabel, name);
  std::erase_if(node.taints, dialects::is_transient);
  for (const Topology& topology : scheduler_.engine().topologies())
    assume_network(node, group.object.title(), topology);
  server_.update(dialects::NodeObject{{.name = name}, node});
  for (const dialects::ResourceSlice& slice : group.slices)
    server_.perform({.object = dialects::copy_to_node(slice, name)});
  for (const auto& [key, daemon] : daemons_) {
    if (!engine::NodeFit::eligible(daemon.pods.shape->node_rules, node)) continue;
    const dialects::ObjectMeta& owner = daemon.metadata;
    dialects::Pod pod{{owner.ns, owner.name + '-' + name}};
    pod.owner.edit() = {"DaemonSet.apps", owner.name, owner.uid};
    pod.spec = daemon.pods;
    pod.spec.node = name;
    server_.create(std::move(pod), std::nullopt);
  }
}

bool FakeCloudProvider::remove(Group& group, const std::string& id) {
  std::erase_if(group.object.instances, [&](const Instance& one) { return one.id == id; });
  group.booting.erase(id);
  meter_.stop(id);
  if (!server_.node(id)) return false;
  server_.perform({.object = dialects::NodeObject{{.name = id}}, .deletes = true});
  for (const dialects::ResourceSlice& slice : group.slices)
    server_.perform({.object = dialects::copy_to_node(slice, id), .deletes = true});
  return true;
}

controllers::Outcome FakeCloudProvider::resize(const dialects::ResizeNodeGroup& resize) {
  const dialects::NodeGroupResize& change = resize.change;
  Group& group = groups_.at(change.kind + '/' + resize.object.key());
  if (group.object.target != change.from) return {controllers::Outcome::Kind::Outdated};
  group.object.target = change.to;
  int removed = 0;
  for (const Instance& instance : change.leaving)
    removed += static_cast<int>(remove(group, instance.id));
  record_event("ScaleUp", group, change.to - change.from);
  record_event("ScaleDown", group, removed);
  has_changes_ = true;
  return {};
}

void FakeCloudProvider::record_event(std::string_view event, const Group& group, int nodes) {
  if (nodes > 0)
    recorder_.record_event({.type = event, .group = group.object.title(), .nodes = nodes});
}

// A group's initial nodes need no time to boot.
bool FakeCloudProvider::run() {
  if (next_deadline() > server_.now()) return false;
  adopt_nodes();
  std::vector<dialects::NodeGroupObject> all;
  for (auto& [key, group] : groups_) {
    const Duration boot_time =
        group.object.options.boot_time.value_or(server_.settings().autoscaling.boot_time);
    create_instances(group, std::exchange(group.is_new, false) ? Duration{} : boot_time);
    for (const auto& [name, ready] : group.booting) {
      if (ready <= server_.now()) boot(group, name);
    }
    std::erase_if(group.booting, [&](const auto& entry) { return entry.second <= server_.now(); });
    all.push_back(group.object);
  }
  scheduler_.autoscaler().set_groups(0, std::move(all));
  has_changes_ = false;
  return true;
}

Time FakeCloudProvider::next_deadline() const {
  Time deadline = has_changes_ ? server_.now() : kNever;
  for (const auto& [key, group] : groups_) {
    for (const auto& [name, ready] : group.booting) deadline = std::min(deadline, ready);
  }
  return deadline;
}

}  // namespace muster::sim
