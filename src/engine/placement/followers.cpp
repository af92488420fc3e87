#include "engine/placement/followers.h"

#include <algorithm>
#include <set>

#include "model/shape_pool.h"

namespace muster::engine {
namespace {

using Levels = std::set<std::string>;

void add_exclusive_levels(const PodShape& shape, Levels& levels) {
  for (const InterPodTerm& term : shape.inter_pod_terms) {
    if (term.is_exclusive()) levels.insert(term.topology_key);
  }
}

// A leader keeps its selector, which comes from its template and applies to its followers too.
PodShape without_selector(PodShape shape, const Levels& levels) {
  Levels own;
  add_exclusive_levels(shape, own);
  const auto follows_leader = [&](const Requirement& one) {
    return one.op == Operator::In && one.values.size() == 1 && levels.contains(one.key) &&
           !own.contains(one.key);
  };
  for (NodeSelector& selector : shape.node_rules.required) {
    if (selector.size() == 1) std::erase_if(selector[0].labels, follows_leader);
  }
  return shape;
}

// A leader is either in its followers' pod set, or in a group with them that requires the level.
void unpin(Group& group, Levels levels, const Levels& exclusive, ShapePool& shapes) {
  if (exclusive.contains(group.topology_request.level)) levels.insert(group.topology_request.level);
  for (const SliceRequest& slice : group.topology_request.slices) {
    if (slice.is_exclusive) levels.insert(slice.level);
  }
  for (Group& child : group.children) unpin(child, levels, exclusive, shapes);
  if (levels.empty()) return;
  for (Member& member : group.members) {
    PodProfile profile = *member.profile;
    profile.shape = shapes.intern(without_selector(*profile.shape, levels));
    member.profile = std::make_shared<PodProfile>(std::move(profile));
  }
}

}  // namespace

void unpin_followers(Group& root) {
  Levels exclusive;
  root.for_each_member(
      [&](const Member& member) { add_exclusive_levels(*member.profile->shape, exclusive); });
  ShapePool shapes;
  if (!exclusive.empty()) unpin(root, {}, exclusive, shapes);
}

}  // namespace muster::engine
