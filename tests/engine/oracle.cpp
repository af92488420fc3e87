#include "engine/oracle.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine/world.h"

namespace muster::test {
namespace {

using Pods = std::vector<std::pair<size_t, ProfileRef>>;
using Kind = InterPodTerm::Kind;

// The whole path down to that level.
std::string domain(const Node& node, const std::string& level) {
  if (level == kHost) return node.name;
  return *node.labels.find(kBlock) + (level == kRack ? *node.labels.find(kRack) : "");
}

bool selects(const InterPodTerm& term, const PodProfile& pod) {
  const Requirement& wanted = term.pods.labels.at(0);
  const std::string* value = pod.labels.find(wanted.key);
  return value && *value == wanted.values.at(0);
}

// Pod affinity goes by the label's value alone, and not by the path.
bool near(const Puzzle& puzzle, const InterPodTerm& term, size_t one, size_t other) {
  return *puzzle.nodes[one].labels.find(term.topology_key) ==
         *puzzle.nodes[other].labels.find(term.topology_key);
}

bool keeps_term(const Puzzle& puzzle, const Pods& present, const PodProfile& pod,
                const InterPodTerm& term, size_t node) {
  const auto count_near = [&](size_t centre) {
    return std::ranges::count_if(present, [&](const auto& other) {
      return selects(term, *other.second) && near(puzzle, term, centre, other.first);
    });
  };
  if (term.kind == Kind::AntiAffinity) return count_near(node) == 0;
  int64_t least = INT64_MAX;
  int64_t most = 0;
  for (size_t other = 0; other < puzzle.nodes.size(); ++other) {
    least = std::min(least, count_near(other));
    most = std::max(most, count_near(other));
  }
  if (term.kind == Kind::Affinity) return count_near(node) > 0 || (most == 0 && selects(term, pod));
  return count_near(node) + (selects(term, pod) ? 1 : 0) - least <= term.max_skew;
}

bool has_room(const Puzzle& puzzle, const Pods& present, const PodShape& shape, size_t node) {
  if (!puzzle.nodes[node].taints.empty() && shape.node_rules.tolerations.empty()) return false;
  Amount gpus = shape.requests[kGpu];
  for (const auto& [place, other] : present) {
    if (place != node) continue;
    gpus += other->shape->requests[kGpu];
    if (!shape.exclusive_resources.empty() && !other->shape->exclusive_resources.empty())
      return false;
  }
  return shape.requests[kGpu] == 0 || gpus <= puzzle.nodes[node].allocatable[kGpu];
}

bool admits(const Puzzle& puzzle, const Pods& present, const PodProfile& pod, size_t node) {
  if (!has_room(puzzle, present, *pod.shape, node)) return false;
  for (const auto& [place, other] : present) {
    for (const InterPodTerm& term : other->shape->inter_pod_terms) {
      if (term.kind == Kind::AntiAffinity && selects(term, pod) &&
          near(puzzle, term, place, node)) {
        return false;
      }
    }
  }
  return std::ranges::all_of(pod.shape->inter_pod_terms, [&](const InterPodTerm& term) {
    return keeps_term(puzzle, present, pod, term, node);
  });
}

// Whether kube-scheduler would accept the pods one by one, in some order.
bool can_arrive(const Puzzle& puzzle, const Pods& gang) {
  std::vector<bool> reached(size_t{1} << gang.size());
  reached[0] = true;
  for (size_t arrived = 0; arrived < reached.size(); ++arrived) {
    if (!reached[arrived]) continue;
    Pods present = puzzle.assigned_pods;
    for (size_t pod = 0; pod < gang.size(); ++pod) {
      if ((arrived >> pod & 1) != 0) present.push_back(gang[pod]);
    }
    for (size_t pod = 0; pod < gang.size(); ++pod) {
      const size_t next = arrived | size_t{1} << pod;
      if (!reached[next] && admits(puzzle, present, *gang[pod].second, gang[pod].first)) {
        reached[next] = true;
      }
    }
  }
  return reached.back();
}

size_t node_of(const Member& member, const Assignment& assignment) {
  return assignment.at(static_cast<size_t>(member.pod) - 1);
}

bool meets_topology_requests(const Puzzle& puzzle, const Group& group,
                             const Assignment& assignment) {
  std::map<std::pair<std::string, int>, std::set<std::string>> domains;
  group.for_each_member([&](const Member& member) {
    const Node& node = puzzle.nodes[node_of(member, assignment)];
    if (group.topology_request.kind == TopologyRequest::Kind::Required) {
      domains[{"", 0}].insert(domain(node, group.topology_request.level));
    }
    for (const auto& [level, size, is_exclusive] : group.topology_request.slices) {
      domains[{level, member.position / size}].insert(domain(node, level));
    }
  });
  return std::ranges::all_of(domains, [](const auto& entry) { return entry.second.size() == 1; }) &&
         std::ranges::all_of(group.children, [&](const Group& child) {
           return meets_topology_requests(puzzle, child, assignment);
         });
}

class Enumeration {
 public:
  explicit Enumeration(const Puzzle& puzzle) : puzzle_(puzzle), present_(puzzle.assigned_pods) {
    puzzle.gang.for_each_member([&](const Member& member) { members_.push_back(&member); });
    extend();
  }

  std::optional<Footprint> least;

 private:
  void extend() {
    const size_t next = assignment_.size();
    const Footprint so_far = footprint(puzzle_, assignment_);
    if (least && so_far >= *least) return;
    if (next == members_.size()) {
      if (is_legal(puzzle_, assignment_)) least = so_far;
      return;
    }
    // Swapping equal pods changes nothing, unless they are in different slices.
    const bool like_last = next > 0 && members_[next]->profile == members_[next - 1]->profile &&
                           puzzle_.gang.topology_request.slices.empty();
    for (size_t node = like_last ? assignment_.back() : 0; node < puzzle_.nodes.size(); ++node) {
      if (!has_room(puzzle_, present_, *members_[next]->profile->shape, node)) continue;
      assignment_.push_back(node);
      present_.emplace_back(node, members_[next]->profile);
      extend();
      present_.pop_back();
      assignment_.pop_back();
    }
  }

  const Puzzle& puzzle_;
  std::vector<const Member*> members_;
  Assignment assignment_;
  Pods present_;
};

}  // namespace

bool is_legal(const Puzzle& puzzle, const Assignment& assignment) {
  Pods gang;
  puzzle.gang.for_each_member([&](const Member& member) {
    gang.emplace_back(node_of(member, assignment), member.profile);
  });
  return meets_topology_requests(puzzle, puzzle.gang, assignment) && can_arrive(puzzle, gang);
}

Footprint footprint(const Puzzle& puzzle, const Assignment& assignment) {
  std::set<std::string> blocks;
  std::set<std::string> racks;
  for (const size_t node : assignment) {
    blocks.insert(domain(puzzle.nodes[node], kBlock));
    racks.insert(domain(puzzle.nodes[node], kRack));
  }
  return {blocks.size(), racks.size()};
}

std::optional<Footprint> least_footprint(const Puzzle& puzzle) { return Enumeration(puzzle).least; }

}  // namespace muster::test
