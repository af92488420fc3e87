#include "scheduler/cache/group_ranks.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <set>

namespace muster::cache {
namespace {

bool succeeded(const PodRecord* record) { return record->pod.completed(); }

// How the pods' index labels are turned into ranks.
enum class Indexing { None, Plain, LessOffset };

std::optional<int> rank_by(Indexing indexing, const dialects::PodGroupMembership& membership) {
  const int offset = indexing == Indexing::LessOffset ? membership.index_offset : 0;
  if (!membership.rank || *membership.rank < offset) return std::nullopt;
  return *membership.rank - offset;
}

// An offset applies within one pod set. So if only some pods have one, as with a leader and its
// workers, the labels are the ranks as they stand.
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

// Keeps the pods of each role together, in order of index label and then of name.
void sort_naturally(PodRecords& records) {
  sort_by_name(records);
  std::map<RoleKey, size_t> order;
  for (const PodRecord* record : records) order.try_emplace(role_of(*record), order.size());
  std::ranges::stable_sort(records, {}, [&](const PodRecord* record) {
    return std::pair(order.at(role_of(*record)), record->pod.membership->rank);
  });
}

// Which pod of a group holds each rank, while `assign_ranks` fills the ranks in.
class GroupRanks {
 public:
  explicit GroupRanks(int total) : by_rank_(total) {}

  // Gives each pod the rank that its label, its bind or the last assignment gave it. Returns the
  // pods that still need a rank.
  PodRecords keep_ranks(std::span<PodRecord* const> records, Indexing indexing) {
    PodRecords rest;
    for (PodRecord* record : records) {
      const dialects::Pod& pod = record->pod;
      std::optional<int> rank = std::exchange(record->rank, std::nullopt);
      if (pod.live() && !pod.bound()) rank.reset();
      if (pod.bound_rank) rank = pod.bound_rank;
      if (indexing != Indexing::None) rank = rank_by(indexing, *pod.membership);
      if (rank && *rank < std::ssize(by_rank_) && !by_rank_[*rank]) {
        assign(record, *rank);
      } else if (pod.live() || !rank) {
        rest.push_back(record);
      }
    }
    return rest;
  }

  // A waiting pod that was a member together with a lost pod returns to its own rank, so that it is
  // not taken for the lost pod's replacement.
  void return_to(PodRecords& records, const std::map<PodId, int>& ranks) {
    if (std::ranges::none_of(by_rank_, is_lost)) return;
    std::erase_if(records, [&](PodRecord* record) {
      const auto own = ranks.find(record->id);
      if (own == ranks.end() || own->second >= std::ssize(by_rank_) || by_rank_[own->second])
        return false;
      assign(record, own->second);
      return true;
    });
  }

  // Gives each pod the rank of a lost pod with the same key, and removes it from `records`.
  template <typename KeyOf>
  void replace_lost(PodRecords& records, const KeyOf& key_of) {
    std::map<decltype(key_of(PodRecord{})), std::deque<int>> lost;
    for (int rank = 0; rank < std::ssize(by_rank_); ++rank) {
      if (is_lost(by_rank_[rank])) lost[key_of(*by_rank_[rank])].push_back(rank);
    }
    std::erase_if(records, [&](PodRecord* record) {
      const auto ranks = lost.find(key_of(*record));
      if (ranks == lost.end() || ranks->second.empty()) return false;
      assign(record, ranks->second.front());
      ranks->second.pop_front();
      return true;
    });
  }

  void fill(PodRecords& records, bool (*is_open)(const PodRecord*)) {
    auto next = records.begin();
    for (int rank = 0; rank < std::ssize(by_rank_) && next != records.end(); ++rank) {
      if (is_open(by_rank_[rank])) assign(*next++, rank);
    }
    records.erase(records.begin(), next);
  }

  static bool is_empty(const PodRecord* holder) { return holder == nullptr; }
  static bool is_gone(const PodRecord* holder) { return holder && !holder->pod.live(); }
  static bool is_lost(const PodRecord* holder) { return is_gone(holder) && !succeeded(holder); }

  PodRecords take() { return std::move(by_rank_); }

 private:
  void assign(PodRecord* record, int rank) {
    if (by_rank_[rank]) by_rank_[rank]->rank.reset();
    by_rank_[rank] = record;
    record->rank = rank;
  }

  PodRecords by_rank_;
};

}  // namespace

void sort_by_name(PodRecords& records) {
  std::ranges::sort(records, [](const PodRecord* left, const PodRecord* right) {
    return strverscmp(left->pod.metadata.name.c_str(), right->pod.metadata.name.c_str()) < 0;
  });
}

void sort_by_seniority(PodRecords& live) {
  const auto seniority = [](const PodRecord* record) {
    return std::tuple(!record->rank && !record->pod.bound_rank, !record->pod.bound());
  };
  const auto unranked = std::ranges::stable_partition(
      live, [&](const PodRecord* record) { return !std::get<0>(seniority(record)); });
  PodRecords sorted(unranked.begin(), unranked.end());
  sort_by_name(sorted);
  std::ranges::copy(sorted, unranked.begin());
  std::ranges::stable_sort(live, {}, seniority);
}

PodRecords assign_ranks(std::span<PodRecord* const> live, std::span<PodRecord* const> gone,
                        int total) {
  const Indexing indexing = indexing_of(live, gone, total);
  // A pod that succeeded keeps its rank for good. Among failed pods with one rank, the latest
  // counts.
  PodRecords former(gone.begin(), gone.end());
  std::ranges::sort(former, std::greater(), [](const PodRecord* record) {
    return std::pair(succeeded(record), record->id);
  });

  std::map<PodId, int> earlier;
  for (const PodRecord* record : live) {
    if (record->rank && !gone.empty()) earlier[record->id] = *record->rank;
  }

  GroupRanks ranks(total);
  PodRecords unranked = ranks.keep_ranks(live, indexing);
  PodRecords unranked_former = ranks.keep_ranks(former, indexing);
  ranks.return_to(unranked, earlier);
  sort_naturally(unranked);
  ranks.replace_lost(unranked, [](const PodRecord& record) { return record.pod.metadata.name; });
  ranks.replace_lost(unranked, role_of);
  for (const auto is_open : {GroupRanks::is_empty, GroupRanks::is_lost, GroupRanks::is_gone}) {
    ranks.fill(unranked, is_open);
  }
  ranks.fill(unranked_former, GroupRanks::is_empty);
  return ranks.take();
}

}  // namespace muster::cache
