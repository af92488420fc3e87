#include "engine/placement/request.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

namespace muster::engine {
namespace {

using Ties = decltype(Seat::ties);

// Whether any pod set in the group has the Topology that is being read.
using Belongs = absl::FunctionRef<bool(const Group&)>;

bool has_topology(const Group& group, const std::string& usual, const std::string& topology) {
  if (group.children.empty()) return (group.topology.empty() ? usual : group.topology) == topology;
  return std::ranges::any_of(
      group.children, [&](const Group& child) { return has_topology(child, usual, topology); });
}

void collect_levels(const Group& group, Belongs belongs, std::vector<const std::string*>& labels) {
  if (!belongs(group)) return;
  if (group.wish.kind == TopologyWish::Kind::Required ||
      group.wish.kind == TopologyWish::Kind::Preferred) {
    labels.push_back(&group.wish.level);
  }
  for (const SliceWish& slice : group.wish.slices) labels.push_back(&slice.level);
  for (const Group& child : group.children) collect_levels(child, belongs, labels);
}

bool takes_any_label(const Group& group) {
  return group.wish.any_label || std::ranges::any_of(group.children, takes_any_label);
}

std::string unknown_level(const Forest& forest, std::span<const std::string* const> labels,
                          const std::string& topology) {
  if (!forest.with_levels({}, topology)) return fmt::format("there is no Topology {}", topology);
  for (const std::string* label : labels) {
    if (forest.with_levels({&label, 1}, topology)) continue;
    return topology.empty() ? fmt::format("no Topology has the level \"{}\"", *label)
                            : fmt::format("the Topology {} has no level \"{}\"", topology, *label);
  }
  return "the levels that it names belong to different Topologies";
}

class Reader {
 public:
  Reader(Request& request, const Ledger& ledger, Belongs belongs, NodeOfMember node_of,
         size_t most_seats)
      : request_(request),
        ledger_(ledger),
        tree_(*request.tree),
        belongs_(belongs),
        node_of_(node_of),
        most_seats_(most_seats) {}

  uint32_t read(const Group& group, Ties ties, bool prefers_labels) {
    Part part{.group = &group,
              .index = static_cast<uint32_t>(request_.parts.size()),
              .first_seat = static_cast<uint32_t>(request_.seats.size()),
              .prefers_labels = prefers_labels || group.wish.kind == TopologyWish::Kind::Preferred};
    request_.parts.emplace_back();
    if (group.wish.kind == TopologyWish::Kind::Required) {
      part.tie = add_tie(*tree_.find_level(group.wish.level), part);
      ties.push_back(part.tie);
    }
    for (const std::string& anchor : group.anchors)
      settle(ties, tree_.leaf_of(ledger_.find_node(anchor)));
    read_slices(part);
    part.needs_labels = !ties.empty() || !part.slices.empty();
    read_members(part, ties);
    for (const Group& child : group.children) {
      if (!belongs_(child)) {
        child.for_each_member([&](const Member& member) {
          if (const NodeId node = node_of_(member); node != kNone)
            settle(ties, tree_.leaf_of(node));
        });
        continue;
      }
      const uint32_t index = read(child, ties, part.prefers_labels);
      if (request_.parts[index].seats > 0) part.children.push_back(index);
    }
    std::ranges::stable_sort(part.children, std::greater(),
                             [&](uint32_t child) { return request_.parts[child].seats; });
    part.seats = static_cast<int32_t>(request_.seats.size() - part.first_seat);
    const uint32_t index = part.index;
    request_.parts[index] = std::move(part);
    return index;
  }

 private:
  uint32_t add_tie(int level, const Part& part) {
    request_.ties.push_back({.level = level, .part = part.index});
    return static_cast<uint32_t>(request_.ties.size() - 1);
  }

  void read_slices(Part& part) {
    const TopologyWish& wish = part.group->wish;
    if (wish.slices.empty()) return;
    int widest = wish.level.empty() ? 0 : tree_.find_level(wish.level).value_or(0);
    for (const auto& [label, size, is_exclusive] : wish.slices) {
      const int level = *tree_.find_level(label);
      part.slices.push_back({level, size, is_exclusive});
      // An operator has added it, without regard to the order of the others.
      if (is_exclusive) continue;
      if (level < widest) {
        request_.invalid = {
            .message =
                fmt::format("the slice level \"{}\" must lie inside the level before it", label)};
      }
      widest = level + 1;
    }
  }

  void read_members(Part& part, const Ties& outer_ties) {
    std::map<std::pair<int, int>, uint32_t> slice_ties;
    for (const Member& member : part.group->members) {
      Ties ties = outer_ties;
      for (const auto& [level, size, is_exclusive] : part.slices) {
        const auto [slice, added] = slice_ties.try_emplace({level, member.position / size});
        if (added) slice->second = add_tie(level, part);
        ties.push_back(slice->second);
      }
      if (const NodeId node = node_of_(member); node != kNone) {
        settle(ties, tree_.leaf_of(node));
      } else if (request_.seats.size() < most_seats_) {
        for (const uint32_t tie : ties) ++request_.ties[tie].seats;
        request_.seats.push_back({&member, part.index, std::move(ties)});
        part.one_shape &=
            member.profile->shape == request_.seats[part.first_seat].member->profile->shape;
      }
    }
    for (const auto& [slice, tie] : slice_ties) {
      const int32_t seats = request_.ties[tie].seats;
      const int32_t size = std::ranges::find(part.slices, slice.first, &SliceRule::level)->size;
      part.whole_slices &= seats == 0 || seats == size;
    }
  }

  void settle(const Ties& ties, DomainId leaf) {
    if (leaf == kNone) return;  // its node is gone
    request_.placed.push_back(leaf);
    for (const uint32_t index : ties) {
      Tie& tie = request_.ties[index];
      if (tie.pin == kNone) tie.pin = tree_.above(leaf, tie.level);
    }
  }

  Request& request_;
  const Ledger& ledger_;
  const Tree& tree_;
  Belongs belongs_;
  NodeOfMember node_of_;
  size_t most_seats_;
};

}  // namespace

Request Request::read(const Workload& workload, const std::string& topology, NodeOfMember node_of,
                      const Ledger& ledger, Forest& forest, size_t most_seats, size_t choice) {
  std::vector<const std::string*> labels;
  const auto belongs = [&](const Group& group) {
    return has_topology(group, workload.topology, topology);
  };
  collect_levels(workload.root, belongs, labels);
  auto trees = forest.all_with_levels(labels, topology);
  if (trees.empty() && takes_any_label(workload.root)) {
    const Tree& implied = forest.imply(labels, ledger);
    const auto is_level = [&](const std::string* label) {
      return implied.find_level(*label).has_value();
    };
    if (std::ranges::all_of(labels, is_level)) trees = {&implied};
  }
  Request request{trees.empty() ? nullptr : trees[choice], labels.empty() ? 1 : trees.size()};
  if (request.tree) {
    Reader(request, ledger, belongs, node_of, most_seats).read(workload.root, {}, false);
  } else {
    request.invalid = {.message = unknown_level(forest, labels, topology)};
  }
  return request;
}

}  // namespace muster::engine
