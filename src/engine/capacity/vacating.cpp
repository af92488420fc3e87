#include "engine/capacity/vacating.h"

#include <algorithm>
#include <map>

#include "engine/fit/departure.h"
#include "engine/scene.h"

namespace muster::engine {
namespace {

constexpr int64_t kMostVacatingSteps = 500'000;

struct Leaver {
  NodeId node = kNone;
  size_t surplus = 0;
  double use = 0;
  std::vector<SlotId> slots = {};  // that must be moved
  const int* staying_in_rack = nullptr;
  const std::string* rack = nullptr;
};

std::string rack_of(const Node& node, const Topology& topology) {
  std::string path;
  for (const std::string& level : topology.levels) {
    const std::string* value = level == kHostnameLabel ? nullptr : node.labels.find(level);
    if (value) path += '/' + *value;
  }
  return path;
}

double use_of(const Ledger& ledger, NodeId node, std::span<const SlotId> slots) {
  const Resources& has = ledger.node(node).allocatable;
  const auto part = [&](Amount used, Amount whole) {
    return whole > 0 ? static_cast<double>(used) / static_cast<double>(whole) : 0;
  };
  if (const Amount cards = ledger.node(node).accelerators(); cards > 0)
    return 1 - part(ledger.columns().free_accelerators(node), cards);
  Resources used;
  for (const SlotId slot : slots) used.add(ledger.slot(slot).shape().requests);
  return std::max(part(used[kCpu], has[kCpu]), part(used[kMemory], has[kMemory]));
}

class Vacator {
 public:
  Vacator(const Scene& scene, std::span<const Surplus> surpluses, NodeSet needed, MayMove may_move)
      : scene_(scene),
        surpluses_(surpluses),
        staying_(std::move(needed)),
        may_move_(may_move),
        disruptions_(scene.budgets, scene.ledger, scene.works),
        transaction_(scene.ledger) {}

  std::vector<Vacancy> run(const Topology& topology) {
    std::vector<Leaver> leavers = list_leavers();
    sort_by_rack(leavers, topology);
    for (const NodeId node : staying_) {
      if (scene_.ledger.exists(node)) transaction_.add(seal(node));
    }
    std::vector<int> gone(surpluses_.size());
    std::vector<Vacancy> vacancies;
    for (const Leaver& leaver : leavers) {
      if (gone[leaver.surplus] >= surpluses_[leaver.surplus].most || staying_.contains(leaver.node))
        continue;
      std::optional<std::vector<PodId>> pods = rehouse(leaver);
      if (!pods) continue;
      ++gone[leaver.surplus];
      vacancies.push_back({leaver.surplus, scene_.ledger.node(leaver.node).name, std::move(*pods)});
    }
    return vacancies;
  }

 private:
  std::vector<Leaver> list_leavers() const {
    const Ledger& ledger = scene_.ledger;
    std::vector<Leaver> leavers;
    for (const Surplus& surplus : surpluses_) {
      for (const std::string& name :
           surplus.most > 0 ? std::span(surplus.nodes) : std::span<const std::string>()) {
        Leaver leaver{ledger.find_node(name), static_cast<size_t>(&surplus - surpluses_.data())};
        if (leaver.node == kNone || staying_.contains(leaver.node)) continue;
        std::ranges::copy_if(ledger.slots_on(leaver.node), std::back_inserter(leaver.slots),
                             [&](SlotId slot) {
                               return !ledger.slot(slot).permanent && !ledger.slot(slot).leaving;
                             });
        if (!leaver.slots.empty()) leaver.use = use_of(ledger, leaver.node, leaver.slots);
        const bool has_gpus = ledger.node(leaver.node).accelerators() > 0;
        const bool is_underused =
            leaver.use < (has_gpus ? surplus.least_gpu_use : surplus.least_use);
        if ((leaver.slots.empty() || is_underused) && may_be_emptied(leaver))
          leavers.push_back(std::move(leaver));
      }
    }
    return leavers;
  }

  bool may_be_emptied(const Leaver& leaver) const {
    std::vector<Evictee> pods;
    for (const SlotId id : leaver.slots) {
      const Slot& slot = scene_.ledger.slot(id);
      if (!is_movable(slot)) return false;
      pods.push_back({slot.pod, disruptions_.covers(*slot.profile)});
    }
    return may_move_(leaver.node, pods);
  }

  bool is_movable(const Slot& slot) const {
    const Work* work = scene_.works.find(scene_.works.owner_of(slot));
    const bool is_of_gang = work && !work->spec.root.minimum &&
                            (work->spec.root.size() > 1 || work->spec.is_increment() ||
                             !scene_.works.increments_of(work->id).empty());
    return slot.state == Slot::State::Bound && !is_of_gang && (!work || work->spec.evictable);
  }

  void sort_by_rack(std::vector<Leaver>& leavers, const Topology& topology) {
    if (leavers.empty()) return;
    const Ledger& ledger = scene_.ledger;
    for (NodeId node = 0; node < ledger.node_limit(); ++node) {
      if (ledger.exists(node)) ++racks_[rack_of(ledger.node(node), topology)];
    }
    for (Leaver& leaver : leavers) {
      auto& [rack, staying] = *racks_.find(rack_of(ledger.node(leaver.node), topology));
      --staying;
      leaver.staying_in_rack = &staying;
      leaver.rack = &rack;
    }
    std::ranges::sort(leavers, {}, [&](const Leaver& one) {
      return std::tuple<bool, int, const std::string&, double, const std::string&>(
          !one.slots.empty(), *one.staying_in_rack, *one.rack, one.use, ledger.node(one.node).name);
    });
  }

  // Nothing if some pod has no other place. The nodes that take the pods stay.
  std::optional<std::vector<PodId>> rehouse(const Leaver& leaver) {
    if (!leaver.slots.empty() && steps_ > kMostVacatingSteps) return std::nullopt;
    Workload all;
    for (const SlotId id : leaver.slots) {
      const Slot& slot = scene_.ledger.slot(id);
      all.root.members.push_back({.pod = slot.pod, .profile = slot.profile});
    }
    if (disruptions_.broken_with(all) > disruptions_.broken()) return std::nullopt;
    transaction_.add(departure(leaver.node));
    for (const SlotId id : leaver.slots) transaction_.release(id);
    const std::vector<NodeId> hosts = seat_elsewhere(all.root.members);
    if (hosts.size() < leaver.slots.size()) {
      for (size_t left = 1 + leaver.slots.size() + hosts.size(); left > 0; --left)
        transaction_.undo_last();
      return std::nullopt;
    }
    for (const NodeId host : hosts) staying_.insert(host);
    disruptions_.count(all, 1);
    std::vector<PodId> pods;
    all.root.for_each_member([&](const Member& member) { pods.push_back(member.pod); });
    return pods;
  }

  // Returns a node for each that got one. A pod with peer terms may need another to go first.
  std::vector<NodeId> seat_elsewhere(std::vector<Member> members) {
    std::vector<NodeId> hosts;
    while (!members.empty()) {
      std::vector<Member> refused;
      for (const Member& member : members) {
        const Workload one{.root = {.members = {member}}};
        const Placement found = scene_.placer.place(one, [](const Member&) { return kNone; });
        steps_ += 1 + found.steps;
        if (found.assignments.empty()) {
          if (member.profile->shape->peer_terms.empty()) return hosts;
          refused.push_back(member);
          continue;
        }
        hosts.push_back(found.assignments[0].node);
        transaction_.add({.node = hosts.back(),
                          .profile = member.profile,
                          .grants = found.assignments[0].grants});
      }
      if (refused.size() == members.size()) break;
      members = std::move(refused);
    }
    return hosts;
  }

  const Scene& scene_;
  std::span<const Surplus> surpluses_;
  NodeSet staying_;
  MayMove may_move_;
  Disruptions disruptions_;
  Transaction transaction_;
  std::map<std::string, int> racks_;  // with the nodes that are sure to stay
  int64_t steps_ = 0;
};

}  // namespace

std::vector<Vacancy> plan_vacancies(const Scene& scene, const Topology& topology,
                                    std::span<const Surplus> surpluses, const NodeSet& needed,
                                    MayMove may_move) {
  return Vacator(scene, surpluses, needed, may_move).run(topology);
}

}  // namespace muster::engine
