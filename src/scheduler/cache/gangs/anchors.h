#pragma once

#include <span>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "scheduler/cache/gangs/member_order.h"

namespace muster::cache {

// A few of the nodes that each group of a tree has, so that what joins it keeps to its domain.
class Anchors {
 public:
  using Path = std::span<const Group* const>;  // from a group up to the root

  // The tree must outlive this.
  Anchors(const Group& tree, const MemberList& quorum, const MemberOrder& order,
          const engine::Engine& engine);

  // Puts the pods within the wishes of the groups above them, and near those groups' pods. If they
  // are a step of a pod set, that is the first on the path, and otherwise it is their own group.
  Group enclose(Group pods, Path path, bool is_step) const;
  // Whether it requires a domain, and has no pod that would say which.
  bool lacks_domain(const Group& group) const;
  // Whether no domain on the path, and no optional group, depends on an increment.
  bool rests_on_quorum(Path path) const;
  // Keeps the quorum of each group in the domain where only its increments are.
  void add_to(Group& tree) const;

 private:
  struct Nodes {
    std::vector<std::string> of_quorum = {};
    std::vector<std::string> of_increments = {};

    const std::vector<std::string>& best() const {
      return of_quorum.empty() ? of_increments : of_quorum;
    }
  };

  Nodes collect(const Group& group);

  const absl::flat_hash_set<const Member*> quorum_;
  const MemberOrder& order_;
  const engine::Engine& engine_;
  absl::flat_hash_map<const Group*, Nodes> nodes_;
};

}  // namespace muster::cache
