#include "engine/fit/inter_pod_fit.h"

#include <algorithm>

namespace muster::engine {
namespace {

using Counts = PodCountQuery::Counts;

constexpr int64_t kMaxPenalty = 1'000'000'000;
// A node that lacks the label of a soft spread term is scored as if this many pods were there.
constexpr int32_t kPodsAssumedWithoutLabel = 1000;

Obstacle::Kind obstacle_for_holders(const PodCountQuery& holders) {
  if (holders.counts_groups()) return Obstacle::Kind::ExclusiveTopology;
  return holders.topology_key.empty() ? Obstacle::Kind::ClaimInUse : Obstacle::Kind::AntiAffinity;
}

}  // namespace

bool InterPodFit::Role::counted_by(const Check& check) const {
  return std::ranges::binary_search(feeds, check.counter);
}

bool InterPodFit::concerns(const Ledger& ledger, const PodProfile& pod) {
  return !pod.shape->inter_pod_terms.empty() ||
         (ledger.pod_count_index().has_held_terms() &&
          !ledger.pod_count_index().held_terms_about(pod).empty());
}

bool InterPodFit::has_ordinary_terms(const Ledger& ledger, const PodProfile& pod) {
  const auto is_ordinary = [](const PodCountIndex::Entry* held) {
    return !held->first.counts_groups();
  };
  return !std::ranges::all_of(pod.shape->inter_pod_terms, &InterPodTerm::is_exclusive) ||
         (ledger.pod_count_index().has_held_terms() &&
          std::ranges::any_of(ledger.pod_count_index().held_terms_about(pod), is_ordinary));
}

// A pod has more labels than its template, and within a group only the leader may have the term, so
// the profiles need not be equal.
bool InterPodFit::may_replace(const Ledger& ledger, const PodProfile& placed,
                              const PodProfile& pod) {
  const std::vector<InterPodTerm>& planned = placed.shape->inter_pod_terms;
  if (!concerns(ledger, pod) ||
      (placed.labels == pod.labels && planned == pod.shape->inter_pod_terms))
    return true;
  const auto was_planned = [&](const InterPodTerm& term) {
    return std::ranges::count(planned, term) > 0;
  };
  return !has_ordinary_terms(ledger, pod) &&
         std::ranges::all_of(pod.shape->inter_pod_terms, was_planned) &&
         ledger.pod_count_index().held_terms_about(placed) ==
             ledger.pod_count_index().held_terms_about(pod) &&
         !differ_in_group(ledger, placed, pod);
}

bool InterPodFit::differ_in_group(const Ledger& ledger, const PodProfile& one,
                                  const PodProfile& other) {
  return std::ranges::any_of(one.shape->inter_pod_terms, [&](const InterPodTerm& term) {
    return term.is_exclusive() &&
           ledger.pod_count_index().exclude_each_other(one, other, term.topology_key);
  });
}

bool InterPodFit::may_concern(const PodProfile& one, const PodProfile& other) {
  const auto selects = [](const PodProfile& holder, const PodProfile& pod) {
    return std::ranges::any_of(holder.shape->inter_pod_terms, [&](const InterPodTerm& term) {
      return !term.is_exclusive() && matches(term.pods.labels, pod.labels);
    });
  };
  return selects(one, other) || selects(other, one);
}

InterPodFit::InterPodFit(Ledger& ledger, LabelDomainCache& labels,
                         std::span<const PodProfile* const> pods)
    : ledger_(ledger), labels_(labels) {
  // Placeholders share their profiles, so most neighbours in the list are duplicates.
  std::vector<const PodProfile*> profiles;
  std::ranges::unique_copy(pods, std::back_inserter(profiles));
  std::vector<Role> roles;
  for (const PodProfile* pod : profiles) {
    roles.push_back(own_role(*pod));
    own_counters_ = counters_.size();
    if (has_too_many_terms()) return;
  }
  for (const PodProfile* pod : profiles) {
    for (const PodCountIndex::Entry* held : ledger.pod_count_index().held_terms_about(*pod)) {
      counter_for(held->first, held->first.topology_key);
    }
  }
  for (size_t index = 0; index < profiles.size(); ++index) {
    complete(roles[index], *profiles[index]);
    const Role* role = &*roles_.insert(std::move(roles[index])).first;
    while (role_of_.size() < pods.size() && pods[role_of_.size()] == profiles[index])
      role_of_.push_back(role);
  }
  for (const Role& role : roles_) {
    for (const size_t fed : role.feeds) {
      counters_[fed].fed = true;
      counters_[fed].fed_by_outsider |= std::ranges::count(role.checks, fed, &Check::counter) == 0;
    }
  }
  for (Counter& counter : counters_) {
    if (counter.query.counts_groups()) find_groups(counter, pods);
  }
}

void InterPodFit::find_groups(Counter& counter, std::span<const PodProfile* const> pods) {
  const PodProfile* last = nullptr;
  for (const PodProfile* pod : pods) {
    const bool is_new = std::exchange(last, pod) != pod;
    counter.groups.push_back(is_new ? pod->group_by(counter.query.group_labels)
                                    : counter.groups.back());
  }
  counter.pods.add_groups(*counter.counts, counter.groups);
  // A group that has no counted pod, and will gain none, is equivalent to any other such group.
  for (ExclusiveGroupId& group : counter.groups) {
    if (!counter.fed && counter.pods.total(group) == 0) group = ExclusiveGroupId::None;
  }
}

size_t InterPodFit::counter_for(const PodCountQuery& query, const std::string& key,
                                const PodShape* spreading, const InterPodTerm* spread) {
  const auto [entry, added] = counter_index_.try_emplace({query, key, spread}, counters_.size());
  if (added) {
    std::shared_ptr<const PodCounts> counts = ledger_.count_pods(query);
    DomainPodCounter pods(
        labels_.get(ledger_, key), *counts,
        spread ? labels_.get(ledger_, SpreadScope(*spreading, *spread)) : nullptr);
    counters_.push_back({query, std::move(counts), std::move(pods), key});
  }
  return entry->second;
}

InterPodFit::Role InterPodFit::own_role(const PodProfile& pod) {
  // Required affinity is met only by a pod that matches all such terms at once.
  PodCountQuery affinity{Counts::PresentMatches};
  for (const InterPodTerm& term : pod.shape->inter_pod_terms) {
    if (term.kind == InterPodTerm::Kind::Affinity && term.required()) {
      affinity.filters.push_back(pod.resolve(term).pods);
    }
  }
  Role role;
  for (const InterPodTerm& written : pod.shape->inter_pod_terms) {
    const InterPodTerm term = pod.resolve(written);
    const std::string& key = term.topology_key;
    if (term.kind == InterPodTerm::Kind::Spread) {
      const size_t counter =
          counter_for({Counts::StayingMatches, {term.pods}}, key, pod.shape.get(), &written);
      role.checks.push_back(
          {counter, Obstacle::Kind::Spread, term.weight, term.max_skew, term.min_domains});
    } else if (const std::optional<PodCountQuery> holders = PodCountIndex::holders_of(term)) {
      const PodCountQuery matching{.filters = {term.pods}, .group_labels = term.group_labels};
      role.checks.push_back(
          {counter_for(matching, key), obstacle_for_holders(*holders), holders->penalty});
      role.feeds.push_back(counter_for(*holders, key));
    } else {
      role.checks.push_back({counter_for(affinity, key), Obstacle::Kind::Affinity});
    }
  }
  return role;
}

// Adds the checks that other pods' terms impose on this pod, and the counters that it feeds.
void InterPodFit::complete(Role& role, const PodProfile& pod) const {
  for (size_t counter = 0; counter < counters_.size(); ++counter) {
    const PodCountQuery& query = counters_[counter].query;
    if (!ledger_.pod_count_index().selects(query, pod)) continue;
    if (query.counts == Counts::Holders) {
      role.checks.push_back({counter, obstacle_for_holders(query), query.penalty});
    } else {
      role.feeds.push_back(counter);
    }
  }
  std::ranges::sort(role.feeds);
}

std::vector<std::shared_ptr<const PodCounts>> InterPodFit::pod_counts() const {
  std::vector<std::shared_ptr<const PodCounts>> all;
  all.reserve(counters_.size());
  for (const Counter& counter : counters_) all.push_back(counter.counts);
  return all;
}

bool InterPodFit::has_exclusive_conflict(size_t pod, const Check& check, NodeId node) const {
  const Counter& counter = counters_[check.counter];
  const int32_t all = counter.pods.domain_of(node) == kNone ? 0 : counter.pods.in_domain_of(node);
  return all > 0 && all > counter.pods.in_domain_of(counter.groups[pod], node);
}

// Whether the pod has the term itself, and the node is outside the domain where its group runs.
bool InterPodFit::is_outside_group_domain(size_t pod, const Check& check, NodeId node) const {
  const Counter& counter = counters_[check.counter];
  if (counter.query.counts == Counts::Holders) return false;
  const ExclusiveGroupId group = counter.groups[pod];
  return counter.pods.domain_of(node) == kNone ||
         (counter.pods.total(group) > 0 && counter.pods.in_domain_of(group, node) == 0);
}

bool InterPodFit::passes(size_t pod, const Check& check, NodeId node) const {
  if (check.kind == Obstacle::Kind::ExclusiveTopology)
    return !has_exclusive_conflict(pod, check, node) && !is_outside_group_domain(pod, check, node);
  const Role& role = *role_of_[pod];
  const DomainPodCounter& pods = counters_[check.counter].pods;
  const bool labelled = pods.domain_of(node) != kNone;
  if (check.kind == Obstacle::Kind::Spread) {
    return labelled && pods.in_domain_of(node) + (role.counted_by(check) ? 1 : 0) -
                               pods.min_count(check.min_domains) <=
                           check.max_skew;
  }
  if (check.kind != Obstacle::Kind::Affinity) return !labelled || pods.in_domain_of(node) == 0;
  if (!labelled || pods.in_domain_of(node) > 0) return labelled;
  // The first of a set of pods with affinity to each other may go anywhere.
  return role.counted_by(check) && std::ranges::all_of(role.checks, [&](const Check& other) {
           return other.kind != Obstacle::Kind::Affinity ||
                  counters_[other.counter].pods.total() == 0;
         });
}

std::optional<Obstacle::Kind> InterPodFit::obstacle(size_t pod, NodeId node) const {
  for (const Check& check : role_of_[pod]->checks) {
    if (check.penalty != 0 || passes(pod, check, node)) continue;
    const bool is_only_outside = check.kind == Obstacle::Kind::ExclusiveTopology &&
                                 !has_exclusive_conflict(pod, check, node);
    return is_only_outside ? Obstacle::Kind::Affinity : check.kind;
  }
  return std::nullopt;
}

const std::string* InterPodFit::conflicting_level(size_t pod, NodeId node) const {
  for (const Check& check : role_of_[pod]->checks) {
    if (check.kind == Obstacle::Kind::ExclusiveTopology && has_exclusive_conflict(pod, check, node))
      return &counters_[check.counter].key;
  }
  return nullptr;
}

int32_t InterPodFit::penalty(size_t pod, NodeId node) const {
  int64_t penalty = 0;
  for (const Check& check : role_of_[pod]->checks) {
    const DomainPodCounter& pods = counters_[check.counter].pods;
    if (pods.domain_of(node) != kNone) {
      penalty += int64_t{check.penalty} * pods.in_domain_of(node);
    } else if (check.kind == Obstacle::Kind::Spread) {
      penalty += int64_t{check.penalty} * kPodsAssumedWithoutLabel;
    }
  }
  return static_cast<int32_t>(std::clamp(penalty, -kMaxPenalty, kMaxPenalty));
}

int32_t InterPodFit::least_penalty(size_t pod) const {
  int64_t least = 0;
  for (const Check& check : role_of_[pod]->checks) {
    const DomainPodCounter& pods = counters_[check.counter].pods;
    if (check.penalty < 0) {
      least += int64_t{check.penalty} * pods.max_count();
    } else if (check.kind == Obstacle::Kind::Spread && pods.covers_all_domains()) {
      least += int64_t{check.penalty} * std::min(pods.min_count(0), kPodsAssumedWithoutLabel);
    }
  }
  return static_cast<int32_t>(std::clamp(least, -kMaxPenalty, kMaxPenalty));
}

void InterPodFit::count(size_t pod, NodeId node, int sign) {
  for (const size_t fed : role_of_[pod]->feeds) {
    Counter& counter = counters_[fed];
    counter.pods.adjust(node, sign);
    if (!counter.groups.empty()) counter.pods.adjust(counter.groups[pod], node, sign);
  }
}

bool InterPodFit::are_equivalent(size_t first, size_t second) const {
  return role_of_[first] == role_of_[second] &&
         std::ranges::all_of(role_of_[first]->checks, [&](const Check& check) {
           const std::vector<ExclusiveGroupId>& groups = counters_[check.counter].groups;
           return groups.empty() || groups[first] == groups[second];
         });
}

bool InterPodFit::in_equivalent_groups(size_t pod, size_t other) const {
  return role_of_[pod] == role_of_[other] &&
         std::ranges::all_of(role_of_[pod]->checks, [&](const Check& check) {
           const Counter& counter = counters_[check.counter];
           const std::vector<ExclusiveGroupId>& groups = counter.groups;
           return groups.empty() || groups[pod] == groups[other] ||
                  counter.pods.total(groups[pod]) + counter.pods.total(groups[other]) == 0;
         });
}

bool InterPodFit::can_gain_nodes(size_t pod) const {
  return std::ranges::any_of(role_of_[pod]->checks, [&](const Check& check) {
    return check.kind == Obstacle::Kind::Spread && check.penalty == 0 &&
           counters_[check.counter].fed;
  });
}

bool InterPodFit::depends_on_order() const {
  return std::ranges::any_of(roles_, [&](const Role& role) {
    return std::ranges::any_of(role.checks, [&](const Check& check) {
      return (check.kind == Obstacle::Kind::Affinity || check.kind == Obstacle::Kind::Spread) &&
             check.penalty == 0 && counters_[check.counter].fed;
    });
  });
}

bool InterPodFit::has_self_anti_affinity(size_t pod) const {
  return std::ranges::any_of(role_of_[pod]->checks, [&](const Check& check) {
    return check.kind == Obstacle::Kind::AntiAffinity && check.penalty == 0 &&
           role_of_[pod]->counted_by(check);
  });
}

bool InterPodFit::has_penalty(size_t pod) const {
  return std::ranges::any_of(role_of_[pod]->checks,
                             [](const Check& check) { return check.penalty != 0; });
}

bool InterPodFit::has_changing_penalty(size_t pod) const {
  return std::ranges::any_of(role_of_[pod]->checks, [&](const Check& check) {
    return check.penalty != 0 && counters_[check.counter].fed;
  });
}

bool InterPodFit::awaits_affinity_target(size_t pod, std::span<const size_t> earlier) const {
  const Role& role = *role_of_[pod];
  return std::ranges::any_of(role.checks, [&](const Check& check) {
    const auto provides = [&](size_t other) { return role_of_[other]->counted_by(check); };
    return check.kind == Obstacle::Kind::Affinity && counters_[check.counter].fed &&
           !role.counted_by(check) && std::ranges::none_of(earlier, provides);
  });
}

int32_t InterPodFit::bound(size_t pod, int32_t need, std::span<int32_t> room) const {
  int32_t most = 0;
  const Role& role = *role_of_[pod];
  for (const Check& check : role.checks) {
    if (check.penalty != 0) continue;
    const Counter& counter = counters_[check.counter];
    const bool spreads = check.kind == Obstacle::Kind::Spread;
    const bool attracts = check.kind == Obstacle::Kind::Affinity;
    // If other pods of the attempt can still satisfy the term, a node only needs the label.
    const bool open =
        (spreads && counter.fed && (role_of_.size() > 1)) ||
        (attracts && counter.fed && (counter.fed_by_outsider || !role.counted_by(check)));
    const bool one_each = !spreads && !attracts &&
                          check.kind != Obstacle::Kind::ExclusiveTopology && role.counted_by(check);
    for (NodeId node = 0; node < room.size(); ++node) {
      if (room[node] == 0) continue;
      const bool labelled = counter.pods.domain_of(node) != kNone;
      if (open ? !labelled : !passes(pod, check, node)) {
        room[node] = 0;
      } else if (one_each && labelled) {
        room[node] = 1;
      }
    }
    if (attracts && !open) most = std::max(most, bound_by_affinity(check, need, room));
  }
  return most;
}

// With self-affinity the first pod fixes the domain for all, so a domain that cannot hold all of
// them is useless.
int32_t InterPodFit::bound_by_affinity(const Check& check, int32_t need,
                                       std::span<int32_t> room) const {
  const DomainPodCounter& pods = counters_[check.counter].pods;
  if (pods.total() > 0) return 0;
  std::vector<int64_t> by_domain(pods.domain_limit());
  for (NodeId node = 0; node < room.size(); ++node) {
    if (room[node] > 0) by_domain[pods.domain_of(node)] += room[node];
  }
  int64_t most = 0;
  for (NodeId node = 0; node < room.size(); ++node) {
    if (room[node] == 0 || by_domain[pods.domain_of(node)] >= need) continue;
    room[node] = 0;
    most = std::max(most, by_domain[pods.domain_of(node)]);
  }
  return static_cast<int32_t>(most);
}

}  // namespace muster::engine
