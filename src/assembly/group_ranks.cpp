#include "assembly/group_ranks.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <set>

namespace muster::assembly {
namespace {

bool succeeded(const PodRecord* record) { return record->pod.completed(); }

// How the pods' index labels give their ranks.
enum class Indexing { None, Plain, LessOffset };

std::optional<int> rank_by(Indexing indexing, const dialects::Membership& membership) {
  const int offset = indexing == Indexing::LessOffset ? membership.index_offset : 0;
  if (!membership.rank || *membership.rank < offset) return std::nullopt;
  return *membership.rank - offset;
}

// An offset is within a pod set, so the labels of a leader and its workers are ranks as they are.
Indexing indexing_of(std::span<PodRecord* const> live, std::span<PodRecord* const> gone,
                     int total) {
  const auto has_offset = [](const PodRecord* one) {
    return one->pod.membership->index_offset > 0;
  };
  const bool all_have_offset =
      std::ranges::all_of(live, has_offset) && std::ranges::all_of(gone, has_offset);
  const Indexing indexing = all_have_offset ? Indexing::LessOffset : Indexing::Plain;
  std::set<int> seen;
  const bool are_ranks = std::ranges::all_of(live, [&](const PodRecord* record) {
    const std::optional<int> rank = rank_by(indexing, *record->pod.membership);
    return rank && *rank < total && seen.insert(*rank).second;
  });
  return are_ranks ? indexing : Indexing::None;
}

// Each role together.
void sort_naturally(Records& records) {
  sort_by_name(records);
  std::map<Likeness, size_t> order;
  for (const PodRecord* record : records) order.try_emplace(role_of(*record), order.size());
  std::ranges::stable_sort(records, {}, [&](const PodRecord* record) {
    return std::pair(order.at(role_of(*record)), record->pod.membership->rank);
  });
}

class RankSeating {
 public:
  explicit RankSeating(int total) : seats_(total) {}

  // Returns those that have no rank to keep.
  Records keep_ranks(std::span<PodRecord* const> records, Indexing indexing) {
    Records rest;
    for (PodRecord* record : records) {
      const dialects::Pod& pod = record->pod;
      std::optional<int> rank = std::exchange(record->rank, std::nullopt);
      if (pod.live() && !pod.bound()) rank.reset();
      if (pod.bound_rank) rank = pod.bound_rank;
      if (indexing != Indexing::None) rank = rank_by(indexing, *pod.membership);
      if (rank && *rank < std::ssize(seats_) && !seats_[*rank]) {
        seat(record, *rank);
      } else if (pod.live() || !rank) {
        rest.push_back(record);
      }
    }
    return rest;
  }

  // Those that were members beside a lost pod do not replace it.
  void return_to(Records& records, const std::map<PodId, int>& ranks) {
    if (std::ranges::none_of(seats_, is_lost)) return;
    std::erase_if(records, [&](PodRecord* record) {
      const auto own = ranks.find(record->id);
      if (own == ranks.end() || own->second >= std::ssize(seats_) || seats_[own->second])
        return false;
      seat(record, own->second);
      return true;
    });
  }

  // Seats each in place of a lost pod that has the same key.
  template <typename KeyOf>
  void replace_lost(Records& records, const KeyOf& key_of) {
    std::map<decltype(key_of(PodRecord{})), std::deque<int>> lost;
    for (int rank = 0; rank < std::ssize(seats_); ++rank) {
      if (is_lost(seats_[rank])) lost[key_of(*seats_[rank])].push_back(rank);
    }
    std::erase_if(records, [&](PodRecord* record) {
      const auto ranks = lost.find(key_of(*record));
      if (ranks == lost.end() || ranks->second.empty()) return false;
      seat(record, ranks->second.front());
      ranks->second.pop_front();
      return true;
    });
  }

  void fill(Records& records, bool (*is_open)(const PodRecord*)) {
    auto next = records.begin();
    for (int rank = 0; rank < std::ssize(seats_) && next != records.end(); ++rank) {
      if (is_open(seats_[rank])) seat(*next++, rank);
    }
    records.erase(records.begin(), next);
  }

  static bool is_empty(const PodRecord* holder) { return holder == nullptr; }
  static bool is_gone(const PodRecord* holder) { return holder && !holder->pod.live(); }
  static bool is_lost(const PodRecord* holder) { return is_gone(holder) && !succeeded(holder); }

  Records take() { return std::move(seats_); }

 private:
  void seat(PodRecord* record, int rank) {
    if (seats_[rank]) seats_[rank]->rank.reset();
    seats_[rank] = record;
    record->rank = rank;
  }

  Records seats_;
};

}  // namespace

void sort_by_name(Records& records) {
  std::ranges::sort(records, [](const PodRecord* left, const PodRecord* right) {
    return strverscmp(left->pod.metadata.name.c_str(), right->pod.metadata.name.c_str()) < 0;
  });
}

Records assign_ranks(std::span<PodRecord* const> live, std::span<PodRecord* const> gone,
                     int total) {
  const Indexing indexing = indexing_of(live, gone, total);
  // A pod that succeeded settles its rank for good; of those that failed, the latest counts.
  Records former(gone.begin(), gone.end());
  std::ranges::sort(former, std::greater(), [](const PodRecord* record) {
    return std::pair(succeeded(record), record->id);
  });

  std::map<PodId, int> earlier;
  for (const PodRecord* record : live) {
    if (record->rank && !gone.empty()) earlier[record->id] = *record->rank;
  }

  RankSeating seating(total);
  Records newcomers = seating.keep_ranks(live, indexing);
  Records unranked_former = seating.keep_ranks(former, indexing);
  seating.return_to(newcomers, earlier);
  sort_naturally(newcomers);
  seating.replace_lost(newcomers, [](const PodRecord& record) { return record.pod.metadata.name; });
  seating.replace_lost(newcomers, role_of);
  for (const auto is_open : {RankSeating::is_empty, RankSeating::is_lost, RankSeating::is_gone}) {
    seating.fill(newcomers, is_open);
  }
  seating.fill(unranked_former, RankSeating::is_empty);
  return seating.take();
}

}  // namespace muster::assembly
