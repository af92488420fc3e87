#pragma once

#include <span>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "scheduler/cache/gangs/member_order.h"

namespace muster::cache {

// A few of the nodes on which each group of a gang's tree runs. Pods that join a group later are
// placed near these nodes, and so stay in the group's topology domain.
class Anchors {
 public:
  using Path = std::span<const Group* const>;  // from a group up to the root

  // The tree must outlive this object.
  Anchors(const Group& tree, const MemberList& quorum, const MemberOrder& order,
          const engine::Engine& engine);

  // Wraps an increment's pods in the topology requests and anchors of the groups above them. With
  // `is_step` the pods are added to the pod set `path[0]`; otherwise they are the whole group
  // `path[0]`.
  Group enclose(Group pods, Path path, bool is_step) const;
  // Whether the group requires one domain, and has no placed pod that would say which.
  bool lacks_domain(const Group& group) const;
  // Whether every required domain and every optional group on the path is fixed by a pod of the
  // quorum, and so does not depend on an increment.
  bool rests_on_quorum(Path path) const;
  // Anchors each group of which only increments are placed, so that its quorum goes to their
  // domain.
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
