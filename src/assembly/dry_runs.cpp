#include "assembly/dry_runs.h"

#include <algorithm>

#include <absl/hash/hash.h>

namespace muster::assembly {
namespace {

using namespace std::chrono_literals;

// New work is not started on an answer that is older than this.
constexpr Duration kRecentAnswer = 10s;
constexpr Duration kBetweenDryRuns = 10min;
constexpr Duration kFirstDryRunPause = 5s;
// New work waits for the first try. A webhook may take as long as the later ones have.
constexpr Duration kFirstDryRunTimeout = 5s;
constexpr Duration kLaterDryRunTimeout = 35s;
constexpr int kDryRunsPerNamespace = 4;

bool is_same_mutation(const dialects::PodMutation& left, const dialects::PodMutation& right) {
  return *left.before.shape == *right.before.shape && *left.after.shape == *right.after.shape &&
         left.after.labels == right.after.labels;
}

uint64_t key_of(const dialects::Pod& pod, const DryRuns::Subject& subject) {
  uint64_t key = dialects::mutation_key(pod.metadata.space, pod.spec);
  for (const auto& [label, value] : subject.node_selector) key = absl::HashOf(key, label, value);
  return key;
}

}  // namespace

void DryRuns::mutate(dialects::Pod& pod, const Subject& subject) {
  if (!is_enabled_ || !pod.spec.common->problem.empty()) return;
  auto entry = entries_.end();
  if (pod.spec.source)
    entry =
        entries_.find(subject.user == WorkloadId::None ? key_of(pod, subject) : use(pod, subject));
  if (entry != entries_.end() && entry->second.mutation) {
    entry->second.mutation->apply_to(pod.spec);
  } else if (tolerates_extended_resources_) {
    dialects::tolerate_extended_resources(pod.spec);
  }
}

void DryRuns::note_placeholder(const dialects::PodTemplate& pods) {
  tolerates_extended_resources_ |= dialects::has_extended_tolerations(pods);
}

uint64_t DryRuns::use(const dialects::Pod& pod, const Subject& subject) {
  const WorkloadId user = subject.user;
  Use& known = uses_[user][subject.role];
  if (known.source && (subject.has_flavor || (*known.source == *pod.spec.source &&
                                              known.node_selector == subject.node_selector)))
    return known.key;
  const uint64_t key = key_of(pod, subject);
  const uint64_t former = std::exchange(known, {pod.spec.source, subject.node_selector, key}).key;
  if (former == key) return key;
  if (std::ranges::none_of(uses_[user], [&](const auto& one) { return one.second.key == former; }))
    leave(former, user);

  const dialects::DryRun dry_run{pod.spec, *pod.owner, subject.owner_api_version,
                                 subject.node_selector};
  Entry& entry = entries_.try_emplace(key, Entry{{key, pod.metadata.space, dry_run}}).first->second;
  entry.users.insert(user);
  // One that has failed is tried again in its own time.
  if (entry.answered < now_ - kRecentAnswer && entry.pause == Duration::zero()) {
    awaited_ += entry.waiters.insert(user).second ? 1 : 0;
    if (!entry.is_asked) agenda_.set_by(key, now_);
  }
  return key;
}

void DryRuns::forget(WorkloadId user) {
  const auto own = uses_.extract(user);
  if (!own) return;
  for (const auto& [role, known] : own.mapped()) leave(known.key, user);
}

// An entry without users goes when it is next due, since more of its kind often follow.
void DryRuns::leave(uint64_t key, WorkloadId user) {
  const auto entry = entries_.find(key);
  if (entry == entries_.end()) return;
  entry->second.users.erase(user);
  awaited_ -= entry->second.waiters.erase(user);
}

void DryRuns::expire(const std::string& space) {
  for (auto& [key, entry] : entries_) {
    if (!entry.is_asked && (space.empty() || entry.request.space == space))
      agenda_.set_by(key, now_);
  }
}

void DryRuns::retry(const std::string& space) {
  const auto failed = failed_.extract(space);
  if (!failed) return;
  for (const uint64_t key : failed.mapped()) {
    const Entry& entry = entries_.at(key);
    if (!entry.is_asked) agenda_.set_by(key, entry.answered + kFirstDryRunPause);
  }
}

bool DryRuns::is_awaited_by(WorkloadId user) const {
  const auto own = awaited_ > 0 ? uses_.find(user) : uses_.end();
  return own != uses_.end() && std::ranges::any_of(own->second, [&](const auto& one) {
           return entries_.at(one.second.key).waiters.contains(user);
         });
}

std::optional<DryRuns::Request> DryRuns::take_due(Time now) {
  while (const std::optional<uint64_t> key = agenda_.take_due(now)) {
    Entry& entry = entries_.at(*key);
    if (entry.users.empty() && !entry.is_asked) {
      const auto failed = failed_.find(entry.request.space);
      if (failed != failed_.end() && failed->second.erase(*key) > 0 && failed->second.empty())
        failed_.erase(failed);
      entries_.erase(*key);
      continue;
    }
    // One that is asked already has a turn: its own again, or that of another.
    if (std::exchange(entry.is_asked, true)) return request_of(entry);
    Namespace& space = namespaces_[entry.request.space];
    if (space.in_flight < kDryRunsPerNamespace) {
      ++space.in_flight;
      return request_of(entry);
    }
    space.deferred.push_back(*key);
  }
  return std::nullopt;
}

DryRuns::Request DryRuns::request_of(const Entry& entry) {
  Request request = entry.request;
  request.pod.timeout = entry.pause == Duration::zero() ? kFirstDryRunTimeout : kLaterDryRunTimeout;
  if (entry.is_reduced) {
    request.pod.pods = dialects::with_zero_requests(request.pod.pods);
    request.pod.node_selector = {};
  }
  return request;
}

void DryRuns::end_flight(const std::string& space, Time now) {
  Namespace& own = namespaces_.at(space);
  if (!own.deferred.empty()) {
    agenda_.set(own.deferred.front(), now);
    own.deferred.pop_front();
  } else if (--own.in_flight == 0) {
    namespaces_.erase(space);
  }
}

DryRuns::News DryRuns::answer(uint64_t key, const Answer& answer, Time now) {
  Entry& entry = entries_.at(key);
  // A ResourceQuota that is full refuses a dry run too, but not one that asks for nothing.
  if (answer.is_refused && !entry.mutation && !std::exchange(entry.is_reduced, true)) {
    agenda_.set(key, now);
    return {};
  }
  const bool is_usable = answer.admitted && answer.admitted->common->problem.empty();
  // Without an answer of their own, its users go by what those of others have shown meanwhile.
  const bool concerns_all = is_usable ? keep_answer(entry, *answer.admitted) : !entry.mutation;
  const bool is_final = !std::exchange(entry.is_reduced, false) && is_usable;
  end_flight(entry.request.space, now);
  entry.is_asked = false;
  entry.answered = now;
  if (!is_usable) failed_[entry.request.space].insert(key);
  entry.pause =
      is_final ? Duration::zero() : std::clamp(2 * entry.pause, kFirstDryRunPause, kBetweenDryRuns);
  agenda_.set(key, now + (is_final ? kBetweenDryRuns : entry.pause));

  const absl::btree_set<WorkloadId> waiters = std::exchange(entry.waiters, {});
  awaited_ -= waiters.size();
  const absl::btree_set<WorkloadId>& concerned = concerns_all ? entry.users : waiters;
  News news{{concerned.begin(), concerned.end()}};
  if (!entry.mutation) news.unanswered.assign(waiters.begin(), waiters.end());
  return news;
}

// The pods that are mutated have been given the classes' defaults, and must not get them twice.
bool DryRuns::keep_answer(Entry& entry, dialects::PodTemplate admitted) {
  objects::JsonParser parser;
  dialects::PodMutation mutation{
      dialects::decode_pod_template(parser.parse(*request_of(entry).pod.pods.source)),
      std::move(admitted)};
  classes_.admit(mutation.before, entry.request.space);
  std::erase_if(mutation.after.common.edit().claims, std::mem_fn(&dialects::ClaimUse::ephemeral));
  mutation.before.source = mutation.after.source = nullptr;
  tolerates_extended_resources_ =
      mutation.tolerates_extended_resources().value_or(tolerates_extended_resources_);
  const bool is_news = !entry.mutation || !is_same_mutation(*entry.mutation, mutation);
  entry.mutation = std::move(mutation);
  return is_news;
}

}  // namespace muster::assembly
