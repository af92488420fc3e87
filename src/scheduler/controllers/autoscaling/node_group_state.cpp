#include "scheduler/controllers/autoscaling/node_group_state.h"

#include <algorithm>

#include <fmt/format.h>

#include "formats/text.h"
#include "model/backoff.h"

namespace muster::controllers::autoscaling {
namespace {

using dialects::Instance;
using namespace std::chrono_literals;

constexpr ExponentialBackoff kGroupBackoff{5min, 30min};
constexpr Duration kBackoffResetTimeout = 3h;
constexpr int kFailuresUntilChronic = 3;
constexpr Duration kPauseAfterConflict = 1s;
constexpr Duration kPauseAfterRefusal = 30s;
constexpr size_t kNodesToLearnFrom = 8;

}  // namespace

void NodeGroupState::set(dialects::NodeGroupObject object) {
  if (object == object_) return;
  is_stale_ = true;
  const bool is_new_error = !object.error.empty() && object.error != object_.error;
  if (std::tie(object.machine, object.dra_driver, object.dra_gpus) !=
      std::tie(object_.machine, object_.dra_driver, object_.dra_gpus)) {
    template_node_ = {};
    devices_ = {.is_guess = true};
    if (object.dra_gpus > 0)
      devices_.slices = {dialects::assumed_slice(object.dra_driver, object.dra_gpus)};
  }
  object_ = std::move(object);
  if (is_new_error) record_event(true, "NodeGroupIgnored", "is ignored: " + object_.error);
}

void NodeGroupState::record_event(bool warning, std::string reason, std::string note) const {
  context_.event_recorder.add({object_.metadata, object_.kind, object_.api_version, object_.title(),
                               warning, std::move(reason), std::move(note)});
}

bool NodeGroupState::is_settled() const {
  return requested_at_.empty() && upcoming_.empty() && failed_.empty() && !unknown_increase_ &&
         backoff_until_ <= synced_at_;
}

void NodeGroupState::sync(Time now) {
  if (!std::exchange(is_stale_, false) && is_settled()) return;
  synced_at_ = now;
  sync_instances(now);
  node_group_ = to_node_group(now);
}

void NodeGroupState::sync_instances(Time now) {
  if (unknown_increase_ &&
      (object_.target >= unknown_increase_->target || unknown_increase_->until <= now)) {
    const UnknownIncrease increase = *std::exchange(unknown_increase_, std::nullopt);
    if (object_.target >= increase.target) {
      unconfirmed_ -= increase.nodes;
    } else {
      back_off("did not say whether it would add nodes, and has not", now);
    }
  }
  if (!is_usable() && !is_sending_ && !unknown_increase_) withdraw_requests(unconfirmed_);
  classify_instances(now);
  sync_requests(now);
  learn_template_node();
  const int misses = static_cast<int>(failed_.size()) + overdue(now);
  if (std::exchange(misses_, misses) >= misses) return;
  back_off(failed_.empty()
               ? fmt::format("did not have {} ready within {}", formats::counted(misses, "node"),
                             format_duration(provision_time()))
               : fmt::format("could not make {}: {}", formats::counted(std::ssize(failed_), "node"),
                             failed_[0].error),
           now);
}

// A node reports Ready before the device plugin offers its accelerators.
bool NodeGroupState::is_ready(const Node& node) const {
  const Amount expected = std::max(
      {object_.machine.accelerators(), Amount{object_.dra_gpus}, template_node_.accelerators()});
  return std::ranges::none_of(node.taints, dialects::means_unready) &&
         node.allocatable[kPods] > 0 && (expected == 0 || node.accelerators() > 0 || node.devices);
}

void NodeGroupState::classify_instances(Time now) {
  const engine::Ledger& ledger = context_.engine.ledger();
  const std::set<std::string> were_ready = std::exchange(were_ready_, {});
  members_.clear();
  upcoming_.clear();
  failed_.clear();
  for (const Instance& instance : object_.instances) {
    if (instance.state == Instance::State::Leaving) continue;
    const cache::ScalingObjects::NodeEntry* node =
        context_.cache.scaling_objects().node_of(instance);
    // An old node may have been ready before Muster started.
    if (node &&
        (were_ready.contains(instance.id) || node->metadata.created + 2 * provision_time() < now ||
         is_ready(ledger.node(ledger.find_node(node->metadata.name))))) {
      were_ready_.insert(instance.id);
      members_.push_back({node->metadata.name, instance});
    } else {
      (instance.state == Instance::State::Failed ? failed_ : upcoming_).push_back(instance);
    }
  }
  const bool has_newcomer = !std::ranges::includes(were_ready, were_ready_);
  if (has_newcomer && !requested_at_.empty() && requested_at_.front() < now)
    seen_boot_time_ = now - requested_at_.front();
}

// The target size may also have been raised by somebody else, or by Muster before a restart.
void NodeGroupState::sync_requests(Time now) {
  const auto awaited = static_cast<size_t>(
      unconfirmed_ +
      std::max<int64_t>(0, object_.target - std::ssize(members_) - std::ssize(failed_)));
  while (requested_at_.size() > awaited) requested_at_.pop_front();
  requested_at_.resize(awaited, now);
}

// Real nodes show what is allocatable better than the provider does. Topology labels are left out,
// since one node's location says nothing about the next one's.
void NodeGroupState::learn_template_node() {
  const engine::Ledger& ledger = context_.engine.ledger();
  std::vector<const Node*> nodes;
  for (const Member& member : members_) {
    const Node& node = ledger.node(ledger.find_node(member.node));
    if (is_ready(node)) nodes.push_back(&node);
    if (nodes.size() == kNodesToLearnFrom) break;
  }
  if (nodes.empty()) return;
  std::vector<std::string> places = {std::string(kHostnameLabel), "topology.kubernetes.io/zone"};
  for (const Topology& topology : context_.engine.topologies())
    std::ranges::copy(topology.levels, std::back_inserter(places));
  const Node& best =
      **std::ranges::max_element(nodes, {}, [](const Node* node) { return node->accelerators(); });
  template_node_ = {.allocatable = best.allocatable, .devices = best.devices};
  devices_ = context_.cache.device_inventory().sources_of(best.name);
  for (const auto& [key, value] : best.labels) {
    const auto has_it = [&name = key, &wanted = value](const Node* node) {
      return node->labels.find(name) && *node->labels.find(name) == wanted;
    };
    if (std::ranges::count(places, key) == 0 && std::ranges::all_of(nodes, has_it))
      template_node_.labels.set(key, value);
  }
  for (const auto& [key, value] : object_.machine.labels) {
    const std::string* real = best.labels.find(key);
    if (real && *real == value) template_node_.labels.set(key, value);
  }
  std::ranges::copy_if(
      best.taints, std::back_inserter(template_node_.taints), [&](const Taint& taint) {
        return !dialects::is_transient(taint) && std::ranges::all_of(nodes, [&](const Node* node) {
          return std::ranges::count(node->taints, taint) > 0;
        });
      });
}

std::optional<NodeGroup> NodeGroupState::to_node_group(Time now) const {
  const bool is_learnt = template_node_.allocatable != Resources{};
  NodeGroup group{object_.title(), is_learnt ? template_node_ : object_.machine};
  if (!object_.error.empty() || group.template_node.allocatable == Resources{}) return std::nullopt;
  if (!is_learnt) std::erase_if(group.template_node.taints, dialects::is_transient);
  context_.cache.device_inventory().decorate_template_node(group.template_node, devices_);
  context_.cache.volume_claims().volumes().decorate_template_node(group.template_node);
  group.capacity_type = std::min(dialects::capacity_type_of(group.template_node.labels),
                                 dialects::capacity_type_of(object_.machine.labels));
  group.price = object_.price;
  group.boot_time = boot_time();
  if (is_usable() && backoff_until_ <= now && !unknown_increase_)
    group.max_increase = std::max(0, object_.max_size - object_.target - unconfirmed_);
  for (auto order = requested_at_.begin() + overdue(now); order != requested_at_.end(); ++order)
    group.arrivals.push_back(*order + boot_time());
  const auto created = [&](const Member& one) {
    return context_.cache.scaling_objects().node(one.node)->metadata.created;
  };
  if (!members_.empty()) group.newest_node = std::ranges::max_element(members_, {}, created)->node;
  return group;
}

void NodeGroupState::request_nodes(int nodes, Time now) {
  unconfirmed_ += nodes;
  requested_at_.insert(requested_at_.end(), nodes, now);
}

void NodeGroupState::withdraw_requests(int nodes) {
  is_stale_ |= nodes > 0;
  unconfirmed_ -= nodes;
  requested_at_.resize(requested_at_.size() - std::min<size_t>(nodes, requested_at_.size()));
}

void NodeGroupState::back_off(const std::string& cause, Time now) {
  if (!is_sending_ && !unknown_increase_) withdraw_requests(unconfirmed_);
  if (backoff_until_ > now) return;
  if (backoff_until_ + kBackoffResetTimeout < now) failures_ = 0;
  const Duration pause = kGroupBackoff.for_retry(failures_++);
  failed_at_ = now;
  backoff_until_ = now + pause;
  record_event(true, "ScaleUpFailed",
               fmt::format("{}; it is left alone for {}", cause, format_duration(pause)));
}

int NodeGroupState::overdue(Time now) const {
  const auto count =
      std::ranges::upper_bound(requested_at_, now - provision_time()) - requested_at_.begin();
  return std::min(static_cast<int>(count), static_cast<int>(requested_at_.size()) - unconfirmed_);
}

// The target never falls below the number of instances that cannot be removed by name, since the
// provider might then remove a busy one.
int NodeGroupState::to_cancel(Time now) const {
  const int misses = static_cast<int>(failed_.size()) + overdue(now);
  if (misses == 0) return 0;
  const auto fixed =
      static_cast<int>(std::ranges::count_if(object_.instances, &Instance::is_fixed));
  return std::min(misses, object_.target - std::max(object_.min_size, fixed));
}

// A group with more members than its target size is about to lose some, and nothing says which.
int NodeGroupState::max_decrease() const {
  const auto members = static_cast<int>(members_.size());
  return is_usable() && members <= object_.target ? members - object_.min_size : 0;
}

dialects::ResizeNodeGroup NodeGroupState::resize_to(int target, std::vector<Instance> leaving) {
  is_sending_ = true;
  return {object_.metadata,
          provider_,
          {object_.api_version, object_.kind, object_.target, target, std::move(leaving)}};
}

std::optional<dialects::ResizeNodeGroup> NodeGroupState::next_resize(Time now) {
  if (!may_send(now)) return std::nullopt;
  if (const int count = to_cancel(now); count > 0) {
    std::vector<Instance> leaving = failed_;
    std::ranges::copy(upcoming_, std::back_inserter(leaving));
    std::erase_if(leaving, [](const Instance& one) { return one.is_fixed; });
    leaving.resize(std::min<size_t>(leaving.size(), count));
    return resize_to(object_.target - count, std::move(leaving));
  }
  withdraw_requests(std::clamp(object_.target + unconfirmed_ - object_.max_size, 0, unconfirmed_));
  if (unconfirmed_ == 0) return std::nullopt;
  return resize_to(object_.target + unconfirmed_, {});
}

std::optional<dialects::ResizeNodeGroup> NodeGroupState::remove_instances(
    std::vector<Instance> leaving, Time now) {
  if (!may_send(now) || leaving.empty()) return std::nullopt;
  const int target = object_.target - static_cast<int>(leaving.size());
  return resize_to(target, std::move(leaving));
}

// The provider's groups have been read again just before the outcome arrives.
void NodeGroupState::on_outcome(const dialects::ResizeNodeGroup& resize, const Outcome& outcome,
                                Time now) {
  using enum Outcome::Kind;
  is_sending_ = false;
  is_stale_ = true;
  const dialects::NodeGroupResize& change = resize.change;
  const int added = std::max(0, change.to - change.from);
  if (outcome.kind == Done) {
    unconfirmed_ -= added;
    object_.target = change.to;
    for (Instance& instance : object_.instances) {
      if (std::ranges::count(change.leaving, instance.id, &Instance::id) > 0)
        instance.state = Instance::State::Leaving;
    }
  } else if (outcome.kind == Outdated || outcome.kind == Throttled) {
    withdraw_requests(unconfirmed_);
    retry_at_ = now + kPauseAfterConflict;
  } else if (added == 0) {
    retry_at_ = now + kPauseAfterRefusal;
    record_event(true, "ScaleDownFailed", "was not made smaller: " + outcome.message);
  } else if (outcome.kind == Unknown) {
    unknown_increase_ = {change.to, added, now + 3 * context_.settings.interval};
  } else {
    back_off("refused to add nodes: " + outcome.message, now);
  }
}

Time NodeGroupState::resize_due(Time now) const {
  return is_idle() && (unconfirmed_ > 0 || to_cancel(now) > 0) ? retry_at_ : kNever;
}

Time NodeGroupState::next_deadline(Time now) const {
  const auto next = std::ranges::upper_bound(requested_at_, now - provision_time());
  return std::min({unknown_increase_ ? unknown_increase_->until : kNever,
                   next == requested_at_.end() ? kNever : *next + provision_time(),
                   failures_ < kFailuresUntilChronic ? next_idle_deadline(now) : kNever});
}

Duration NodeGroupState::boot_time() const {
  return object_.options.boot_time.value_or(seen_boot_time_.value_or(context_.settings.boot_time));
}

Duration NodeGroupState::provision_time() const {
  return object_.options.provision_time.value_or(std::max(
      context_.settings.provision_time, 2 * object_.options.boot_time.value_or(Duration{})));
}

}  // namespace muster::controllers::autoscaling
