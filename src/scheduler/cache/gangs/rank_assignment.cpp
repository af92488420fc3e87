#include "scheduler/cache/gangs/rank_assignment.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::cache {

std::optional<PositionRange> positions_by_label(const dialects::Role& role,
                                                const dialects::Pod& pod) {
  if (role.is_ranked()) {
    const std::optional<int> position = role.position_of(pod);
    return position ? std::optional(PositionRange{role.name, *position, 1}) : std::nullopt;
  }
  const bool is_labelled = !role.replica_label.empty();
  const std::optional<int> replica = is_labelled ? role.replica_of(pod) : role.step_of(pod);
  if (!replica) return is_labelled ? std::nullopt : std::optional(PositionRange{role.name});
  const int64_t first = std::min(int64_t{*replica} * role.size, kMaxWorkloadPods);
  return PositionRange{role.name, static_cast<int>(first), std::max(1, role.size)};
}

RankAssignment::RankAssignment(const dialects::Role& role, const PodRecords& live,
                               const dialects::IndexSet& done)
    : role_(role), holders_(role.count()) {
  role.is_ranked() ? assign_by_label(live) : assign_in_order(live, done);
  list_places(done);
}

// Positions are added in whole steps.
PodRecord*& RankAssignment::holder_of(int64_t position) {
  const int step = role_.step();
  if (position >= std::ssize(holders_)) holders_.resize((position / step + 1) * step);
  return holders_[position];
}

void RankAssignment::refuse(PodRecord* record, const std::string& label) {
  invalid.emplace_back(
      record, fmt::format("has no rank, as its label {} is missing or out of range", label));
}

void RankAssignment::assign_by_label(const PodRecords& live) {
  for (PodRecord* record : live) {
    const std::optional<int> position = role_.position_of(record->pod);
    if (!position) {
      refuse(record, role_.replica_of(record->pod) ? role_.index_label : role_.replica_label);
    } else if (const PodRecord* holder = holder_of(*position)) {
      invalid.emplace_back(
          record, fmt::format("repeats the rank of the pod {}", holder->pod.metadata.name));
    } else {
      holder_of(*position) = record;
    }
  }
}

// A pod keeps its position or gets the lowest free one, within its replica if it has one.
void RankAssignment::assign_in_order(const PodRecords& live, const dialects::IndexSet& done) {
  std::vector<std::tuple<PodRecord*, int64_t, int64_t>> unassigned;
  for (PodRecord* record : live) {
    const std::optional<PositionRange> range = positions_by_label(role_, record->pod);
    if (!range) {
      refuse(record, role_.replica_label);
      continue;
    }
    const int64_t end = range->count == 0 ? kMaxWorkloadPods : range->first + range->count;
    const int had = record->rank.value_or(record->pod.bound_rank.value_or(-1));
    if (had >= range->first && had < end && !holder_of(had)) {
      holder_of(had) = record;
    } else {
      unassigned.emplace_back(record, range->first, end);
    }
  }
  std::map<std::pair<int64_t, int64_t>, int64_t> next_free;
  for (const auto& [record, first, end] : unassigned) {
    int64_t& next = next_free.try_emplace({first, end}, first).first->second;
    while (next < end && (holder_of(next) || done.contains(static_cast<int>(next)))) ++next;
    next < end ? static_cast<void>(holder_of(next) = record) : surplus.push_back(record);
  }
}

// A step that has any pod gets all its places. Empty steps are added until the role has its size.
void RankAssignment::list_places(const dialects::IndexSet& done) {
  const int step = role_.step();
  const auto has_pod = [&](int first) {
    const auto own = std::span(holders_).subspan(first, std::min(step, positions() - first));
    return std::ranges::any_of(own, [](const PodRecord* holder) { return holder != nullptr; });
  };
  int lacking = role_.count();
  for (int first = 0; first < positions(); first += step)
    lacking -= has_pod(first) || done.contains(first) ? step : 0;
  const bool is_labelled = !role_.replica_label.empty() || !role_.index_label.empty();
  for (int first = 0; first < positions(); first += step) {
    if (!has_pod(first) && !done.contains(first)) {
      if (is_labelled ? first >= role_.count() : lacking <= 0) continue;
      lacking -= step;
    }
    for (int position = first; position < std::min(first + step, positions()); ++position) {
      if (holders_[position] || !done.contains(position))
        places.push_back({position, holders_[position]});
    }
  }
}

void RankAssignment::trim_to(int members) {
  int placeholders = members - present();
  std::erase_if(places, [&](const Place& place) { return !place.holder && placeholders-- <= 0; });
}

int RankAssignment::present() const {
  return static_cast<int>(
      std::ranges::count_if(places, [](const Place& place) { return place.holder != nullptr; }));
}

}  // namespace muster::cache
