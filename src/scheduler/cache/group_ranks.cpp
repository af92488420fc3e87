#include "scheduler/cache/group_ranks.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <set>

namespace muster::cache {
namespace {

bool succeeded(const PodRecord* ground_truth) { return ground_truth->pod.completed(); }

// How the pods' index labels give their ranks.
enum class Indexing { None, Plain, LessOffset };

std::optional<int> rank_by(Indexing indexing, const dialects::PodGroupMembership& membership) {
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
  const bool are_ranks = std::ranges::all_of(live, [&](const PodRecord* ground_truth) {
    const std::optional<int> rank = rank_by(indexing, *ground_truth->pod.membership);
    return rank && *rank < total && seen.insert(*rank).second;
  });
  return are_ranks ? indexing : Indexing::None;
}

// Each role together.
void sort_naturally(PodRecords& ground_truths) {
  sort_by_name(ground_truths);
  std::map<RoleKey, size_t> order;
  for (const PodRecord* ground_truth : ground_truths)
    order.try_emplace(role_of(*ground_truth), order.size());
  std::ranges::stable_sort(ground_truths, {}, [&](const PodRecord* ground_truth) {
    return std::pair(order.at(role_of(*ground_truth)), ground_truth->pod.membership->rank);
  });
}

class GroupRanks {
 public:
  explicit GroupRanks(int total) : by_rank_(total) {}

  // Returns those that have no rank to keep.
  PodRecords keep_ranks(std::span<PodRecord* const> ground_truths, Indexing indexing) {
    PodRecords rest;
    for (PodRecord* ground_truth : ground_truths) {
      const dialects::Pod& pod = ground_truth->pod;
      std::optional<int> rank = std::exchange(ground_truth->rank, std::nullopt);
      if (pod.live() && !pod.bound()) rank.reset();
      if (pod.bound_rank) rank = pod.bound_rank;
      if (indexing != Indexing::None) rank = rank_by(indexing, *pod.membership);
      if (rank && *rank < std::ssize(by_rank_) && !by_rank_[*rank]) {
        assign(ground_truth, *rank);
      } else if (pod.live() || !rank) {
        rest.push_back(ground_truth);
      }
    }
    return rest;
  }

  // Those that were members beside a lost pod do not replace it.
  void return_to(PodRecords& ground_truths, const std::map<PodId, int>& ranks) {
    if (std::ranges::none_of(by_rank_, is_lost)) return;
    std::erase_if(ground_truths, [&](PodRecord* ground_truth) {
      const auto own = ranks.find(ground_truth->id);
      if (own == ranks.end() || own->second >= std::ssize(by_rank_) || by_rank_[own->second])
        return false;
      assign(ground_truth, own->second);
      return true;
    });
  }

  // Seats each in place of a lost pod that has the same key.
  template <typename KeyOf>
  void replace_lost(PodRecords& ground_truths, const KeyOf& key_of) {
    std::map<decltype(key_of(PodRecord{})), std::deque<int>> lost;
    for (int rank = 0; rank < std::ssize(by_rank_); ++rank) {
      if (is_lost(by_rank_[rank])) lost[key_of(*by_rank_[rank])].push_back(rank);
    }
    std::erase_if(ground_truths, [&](PodRecord* ground_truth) {
      const auto ranks = lost.find(key_of(*ground_truth));
      if (ranks == lost.end() || ranks->second.empty()) return false;
      assign(ground_truth, ranks->second.front());
      ranks->second.pop_front();
      return true;
    });
  }

  void fill(PodRecords& ground_truths, bool (*is_open)(const PodRecord*)) {
    auto next = ground_truths.begin();
    for (int rank = 0; rank < std::ssize(by_rank_) && next != ground_truths.end(); ++rank) {
      if (is_open(by_rank_[rank])) assign(*next++, rank);
    }
    ground_truths.erase(ground_truths.begin(), next);
  }

  static bool is_empty(const PodRecord* holder) { return holder == nullptr; }
  static bool is_gone(const PodRecord* holder) { return holder && !holder->pod.live(); }
  static bool is_lost(const PodRecord* holder) { return is_gone(holder) && !succeeded(holder); }

  PodRecords take() { return std::move(by_rank_); }

 private:
  void assign(PodRecord* ground_truth, int rank) {
    if (by_rank_[rank]) by_rank_[rank]->rank.reset();
    by_rank_[rank] = ground_truth;
    ground_truth->rank = rank;
  }

  PodRecords by_rank_;
};

}  // namespace

void sort_by_name(PodRecords& ground_truths) {
  std::ranges::sort(ground_truths, [](const PodRecord* left, const PodRecord* right) {
    return strverscmp(left->pod.metadata.name.c_str(), right->pod.metadata.name.c_str()) < 0;
  });
}

PodRecords assign_ranks(std::span<PodRecord* const> live, std::span<PodRecord* const> gone,
                        int total) {
  const Indexing indexing = indexing_of(live, gone, total);
  // A pod that succeeded settles its rank for good; of those that failed, the latest counts.
  PodRecords former(gone.begin(), gone.end());
  std::ranges::sort(former, std::greater(), [](const PodRecord* ground_truth) {
    return std::pair(succeeded(ground_truth), ground_truth->id);
  });

  std::map<PodId, int> earlier;
  for (const PodRecord* ground_truth : live) {
    if (ground_truth->rank && !gone.empty()) earlier[ground_truth->id] = *ground_truth->rank;
  }

  GroupRanks rank_assignment(total);
  PodRecords newcomers = rank_assignment.keep_ranks(live, indexing);
  PodRecords unranked_former = rank_assignment.keep_ranks(former, indexing);
  rank_assignment.return_to(newcomers, earlier);
  sort_naturally(newcomers);
  rank_assignment.replace_lost(
      newcomers, [](const PodRecord& ground_truth) { return ground_truth.pod.metadata.name; });
  rank_assignment.replace_lost(newcomers, role_of);
  for (const auto is_open : {GroupRanks::is_empty, GroupRanks::is_lost, GroupRanks::is_gone}) {
    rank_assignment.fill(newcomers, is_open);
  }
  rank_assignment.fill(unranked_former, GroupRanks::is_empty);
  return rank_assignment.take();
}

}  // namespace muster::cache
