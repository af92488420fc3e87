#include "assembly/casting/seating.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

namespace muster::assembly {

Seating::Seating(const dialects::Role& role, const Records& live, int places,
                 const dialects::IndexSet& done)
    : role_(role), holders_(places) {
  role.is_ranked() ? seat_by_label(live) : seat_as_they_come(live, done);
  for (int position = 0; position < places; ++position) {
    if (holders_[position] || !done.contains(position))
      seats.push_back({position, holders_[position]});
  }
}

void Seating::refuse(PodRecord* record, const std::string& label) {
  misfits.emplace_back(
      record, fmt::format("has no rank, as its label {} is missing or out of range", label));
}

void Seating::seat_by_label(const Records& live) {
  for (PodRecord* record : live) {
    const std::optional<int> position = role_.position_of(record->pod);
    if (!position) {
      refuse(record, role_.replica_of(record->pod) ? role_.index_label : role_.replica_label);
    } else if (*position >= std::ssize(holders_)) {
      extras.push_back(record);
    } else if (const PodRecord* holder = holders_[*position]) {
      misfits.emplace_back(
          record, fmt::format("repeats the rank of the pod {}", holder->pod.metadata.name));
    } else {
      holders_[*position] = record;
    }
  }
}

// Within its replica, if it has one, a pod keeps its place or gets the lowest that is free.
void Seating::seat_as_they_come(const Records& live, const dialects::IndexSet& done) {
  const auto places = std::ssize(holders_);
  const int64_t width = role_.replica_label.empty() ? places : role_.size;
  std::vector<std::pair<PodRecord*, int64_t>> newcomers;
  for (PodRecord* record : live) {
    const std::optional<int> replica = role_.replica_of(record->pod);
    if (!replica) {
      refuse(record, role_.replica_label);
      continue;
    }
    const int64_t first = *replica * width;
    const std::optional<int> own = record->assembly->is_lone_annex() ? std::nullopt : record->rank;
    const int had = own.value_or(record->pod.bound_rank.value_or(-1));
    if (had >= first && had < std::min(first + width, places) && !holders_[had]) {
      holders_[had] = record;
    } else {
      newcomers.emplace_back(record, first);
    }
  }
  std::map<int64_t, int64_t> next_free;
  for (const auto& [record, first] : newcomers) {
    const int64_t end = std::min(first + width, places);
    int64_t& next = next_free.try_emplace(first, first).first->second;
    while (next < end && (holders_[next] || done.contains(static_cast<int>(next)))) ++next;
    next < end ? static_cast<void>(holders_[next] = record) : extras.push_back(record);
  }
}

void Seating::trim_to(int members) {
  const auto hold = [](const Seat& seat) {
    return seat.holder ? 1 + static_cast<int>(seat.holder->pod.bound()) : 0;
  };
  if (std::ssize(seats) <= members) return;
  std::ranges::stable_sort(seats, std::greater(), hold);
  for (const Seat& seat : seats | std::views::drop(members)) {
    if (seat.holder) extras.push_back(seat.holder);
  }
  seats.resize(members);
  std::ranges::sort(seats, {}, &Seat::position);
}

int Seating::present() const {
  return static_cast<int>(
      std::ranges::count_if(seats, [](const Seat& seat) { return seat.holder != nullptr; }));
}

}  // namespace muster::assembly
