#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "engine/fit/peer_fit.h"
#include "engine/placement/cost.h"
#include "engine/placement/request.h"
#include "engine/placement/room_cache.h"
#include "engine/placement/share_packer.h"

namespace muster::engine {

// What placement keeps between attempts.
struct Terrain {
  Ledger& ledger;
  Forest& forest;
  RoomCache rooms;
  LabelDomainCache labels = {};
};

// Nodes that an attempt leaves out, or for last, in the hope of doing without them.
struct Reluctance {
  std::span<const std::string> shunned_nodes = {};
  bool unlabelled_nodes = false;
  std::span<const uint8_t> ranks = {};  // by node: the higher, the later it is used
};

// A node for each seat of one part.
struct Proposal {
  absl::InlinedVector<DomainId, 2> leaves = {};
  Cost cost = {};
};

// One try at a request. Seats are put on nodes in a transaction, so that every later check sees
// them, and the ledger is as it was when the attempt ends.
class Attempt {
 public:
  Attempt(Terrain& terrain, const Request& request, const Reluctance& reluctance);

  const Ledger& ledger() const { return terrain_.ledger; }
  const Request& request() const { return request_; }
  const Tree& tree() const { return *request_.tree; }
  const Footing& footing() const { return footing_; }
  const PeerFit* peers() const { return peers_.get(); }  // null if no term concerns any seat

  // Up to date. It is exact for a countable pod set with no peers, and an upper bound otherwise.
  RankedRoom& room(const Part& pod_set);
  // Whether its seats are interchangeable, so that choosing nodes is a matter of counting.
  bool countable(const Part& pod_set) const { return sets_[pod_set.index].countable; }
  // The most seats that affinity would let into one of the domains that `room` leaves out.
  int32_t most_together() const { return most_together_; }
  DomainId pin(uint32_t tie) const { return pins_[tie].domain; }

  const NodeFit& fit(uint32_t seat);
  bool allows(uint32_t seat, DomainId leaf);
  std::optional<Obstacle> obstacle(uint32_t seat, DomainId leaf);
  int32_t penalty(uint32_t seat, DomainId leaf) const;

  void put(uint32_t seat, DomainId leaf);
  void put(const Part& part, const Proposal& proposal);
  size_t mark() const { return moves_.size(); }
  void undo_to(size_t mark);
  // Undoes the moves since `mark`, which placed every seat of the part, and returns them.
  Proposal take_back(const Part& part, size_t mark);

  int64_t& steps() { return steps_; }

 private:
  struct PodSet {
    std::shared_ptr<RankedRoom> room;
    bool countable = false;
  };
  struct Pin {
    DomainId domain = kNone;
    int32_t seats = 0;
  };
  struct Move {
    uint32_t seat;
    DomainId leaf;
    int32_t penalty;
  };

  PodSet survey(const Part& part, const Reluctance& reluctance);
  Room::Overlay peer_overlay(const Part& part, const Room& room);
  const PodProfile& profile(uint32_t seat) const { return *request_.seats[seat].member->profile; }
  Cost undo_last();

  Terrain& terrain_;
  const Request& request_;
  Transaction transaction_;
  std::unique_ptr<PeerFit> peers_;
  std::unique_ptr<SharePacker> packer_;  // null unless the seats want unlike shares
  absl::InlinedVector<PodSet, 1> sets_;  // by part
  std::map<const PodShape*, NodeFit> fits_;
  Footing footing_;
  std::vector<Pin> pins_;
  std::vector<Move> moves_;
  int32_t most_together_ = 0;
  int64_t steps_ = 0;
};

}  // namespace muster::engine
