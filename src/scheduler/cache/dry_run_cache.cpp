#include "scheduler/cache/dry_run_cache.h"

#include <algorithm>
#include <functional>

#include <absl/hash/hash.h>

#include "model/backoff.h"

namespace muster::cache {
namespace {

using namespace std::chrono_literals;

// A workload that has just arrived does not start on a result older than this.
constexpr Duration kMaxResultAge = 10s;
constexpr Duration kBetweenDryRuns = 10min;
constexpr ExponentialBackoff kDryRunBackoff{5s, kBetweenDryRuns};
// The first try is short because workloads wait for it. A retry allows for a slow webhook.
constexpr Duration kFirstDryRunTimeout = 5s;
constexpr Duration kLaterDryRunTimeout = 35s;
// With this limit, a webhook that hangs in one namespace does not delay the others.
constexpr int kDryRunsPerNamespace = 4;
// Admission plugins read caches of their own, which may show a change later than Muster's does.
constexpr Duration kAdmissionCacheLag = 5s;

bool is_same_mutation(const dialects::PodMutation& left, const dialects::PodMutation& right) {
  return *left.before.shape == *right.before.shape && *left.after.shape == *right.after.shape &&
         left.after.labels == right.after.labels;
}

uint64_t key_of(const dialects::Pod& pod, const DryRunCache::TemplateInfo& info) {
  uint64_t key = dialects::mutation_key(pod.metadata.ns, pod.spec);
  for (const auto& [label, value] : info.node_selector) key = absl::HashOf(key, label, value);
  return key;
}

}  // namespace

void DryRunCache::mutate(dialects::Pod& pod, const TemplateInfo& info) {
  if (!is_enabled_ || !pod.spec.common->error.empty()) return;
  auto entry = entries_.end();
  if (pod.spec.source)
    entry =
        entries_.find(info.workload == WorkloadId::None ? key_of(pod, info) : add_user(pod, info));
  if (entry != entries_.end() && entry->second.mutation) {
    entry->second.mutation->apply_to(pod.spec);
  } else if (tolerates_extended_resources_) {
    dialects::tolerate_extended_resources(pod.spec);
  }
}

uint64_t DryRunCache::add_user(const dialects::Pod& pod, const TemplateInfo& info) {
  const WorkloadId user = info.workload;
  Use& known = uses_[user][info.role];
  // A Job that was created again under its name may have any template, even if it has a flavor.
  const bool is_same_owner = known.owner_uid == pod.owner->uid;
  if (!is_same_owner) known.owner_uid = pod.owner->uid;
  if (known.source &&
      ((info.has_flavor && is_same_owner) ||
       (*known.source == *pod.spec.source && known.node_selector == info.node_selector)))
    return known.key;
  const uint64_t key = key_of(pod, info);
  const uint64_t former = std::exchange(known.key, key);
  known.source = pod.spec.source;
  known.node_selector = info.node_selector;
  if (former == key) return key;
  if (std::ranges::none_of(uses_[user], [&](const auto& one) { return one.second.key == former; }))
    remove_user(former, user);

  const dialects::DryRunRequest dry_run{pod.spec, *pod.owner, info.owner_api_version,
                                        info.node_selector};
  const Entry fresh{.request = {key, pod.metadata.ns, dry_run},
                    .line = pod.metadata.ns + '/' + info.line,
                    .trusted_from = trusted_from_};
  Entry& entry = entries_.try_emplace(key, fresh).first->second;
  entry.users.insert(user);
  // A dry run that has failed is retried only when its backoff ends.
  if (entry.answered < now_ - kMaxResultAge && entry.backoff == Duration::zero()) {
    awaited_ += entry.waiters.insert(user).second ? 1 : 0;
    if (!entry.is_requested) timers_.set_no_later_than(key, now_);
  }
  return key;
}

void DryRunCache::forget(WorkloadId user) {
  const auto own = uses_.extract(user);
  if (!own) return;
  for (const auto& [role, known] : own.mapped()) remove_user(known.key, user);
}

// An entry without users stays until its timer is next due, since similar workloads often follow.
void DryRunCache::remove_user(uint64_t key, WorkloadId user) {
  const auto entry = entries_.find(key);
  if (entry == entries_.end()) return;
  entry->second.users.erase(user);
  awaited_ -= entry->second.waiters.erase(user);
}

void DryRunCache::expire(const std::string& ns) {
  trusted_from_ = now_ + kAdmissionCacheLag;
  for (auto& [key, entry] : entries_) {
    if (!ns.empty() && entry.request.ns != ns) continue;
    entry.trusted_from = trusted_from_;
    if (!entry.is_requested) timers_.set_no_later_than(key, now_);
  }
}

void DryRunCache::retry(const std::string& ns) {
  const auto failed = failed_.extract(ns);
  if (!failed) return;
  for (const uint64_t key : failed.mapped()) {
    const Entry& entry = entries_.at(key);
    if (!entry.is_requested)
      timers_.set_no_later_than(key, entry.answered + kDryRunBackoff.initial);
  }
}

bool DryRunCache::is_awaited_by(WorkloadId user) const {
  const auto own = awaited_ > 0 ? uses_.find(user) : uses_.end();
  return own != uses_.end() && std::ranges::any_of(own->second, [&](const auto& one) {
           return entries_.at(one.second.key).waiters.contains(user);
         });
}

void DryRunCache::expedite(WorkloadId user) {
  if (!is_awaited_by(user)) return;
  for (const auto& [role, known] : uses_.at(user)) {
    Entry& entry = entries_.at(known.key);
    if (!entry.waiters.contains(user)) continue;
    entry.is_urgent = true;
    if (!entry.is_requested || others_.erase(known.key)) request(entry);
  }
}

void DryRunCache::request(Entry& entry) {
  timers_.erase(entry.request.key);
  entry.is_requested = true;
  (entry.is_urgent ? urgent_ : others_).push(entry.line, entry.request.key);
}

bool DryRunCache::may_send_to(const std::string& line) const {
  const auto sent = in_flight_.find(line.substr(0, line.find('/')));
  return sent == in_flight_.end() || sent->second < kDryRunsPerNamespace;
}

bool DryRunCache::has_urgent() const {
  return urgent_.can_pop(std::bind_front(&DryRunCache::may_send_to, this));
}

Time DryRunCache::next_deadline() const {
  const bool has_due =
      has_urgent() || others_.can_pop(std::bind_front(&DryRunCache::may_send_to, this));
  return has_due ? Time::min() : timers_.next_deadline();
}

std::optional<DryRunCache::Request> DryRunCache::take_due(Time now) {
  while (const std::optional<uint64_t> key = timers_.take_due(now)) {
    Entry& entry = entries_.at(*key);
    if (!entry.users.empty()) {
      request(entry);
      continue;
    }
    const auto failed = failed_.find(entry.request.ns);
    if (failed != failed_.end() && failed->second.erase(*key) > 0 && failed->second.empty())
      failed_.erase(failed);
    entries_.erase(*key);
  }
  return take_from(has_urgent() ? urgent_ : others_, now);
}

std::optional<DryRunCache::Request> DryRunCache::take_from(RoundRobinQueue<uint64_t>& queue,
                                                           Time now) {
  const std::optional<uint64_t> key = queue.pop(std::bind_front(&DryRunCache::may_send_to, this));
  if (!key) return std::nullopt;
  Entry& entry = entries_.at(*key);
  entry.sent = now;
  ++in_flight_[entry.request.ns];
  return request_of(entry);
}

DryRunCache::Request DryRunCache::request_of(const Entry& entry) {
  Request request = entry.request;
  request.pod.timeout =
      entry.backoff == Duration::zero() ? kFirstDryRunTimeout : kLaterDryRunTimeout;
  if (entry.is_reduced) {
    request.pod.pods = dialects::with_zero_requests(request.pod.pods);
    request.pod.node_selector = {};
  }
  return request;
}

DryRunCache::AffectedWorkloads DryRunCache::record_result(uint64_t key, const Result& result,
                                                          Time now) {
  Entry& entry = entries_.at(key);
  if (--in_flight_.at(entry.request.ns) == 0) in_flight_.erase(entry.request.ns);
  // A full ResourceQuota refuses dry runs too, but not that of a pod without requests.
  if (result.is_refused && !entry.mutation && !std::exchange(entry.is_reduced, true)) {
    request(entry);
    return {};
  }
  const bool is_usable = result.admitted && result.admitted->common->error.empty();
  // Users without a result of their own are rebuilt too, since they go by what other templates'
  // results have shown in the meantime.
  const bool concerns_all = is_usable ? store_mutation(entry, *result.admitted) : !entry.mutation;
  const bool is_final = !std::exchange(entry.is_reduced, false) && is_usable;
  entry.is_requested = entry.is_urgent = false;
  entry.answered = now;
  if (!is_usable) failed_[entry.request.ns].insert(key);
  entry.backoff = is_final ? Duration::zero() : kDryRunBackoff.after(entry.backoff);
  timers_.set(key, now + (is_final ? kBetweenDryRuns : entry.backoff));
  if (is_final && entry.sent < entry.trusted_from) timers_.set(key, entry.trusted_from);

  const absl::btree_set<WorkloadId> waiters = std::exchange(entry.waiters, {});
  awaited_ -= waiters.size();
  const absl::btree_set<WorkloadId>& concerned = concerns_all ? entry.users : waiters;
  AffectedWorkloads affected{{concerned.begin(), concerned.end()}};
  if (!entry.mutation) affected.unanswered.assign(waiters.begin(), waiters.end());
  return affected;
}

// The pods that `mutate` receives already have their PodDefaults. The defaults are applied to
// `before` as well, so that the mutation does not add them twice.
bool DryRunCache::store_mutation(Entry& entry, dialects::PodTemplate admitted) {
  formats::JsonParser parser;
  dialects::PodMutation mutation{
      dialects::decode_pod_template(parser.parse(*request_of(entry).pod.pods.source)),
      std::move(admitted)};
  defaults_.apply(mutation.before, entry.request.ns);
  std::erase_if(mutation.after.common.edit().claims, std::mem_fn(&dialects::ClaimUse::ephemeral));
  mutation.before.source = mutation.after.source = nullptr;
  tolerates_extended_resources_ =
      mutation.tolerates_extended_resources().value_or(tolerates_extended_resources_);
  const bool has_changed = !entry.mutation || !is_same_mutation(*entry.mutation, mutation);
  entry.mutation = std::move(mutation);
  return has_changed;
}

}  // namespace muster::cache
