#include "scheduler/cache/queue_cache.h"

#include <algorithm>
#include <span>
#include <utility>

#include <absl/strings/ascii.h>

#include "dialects/kueue/stored_pod_sets.h"
#include "scheduler/cache/multikueue.h"
#include "scheduler/cache/queue_binding.h"

namespace muster::cache {
namespace {

// Kueue stores a role's name in lower case. This restores the owner's spelling in the cached copy.
void match_pod_set_names(WorkloadEntry& entry) {
  if (!entry.kueue_workload) return;
  dialects::KueueWorkload& workload =
      entry.kueue_workloads[entry.kueue_workload - entry.kueue_workloads.data()];
  const std::span<const dialects::Role> roles = entry.owner->roles();
  for (const dialects::Role& role : roles) {
    const std::string stored = absl::AsciiStrToLower(role.name);
    if (stored != role.name && std::ranges::count(roles, stored, &dialects::Role::name) == 0 &&
        std::ranges::count(workload.pod_sets, stored, &dialects::PodSetSpec::name) > 0)
      rename_pod_set(workload, stored, role.name);
  }
}

}  // namespace

QueueCache::QueueCache(engine::Engine& engine, const Settings& settings,
                       WorkloadEntryStore& entries, const OwnedPodGroups& owned_groups,
                       NodeCache& nodes)
    : engine_(engine),
      settings_(settings),
      entries_(entries),
      nodes_(nodes),
      kueue_(settings),
      placer_(settings, entries, owned_groups) {}

void QueueCache::set(const dialects::Object& object, bool exists) {
  exists ? kueue_.set(object) : kueue_.remove(object);
  placer_.set(object, exists);
  if (std::holds_alternative<dialects::WorkloadPriorityClass>(object)) mark_queued_dirty();
  if (const auto* queue = std::get_if<dialects::LocalQueue>(&object)) {
    const std::string key = queue->metadata.key();
    exists ? engine_.decayed_usage().open(key, queue->spec.weight, queue->past_usage)
           : engine_.decayed_usage().close(key);
  }
}

void QueueCache::set_workload(dialects::KueueWorkload workload, WorkloadKey owner) {
  const std::string key = workload.metadata.key();
  remove_workload(key);
  WorkloadEntry& entry = entries_.find_or_add(std::move(owner));
  entry.kueue_workload = nullptr;
  entry.kueue_workloads.push_back(std::move(workload));
  by_kueue_workload_[key] = &entry;
  entries_.mark_dirty(entry);
}

void QueueCache::remove_workload(const std::string& key) {
  const auto known = by_kueue_workload_.extract(key);
  if (!known) return;
  WorkloadEntry& entry = *known.mapped();
  entry.kueue_workload = nullptr;
  std::erase_if(entry.kueue_workloads,
                [&](const dialects::KueueWorkload& one) { return one.metadata.key() == key; });
  entries_.mark_dirty(entry);
}

void QueueCache::recompute() {
  is_forest_dirty_ |= kueue_.recompute();
  for (const std::string& local_queue : kueue_.take_rerouted()) mark_rerouted_dirty(local_queue);
  sources_changed_ = placer_.take_changed();
  is_forest_dirty_ |= sources_changed_;
  if (nodes_.tiers().recompute() || sources_changed_) placer_.mark_placed_dirty();
}

void QueueCache::mark_rerouted_dirty(const std::string& local_queue) {
  const size_t slash = local_queue.find('/');
  const std::string name = local_queue.substr(slash + 1);
  // These two queues also take the work that names no queue.
  if (name == dialects::kDefaultQueue || name == dialects::kElasticQueue)
    entries_.mark_namespace_dirty(local_queue.substr(0, slash));
  const auto members = by_queue_.find(local_queue);
  if (members == by_queue_.end()) return;
  for (const WorkloadId id : members->second) entries_.mark_dirty(entries_.at(id));
}

void QueueCache::assign_queue(WorkloadEntry& entry) {
  const std::string before = entry.queue;
  find_queue(entry, kueue_, settings_);
  match_pod_set_names(entry);
  update_dispatch_flags(entry, kueue_, settings_);
  placer_.place(entry);
  if (entry.queue == before) return;

  const std::string prefix = entry.key->ns + '/';
  if (!before.empty()) {
    by_queue_[prefix + before].erase(entry.id);
    if (by_queue_[prefix + before].empty()) by_queue_.erase(prefix + before);
  }
  if (!entry.queue.empty()) by_queue_[prefix + entry.queue].insert(entry.id);
}

void QueueCache::assign_queue_to_preview(WorkloadEntry& entry) {
  find_queue(entry, kueue_, settings_);
  placer_.place(entry);
}

void QueueCache::sync_forest() {
  is_forest_dirty_ |= placer_.sources().take_growth();
  if (nodes_.take_cards_changed()) {
    is_forest_dirty_ |= std::ranges::any_of(flavors_, [&](const Flavor& flavor) {
      return flavor.cards != nodes_.card_sizes_in(flavor);
    });
  }
  if (!std::exchange(is_forest_dirty_, false)) return;
  QueueForest forest = kueue_.forest();
  placer_.sources().build_tree(forest);
  for (Flavor& flavor : forest.flavors) flavor.cards = nodes_.card_sizes_in(flavor);
  flavors_ = forest.flavors;
  engine_.set_queues(std::move(forest));
}

void QueueCache::take_changes(CacheChanges& changes) {
  changes.queue_sources = std::exchange(sources_changed_, false);
}

void QueueCache::mark_queued_dirty() {
  for (const auto& [queue, members] : by_queue_) {
    for (const WorkloadId id : members) entries_.mark_dirty(entries_.at(id));
  }
}

}  // namespace muster::cache
