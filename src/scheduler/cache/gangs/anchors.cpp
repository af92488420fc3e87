#include "scheduler/cache/gangs/anchors.h"

#include <algorithm>

namespace muster::cache {
namespace {

constexpr size_t kMostAnchors = 8;

void add_anchor(std::vector<std::string>& anchors, const std::string& node) {
  if (anchors.size() < kMostAnchors && std::ranges::count(anchors, node) == 0)
    anchors.push_back(node);
}

bool requires_domain(const Group& group) {
  return group.topology_request.kind == TopologyRequest::Kind::Required;
}

}  // namespace

Anchors::Anchors(const Group& tree, const MemberList& quorum, const MemberOrder& order,
                 const engine::Engine& engine)
    : quorum_(quorum.begin(), quorum.end()), order_(order), engine_(engine) {
  collect(tree);
}

Anchors::Nodes Anchors::collect(const Group& group) {
  Nodes own;
  for (const Member& member : group.members) {
    std::vector<std::string>& anchors =
        quorum_.contains(&member) ? own.of_quorum : own.of_increments;
    if (anchors.size() == kMostAnchors || !order_.has_node(member)) continue;
    const std::string& node = engine_.node_of(order_.pod_of(member)->id)->name;
    if (engine_.ledger().exists(engine_.ledger().find_node(node))) add_anchor(anchors, node);
  }
  for (const Group& child : group.children) {
    const Nodes below = collect(child);
    for (const std::string& node : below.of_quorum) add_anchor(own.of_quorum, node);
    for (const std::string& node : below.of_increments) add_anchor(own.of_increments, node);
  }
  return nodes_[&group] = own;
}

// Increments with the same tree share an equivalence class in their queue, so the tree gets no
// level that it does not need.
Group Anchors::enclose(Group pods, Path path, bool is_step) const {
  const auto wrap = [&](const TopologyRequest& request, const Group& outer) {
    if (!pods.topology_request.level.empty()) pods = {.children = {std::move(pods)}};
    if (!request.level.empty())
      pods.topology_request = {request.kind, request.level, pods.topology_request.slices,
                               request.any_label || pods.topology_request.any_label};
    pods.anchors = nodes_.at(&outer).best();
  };
  if (is_step && !pods.topology_request.level.empty()) pods.anchors = nodes_.at(path[0]).best();
  bool is_anchored = !pods.anchors.empty();
  for (const Group* outer : path.subspan(1)) {
    if (outer->topology_request.level.empty()) continue;
    wrap(outer->topology_request, *outer);
    is_anchored |= !pods.anchors.empty();
  }
  const Path others = path.subspan(is_step ? 0 : 1);
  const auto nearest = std::ranges::find_if(
      others, [&](const Group* outer) { return !nodes_.at(outer).best().empty(); });
  if (!is_anchored && nearest != others.end()) wrap({}, **nearest);
  return pods;
}

bool Anchors::lacks_domain(const Group& group) const {
  return requires_domain(group) && nodes_.at(&group).best().empty();
}

bool Anchors::rests_on_quorum(Path path) const {
  return std::ranges::all_of(path, [&](const Group* group) {
    return !(requires_domain(*group) || group->quorum->is_optional) ||
           !nodes_.at(group).of_quorum.empty();
  });
}

void Anchors::add_to(Group& tree) const {
  if (const Nodes& own = nodes_.at(&tree); requires_domain(tree) && own.of_quorum.empty())
    tree.anchors = own.of_increments;
  for (Group& child : tree.children) add_to(child);
}

}  // namespace muster::cache
