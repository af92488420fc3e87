#include "control/scaling/group_watch.h"

#include <algorithm>

#include <fmt/format.h>

#include "views/words.h"

namespace muster::control::scaling {
namespace {

using dialects::Instance;
using namespace std::chrono_literals;

constexpr Duration kFirstGroupBackoff = 5min;
constexpr Duration kLongestGroupBackoff = 30min;
constexpr Duration kForgiveness = 3h;
constexpr int kFailuresUntilChronic = 3;
constexpr Duration kPauseAfterNews = 1s;
constexpr Duration kPauseAfterRefusal = 30s;
constexpr size_t kNodesToLearnFrom = 8;

}  // namespace

void GroupWatch::set(dialects::NodeGroupObject object) {
  const bool is_new_problem = !object.problem.empty() && object.problem != object_.problem;
  if (std::tie(object.machine, object.dra_driver, object.dra_gpus) !=
      std::tie(object_.machine, object_.dra_driver, object_.dra_gpus)) {
    machine_ = {};
    devices_ = {.is_guess = true};
    if (object.dra_gpus > 0)
      devices_.slices = {dialects::assumed_slice(object.dra_driver, object.dra_gpus)};
  }
  object_ = std::move(object);
  if (is_new_problem) announce(true, "NodeGroupIgnored", "is ignored: " + object_.problem);
}

void GroupWatch::announce(bool warning, std::string reason, std::string note) const {
  context_.announcer.add({object_.metadata, object_.kind, object_.api_version, object_.title(),
                          warning, std::move(reason), std::move(note)});
}

void GroupWatch::review(Time now) {
  if (doubt_ && (object_.target >= doubt_->target || doubt_->until <= now)) {
    const Doubt doubt = *std::exchange(doubt_, std::nullopt);
    if (object_.target >= doubt.target) {
      unconfirmed_ -= doubt.nodes;
    } else {
      back_off("did not say whether it would add nodes, and has not", now);
    }
  }
  if (!is_usable() && !is_sending_ && !doubt_) withdraw_orders(unconfirmed_);
  sort_instances(now);
  follow_orders(now);
  learn_machine();
  const int misses = static_cast<int>(failed_.size()) + overdue(now);
  if (std::exchange(misses_, misses) >= misses) return;
  back_off(failed_.empty()
               ? fmt::format("did not have {} ready within {}", views::counted(misses, "node"),
                             format_duration(provision_time()))
               : fmt::format("could not make {}: {}", views::counted(std::ssize(failed_), "node"),
                             failed_[0].error),
           now);
}

// A node is Ready before the plugin for its accelerators is.
bool GroupWatch::is_ready(const Node& node) const {
  const Amount expected =
      std::max({object_.machine.accelerators(), Amount{object_.dra_gpus}, machine_.accelerators()});
  return std::ranges::none_of(node.taints, dialects::means_unready) &&
         node.allocatable[kPods] > 0 && (expected == 0 || node.accelerators() > 0 || node.devices);
}

void GroupWatch::sort_instances(Time now) {
  const engine::Ledger& ledger = context_.engine.ledger();
  const std::set<std::string> were_ready = std::exchange(were_ready_, {});
  members_.clear();
  coming_.clear();
  failed_.clear();
  for (const Instance& instance : object_.instances) {
    if (instance.state == Instance::State::Leaving) continue;
    const assembly::Fleet::Member* node = context_.cache.fleet().node_of(instance);
    // One that is old may have been ready before Muster started.
    if (node &&
        (were_ready.contains(instance.id) || node->metadata.created + 2 * provision_time() < now ||
         is_ready(ledger.node(ledger.find_node(node->metadata.name))))) {
      were_ready_.insert(instance.id);
      members_.push_back({node->metadata.name, instance});
    } else {
      (instance.state == Instance::State::Failed ? failed_ : coming_).push_back(instance);
    }
  }
  const bool has_newcomer = !std::ranges::includes(were_ready, were_ready_);
  if (has_newcomer && !orders_.empty() && orders_.front() < now)
    seen_boot_time_ = now - orders_.front();
}

// Somebody else may have raised the target, or Muster before a restart.
void GroupWatch::follow_orders(Time now) {
  const auto awaited = static_cast<size_t>(
      unconfirmed_ +
      std::max<int64_t>(0, object_.target - std::ssize(members_) - std::ssize(failed_)));
  while (orders_.size() > awaited) orders_.pop_front();
  orders_.resize(awaited, now);
}

// Real nodes know better what is allocatable. Where one of them is says nothing of the next.
void GroupWatch::learn_machine() {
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
  machine_ = {.allocatable = best.allocatable, .devices = best.devices};
  devices_ = context_.cache.inventory().sources_of(best.name);
  for (const auto& [key, value] : best.labels) {
    const auto has_it = [&name = key, &wanted = value](const Node* node) {
      return node->labels.find(name) && *node->labels.find(name) == wanted;
    };
    if (std::ranges::count(places, key) == 0 && std::ranges::all_of(nodes, has_it))
      machine_.labels.set(key, value);
  }
  for (const auto& [key, value] : object_.machine.labels) {
    const std::string* real = best.labels.find(key);
    if (real && *real == value) machine_.labels.set(key, value);
  }
  std::ranges::copy_if(best.taints, std::back_inserter(machine_.taints), [&](const Taint& taint) {
    return !dialects::is_passing(taint) && std::ranges::all_of(nodes, [&](const Node* node) {
      return std::ranges::count(node->taints, taint) > 0;
    });
  });
}

std::optional<NodeGroup> GroupWatch::offer(Time now) const {
  const bool is_learnt = machine_.allocatable != Resources{};
  NodeGroup group{object_.title(), is_learnt ? machine_ : object_.machine};
  if (!object_.problem.empty() || group.machine.allocatable == Resources{}) return std::nullopt;
  if (!is_learnt) std::erase_if(group.machine.taints, dialects::is_passing);
  context_.cache.inventory().furnish_future(group.machine, devices_);
  context_.cache.storage().supply().furnish_future(group.machine);
  group.tenure = std::min(dialects::tenure_of(group.machine.labels),
                          dialects::tenure_of(object_.machine.labels));
  group.price = object_.price;
  group.boot_time = boot_time();
  if (is_usable() && backoff_until_ <= now && !doubt_)
    group.for_sale = std::max(0, object_.most - object_.target - unconfirmed_);
  for (auto order = orders_.begin() + overdue(now); order != orders_.end(); ++order)
    group.arrivals.push_back(*order + boot_time());
  const auto created = [&](const Member& one) {
    return context_.cache.fleet().node(one.node)->metadata.created;
  };
  if (!members_.empty()) group.newest = std::ranges::max_element(members_, {}, created)->node;
  return group;
}

void GroupWatch::order(int nodes, Time now) {
  unconfirmed_ += nodes;
  orders_.insert(orders_.end(), nodes, now);
}

void GroupWatch::withdraw_orders(int nodes) {
  unconfirmed_ -= nodes;
  orders_.resize(orders_.size() - std::min<size_t>(nodes, orders_.size()));
}

void GroupWatch::back_off(const std::string& cause, Time now) {
  if (!is_sending_ && !doubt_) withdraw_orders(unconfirmed_);
  if (backoff_until_ > now) return;
  if (backoff_until_ + kForgiveness < now) failures_ = 0;
  const Duration pause =
      std::min(kFirstGroupBackoff * (1 << std::min(failures_++, kFailuresUntilChronic)),
               kLongestGroupBackoff);
  failed_at_ = now;
  backoff_until_ = now + pause;
  announce(true, "ScaleUpFailed",
           fmt::format("{}; it is left alone for {}", cause, format_duration(pause)));
}

int GroupWatch::overdue(Time now) const {
  const auto count = std::ranges::upper_bound(orders_, now - provision_time()) - orders_.begin();
  return std::min(static_cast<int>(count), static_cast<int>(orders_.size()) - unconfirmed_);
}

// Below the machines that cannot be singled out, the provider might take a busy one.
int GroupWatch::to_cancel(Time now) const {
  const int misses = static_cast<int>(failed_.size()) + overdue(now);
  if (misses == 0) return 0;
  const auto fixed =
      static_cast<int>(std::ranges::count_if(object_.instances, &Instance::is_fixed));
  return std::min(misses, object_.target - std::max(object_.least, fixed));
}

// With more members than its target, some are about to go, and nothing says which.
int GroupWatch::surplus() const {
  const auto members = static_cast<int>(members_.size());
  return is_usable() && members <= object_.target ? members - object_.least : 0;
}

Resize GroupWatch::resize_to(int target, std::vector<Instance> leaving) {
  is_sending_ = true;
  return {object_.metadata,
          provider_,
          {object_.api_version, object_.kind, object_.target, target, std::move(leaving)}};
}

std::optional<Resize> GroupWatch::next_resize(Time now) {
  if (!may_send(now)) return std::nullopt;
  if (const int count = to_cancel(now); count > 0) {
    std::vector<Instance> leaving = failed_;
    std::ranges::copy(coming_, std::back_inserter(leaving));
    std::erase_if(leaving, [](const Instance& one) { return one.is_fixed; });
    leaving.resize(std::min<size_t>(leaving.size(), count));
    return resize_to(object_.target - count, std::move(leaving));
  }
  withdraw_orders(std::clamp(object_.target + unconfirmed_ - object_.most, 0, unconfirmed_));
  if (unconfirmed_ == 0) return std::nullopt;
  return resize_to(object_.target + unconfirmed_, {});
}

std::optional<Resize> GroupWatch::release(std::vector<Instance> leaving, Time now) {
  if (!may_send(now) || leaving.empty()) return std::nullopt;
  const int target = object_.target - static_cast<int>(leaving.size());
  return resize_to(target, std::move(leaving));
}

// The provider has been read again just before this.
void GroupWatch::finished(const Resize& resize, const Outcome& outcome, Time now) {
  using enum Outcome::Kind;
  is_sending_ = false;
  const dialects::Resizing& change = resize.resizing;
  const int added = std::max(0, change.to - change.from);
  if (outcome.kind == Done) {
    unconfirmed_ -= added;
    object_.target = change.to;
    for (Instance& instance : object_.instances) {
      if (std::ranges::count(change.leaving, instance.id, &Instance::id) > 0)
        instance.state = Instance::State::Leaving;
    }
  } else if (outcome.kind == Outdated || outcome.kind == Throttled) {
    withdraw_orders(unconfirmed_);
    retry_at_ = now + kPauseAfterNews;
  } else if (added == 0) {
    retry_at_ = now + kPauseAfterRefusal;
    announce(true, "ScaleDownFailed", "was not made smaller: " + outcome.message);
  } else if (outcome.kind == Unknown) {
    doubt_ = {change.to, added, now + 3 * context_.settings.interval};
  } else {
    back_off("refused to add nodes: " + outcome.message, now);
  }
}

Time GroupWatch::resize_due(Time now) const {
  return is_free() && (unconfirmed_ > 0 || to_cancel(now) > 0) ? retry_at_ : kNever;
}

Time GroupWatch::wake(Time now) const {
  const auto next = std::ranges::upper_bound(orders_, now - provision_time());
  return std::min({doubt_ ? doubt_->until : kNever,
                   next == orders_.end() ? kNever : *next + provision_time(),
                   failures_ < kFailuresUntilChronic ? idle_wake(now) : kNever});
}

Duration GroupWatch::boot_time() const {
  return object_.options.boot_time.value_or(seen_boot_time_.value_or(context_.settings.boot_time));
}

Duration GroupWatch::provision_time() const {
  return object_.options.provision_time.value_or(std::max(
      context_.settings.provision_time, 2 * object_.options.boot_time.value_or(Duration{})));
}

}  // namespace muster::control::scaling
