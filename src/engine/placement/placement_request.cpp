#include "engine/placement/placement_request.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

namespace muster::engine {
namespace {

using SameDomainList = decltype(PodToPlace::same_domains);

// Whether any pod set in the group uses the Topology that is being read.
using Belongs = absl::FunctionRef<bool(const Group&)>;

bool has_topology(const Group& group, const std::string& usual, const std::string& topology) {
  if (group.children.empty()) return (group.topology.empty() ? usual : group.topology) == topology;
  return std::ranges::any_of(
      group.children, [&](const Group& child) { return has_topology(child, usual, topology); });
}

void collect_levels(const Group& group, Belongs belongs, std::vector<const std::string*>& labels) {
  if (!belongs(group)) return;
  if (group.topology_request.kind == TopologyRequest::Kind::Required ||
      group.topology_request.kind == TopologyRequest::Kind::Preferred) {
    labels.push_back(&group.topology_request.level);
  }
  for (const SliceRequest& slice : group.topology_request.slices) labels.push_back(&slice.level);
  for (const Group& child : group.children) collect_levels(child, belongs, labels);
}

bool takes_any_label(const Group& group) {
  return group.topology_request.any_label || std::ranges::any_of(group.children, takes_any_label);
}

std::string unknown_level(const TopologyForest& forest, std::span<const std::string* const> labels,
                          const std::string& topology) {
  if (!forest.with_levels({}, topology)) return fmt::format("there is no Topology {}", topology);
  for (const std::string* label : labels) {
    if (forest.with_levels({&label, 1}, topology)) continue;
    return topology.empty() ? fmt::format("no Topology has the level \"{}\"", *label)
                            : fmt::format("the Topology {} has no level \"{}\"", topology, *label);
  }
  return "the levels that it names belong to different Topologies";
}

// Walks a workload's groups, and fills in a PlacementRequest.
class RequestReader {
 public:
  RequestReader(PlacementRequest& request, const Ledger& ledger, Belongs belongs,
                NodeOfMember node_of, size_t max_pods)
      : request_(request),
        ledger_(ledger),
        tree_(*request.tree),
        belongs_(belongs),
        node_of_(node_of),
        max_pods_(max_pods) {}

  uint32_t read(const Group& group, SameDomainList same_domains, bool prefers_labels) {
    GroupToPlace group_to_place{
        .spec = &group,
        .index = static_cast<uint32_t>(request_.groups.size()),
        .first_pod = static_cast<uint32_t>(request_.pods.size()),
        .prefers_labels =
            prefers_labels || group.topology_request.kind == TopologyRequest::Kind::Preferred};
    request_.groups.emplace_back();
    if (group.topology_request.kind == TopologyRequest::Kind::Required) {
      group_to_place.same_domain =
          add_same_domain(*tree_.find_level(group.topology_request.level), group_to_place);
      same_domains.push_back(group_to_place.same_domain);
    }
    for (const std::string& anchor : group.anchors)
      pin_to(same_domains, tree_.leaf_of(ledger_.find_node(anchor)));
    read_slices(group_to_place);
    group_to_place.needs_labels = !same_domains.empty() || !group_to_place.slices.empty();
    read_members(group_to_place, same_domains);
    for (const Group& child : group.children) {
      if (!belongs_(child)) {
        child.for_each_member([&](const Member& member) {
          if (const NodeId node = node_of_(member); node != kNone)
            pin_to(same_domains, tree_.leaf_of(node));
        });
        continue;
      }
      const uint32_t index = read(child, same_domains, group_to_place.prefers_labels);
      if (request_.groups[index].pod_count > 0) group_to_place.children.push_back(index);
    }
    std::ranges::stable_sort(group_to_place.children, std::greater(),
                             [&](uint32_t child) { return request_.groups[child].pod_count; });
    group_to_place.pod_count =
        static_cast<int32_t>(request_.pods.size() - group_to_place.first_pod);
    const uint32_t index = group_to_place.index;
    request_.groups[index] = std::move(group_to_place);
    return index;
  }

 private:
  uint32_t add_same_domain(int level, const GroupToPlace& group) {
    request_.same_domains.push_back({.level = level, .group = group.index});
    return static_cast<uint32_t>(request_.same_domains.size() - 1);
  }

  void read_slices(GroupToPlace& group) {
    const TopologyRequest& topology = group.spec->topology_request;
    if (topology.slices.empty()) return;
    int widest = topology.level.empty() ? 0 : tree_.find_level(topology.level).value_or(0);
    for (const auto& [label, size, is_exclusive] : topology.slices) {
      const int level = *tree_.find_level(label);
      group.slices.push_back({level, size, is_exclusive});
      // An exclusive slice is added by an operator, regardless of the order of the other slices.
      if (is_exclusive) continue;
      if (level < widest) {
        request_.invalid = {
            .message =
                fmt::format("the slice level \"{}\" must lie inside the level before it", label)};
      }
      widest = level + 1;
    }
  }

  void read_members(GroupToPlace& group, const SameDomainList& outer_domains) {
    std::map<std::pair<int, int>, uint32_t> slice_domains;
    for (const Member& member : group.spec->members) {
      SameDomainList same_domains = outer_domains;
      for (const auto& [level, size, is_exclusive] : group.slices) {
        const auto [slice, added] = slice_domains.try_emplace({level, member.position / size});
        if (added) slice->second = add_same_domain(level, group);
        same_domains.push_back(slice->second);
      }
      if (const NodeId node = node_of_(member); node != kNone) {
        pin_to(same_domains, tree_.leaf_of(node));
      } else if (request_.pods.size() < max_pods_) {
        for (const uint32_t same_domain : same_domains)
          ++request_.same_domains[same_domain].pod_count;
        request_.pods.push_back({&member, group.index, std::move(same_domains)});
        group.one_shape &=
            member.profile->shape == request_.pods[group.first_pod].member->profile->shape;
      }
    }
    for (const auto& [slice, same_domain] : slice_domains) {
      const int32_t pods = request_.same_domains[same_domain].pod_count;
      const int32_t size = std::ranges::find(group.slices, slice.first, &SliceRule::level)->size;
      group.whole_slices &= pods == 0 || pods == size;
    }
  }

  void pin_to(const SameDomainList& same_domains, DomainId leaf) {
    if (leaf == kNone) return;  // its node is gone
    request_.placed.push_back(leaf);
    for (const uint32_t index : same_domains) {
      SameDomain& same_domain = request_.same_domains[index];
      if (same_domain.pin == kNone) same_domain.pin = tree_.above(leaf, same_domain.level);
    }
  }

  PlacementRequest& request_;
  const Ledger& ledger_;
  const TopologyTree& tree_;
  Belongs belongs_;
  NodeOfMember node_of_;
  size_t max_pods_;
};

}  // namespace

PlacementRequest PlacementRequest::read(const Workload& workload, const std::string& topology,
                                        NodeOfMember node_of, const Ledger& ledger,
                                        TopologyForest& forest, size_t max_pods, size_t choice) {
  std::vector<const std::string*> labels;
  const auto belongs = [&](const Group& group) {
    return has_topology(group, workload.topology, topology);
  };
  collect_levels(workload.root, belongs, labels);
  auto trees = forest.all_with_levels(labels, topology);
  if (trees.empty() && takes_any_label(workload.root)) {
    const TopologyTree& implied = forest.imply(labels, ledger);
    const auto is_level = [&](const std::string* label) {
      return implied.find_level(*label).has_value();
    };
    if (std::ranges::all_of(labels, is_level)) trees = {&implied};
  }
  PlacementRequest request{trees.empty() ? nullptr : trees[choice],
                           labels.empty() ? 1 : trees.size()};
  if (request.tree) {
    RequestReader(request, ledger, belongs, node_of, max_pods).read(workload.root, {}, false);
  } else {
    request.invalid = {.message = unknown_level(forest, labels, topology)};
  }
  return request;
}

}  // namespace muster::engine
