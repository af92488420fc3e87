#include "model/quorum.h"

#include <algorithm>

#include <absl/container/flat_hash_set.h>

namespace muster {
namespace {

using MemberSet = absl::flat_hash_set<const Member*>;

bool have_same_shapes(const Increment& left, const Increment& right) {
  const auto shape = [](const Member* member) { return member->profile->shape.get(); };
  return std::ranges::equal(left.members, right.members, {}, shape, shape);
}

// Moves increments into the quorum of one group, in key order, until the group has enough.
class QuorumFiller {
 public:
  QuorumFiller(QuorumSelection& selection, KeyOfMembers key_of)
      : selection_(selection), is_taken_(selection.increments.size()) {
    for (const Increment& one : selection.increments)
      order_.emplace_back(!one.is_complete, key_of(one.members), order_.size());
    std::ranges::sort(order_);
  }

  // Takes increments until their total `worth` reaches `wanted`.
  void fill(int64_t wanted, absl::FunctionRef<int64_t(const Increment&)> worth) {
    const Increment* first = nullptr;
    bool are_alike = true;
    bool has_surplus = false;
    for (const auto& [is_incomplete, key, index] : order_) {
      const Increment& one = selection_.increments[index];
      if (is_taken_[index] || (wanted <= 0 && !first) || worth(one) == 0) continue;
      are_alike = are_alike && (!first || have_same_shapes(*first, one));
      if (!first) first = &one;
      has_surplus |= wanted <= 0;
      if (wanted > 0) wanted -= take(index, worth);
    }
    selection_.is_complete &= wanted <= 0;
    selection_.has_choice |= has_surplus && !are_alike;
  }

  void finish() {
    std::vector<Increment> rest;
    for (const auto& [is_incomplete, key, index] : order_) {
      if (is_taken_[index]) continue;
      Increment& one = rest.emplace_back(std::move(selection_.increments[index]));
      if (opened_.contains(one.awaits)) one.awaits = nullptr;
    }
    selection_.increments = std::move(rest);
  }

 private:
  int64_t take(size_t index, absl::FunctionRef<int64_t(const Increment&)> worth) {
    const std::vector<Increment>& all = selection_.increments;
    const Increment& one = all[index];
    int64_t gain = worth(one);
    if (one.awaits && !opened_.contains(one.awaits)) {
      const auto opener = std::ranges::find_if(all, [&](const Increment& other) {
        return other.opens_group && other.path[0] == one.awaits;
      });
      gain += take(opener - all.begin(), worth);
    }
    is_taken_[index] = true;
    if (one.opens_group) opened_.insert(one.path[0]);
    selection_.is_complete &= one.is_complete;
    selection_.quorum.insert(selection_.quorum.end(), one.members.begin(), one.members.end());
    return gain;
  }

  QuorumSelection& selection_;
  std::vector<std::tuple<bool, IncrementKey, size_t>> order_;
  std::vector<bool> is_taken_;
  absl::flat_hash_set<const Group*> opened_;
};

void add_members(const Group& group, QuorumSelection& selection) {
  const int step = group.quorum->step;
  const bool needs_all = !group.quorum || group.quorum->pods >= std::ssize(group.members);
  const Member* last = nullptr;
  for (const Member& member : group.members) {
    if (!needs_all && (!last || last->position / step != member.position / step))
      selection.increments.push_back({.path = {&group}});
    (needs_all ? selection.quorum : selection.increments.back().members).push_back(&member);
    last = &member;
  }
}

void add_child(const Group& parent, const Group& child, QuorumSelection part,
               QuorumSelection& selection) {
  if (child.quorum->is_optional) {
    for (Increment& one : part.increments) one.awaits = one.awaits ? one.awaits : &child;
    part.increments.insert(part.increments.begin(),
                           {std::move(part.quorum), {&child}, true, part.is_complete});
  } else {
    selection.quorum.insert(selection.quorum.end(), part.quorum.begin(), part.quorum.end());
    selection.is_complete &= part.is_complete;
  }
  selection.has_choice |= part.has_choice;
  for (Increment& one : part.increments) {
    one.path.push_back(&parent);
    selection.increments.push_back(std::move(one));
  }
}

void fill_quorum(const Quorum& quorum, KeyOfMembers key_of, QuorumSelection& selection) {
  QuorumFiller filler(selection, key_of);
  filler.fill(quorum.children, [](const Increment& one) -> int64_t {
    return one.opens_group && one.path.size() == 2 ? 1 : 0;
  });
  for (const auto& [value, pods] : quorum.pods_by_label) {
    const auto has_label = [&, &wanted = value](const Member* member) {
      const std::string* own = member->profile->labels.find(quorum.label);
      return own && *own == wanted;
    };
    filler.fill(
        pods - std::ranges::count_if(selection.quorum, has_label),
        [&](const Increment& one) { return std::ranges::count_if(one.members, has_label); });
  }
  filler.fill(quorum.pods - std::ssize(selection.quorum),
              [](const Increment& one) { return std::ssize(one.members); });
  filler.finish();
}

// A required pod set is kept even if it ends up empty, because its size determines its charge.
Group keep_members(const Group& group, const MemberSet& members) {
  Group kept = outline_of(group);
  std::ranges::copy_if(group.members, std::back_inserter(kept.members),
                       [&](const Member& member) { return members.contains(&member); });
  for (const Group& child : group.children) {
    Group part = keep_members(child, members);
    if (!child.quorum->is_optional || part.size() > 0) kept.children.push_back(std::move(part));
  }
  return kept;
}

}  // namespace

QuorumSelection select_quorum(const Group& tree, KeyOfMembers key_of) {
  QuorumSelection selection;
  add_members(tree, selection);
  for (const Group& child : tree.children)
    add_child(tree, child, select_quorum(child, key_of), selection);
  if (tree.quorum) fill_quorum(*tree.quorum, key_of, selection);
  return selection;
}

Group outline_of(const Group& group) {
  return {.name = group.name,
          .topology_request = group.topology_request,
          .headroom = group.headroom,
          .anchors = group.anchors,
          .shares_flavors = group.shares_flavors,
          .topology = group.topology};
}

Group subtree_with(const Group& tree, std::span<const Member* const> members) {
  return keep_members(tree, MemberSet(members.begin(), members.end()));
}

}  // namespace muster
