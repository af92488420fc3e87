#include "engine/capacity/shopping.h"

#include <algorithm>
#include <queue>

#include "engine/capacity/buyer.h"
#include "engine/timeline/sweep.h"

namespace muster::engine {
namespace {

// Work beyond this is bought for once that ahead of it has started.
constexpr int64_t kMostShoppingSteps = 1'000'000;
constexpr size_t kMostPurchaseReservations = 256;

// Workloads of which none starts before the one in front of it.
struct Party {
  std::vector<Ticket> tickets = {};
  size_t next = 0;
  bool has_bought = false;

  // A gang keeps what was bought for it, except from work of a higher priority.
  bool goes_after(const Party& other) const {
    const Ticket& mine = tickets[next];
    const Ticket& theirs = other.tickets[other.next];
    return std::tie(theirs.fresh, mine.priority, has_bought, theirs) <
           std::tie(mine.fresh, theirs.priority, other.has_bought, mine);
  }
};

// Only what ends before a new node could be ready is worth waiting for.
Time horizon_of(const Scene& scene, const Supply& supply, Time now) {
  std::optional<Duration> shortest;
  for (const NodeGroup& group : supply.groups) {
    if (group.for_sale > 0)
      shortest = std::min(shortest.value_or(group.boot_time), group.boot_time);
  }
  return scene.settings.autoscaling.models_pod_by_pod ? now : now + shortest.value_or(Duration{});
}

Ceiling ceiling_of(const Scene& scene, const Supply& supply) {
  Ceiling left{scene.settings.autoscaling.most_nodes, scene.settings.autoscaling.most_gpus};
  const auto count = [&](const Node& node, int64_t copies) {
    left.nodes -= copies;
    left.gpus -= copies * node.accelerators();
  };
  if (left.nodes == kMaxAmount && left.gpus == kMaxAmount) return left;
  for (NodeId node = 0; node < scene.ledger.node_limit(); ++node)
    count(scene.ledger.node(node), scene.ledger.exists(node) ? 1 : 0);
  for (const NodeGroup& group : supply.groups) count(group.machine, std::ssize(group.arrivals));
  return left;
}

// As many of the pods as fit, whatever their gang and its queue.
Workload loose_pods_of(const Group& pods, const Workload& workload) {
  Workload loose{.name = workload.name, .root = {.minimum = 1}, .topology = workload.topology};
  pods.for_each_member([&](const Member& member) { loose.root.members.push_back(member); });
  return loose;
}

class Shopper {
 public:
  Shopper(const Scene& scene, std::span<const Reservation> reservations, const Market& market,
          Time now)
      : scene_(scene),
        market_(market),
        now_(now),
        ceiling_(ceiling_of(scene, market.supply)),
        depot_(scene.ledger, market.supply, market.topologies),
        sweep_(scene.ledger, scene.treasury, now) {
    for (const Reservation& one : reservations) {
      if (one.kind == Reservation::Kind::Purchase) {
        buyers_.insert(one.id);
      } else {
        ahead_.push_back(one);
      }
    }
    sweep_.go_to(horizon_of(scene, market.supply, now));
  }

  Shopping run(const Lobby& lobby) {
    std::vector<Party> parties = list_parties(lobby);
    const auto later = [](const Party* left, const Party* right) {
      return left->goes_after(*right);
    };
    std::priority_queue<Party*, std::vector<Party*>, decltype(later)> turns(later);
    for (Party& party : parties) turns.push(&party);
    while (!turns.empty() && steps() < kMostShoppingSteps) {
      Party& party = *turns.top();
      turns.pop();
      const Work& work = *scene_.works.find(party.tickets[party.next].id);
      if (serve(work)) {
        if (++party.next < party.tickets.size()) turns.push(&party);
        continue;
      }
      const Prospect prospect = result_.prospects[work.id];
      for (const Ticket& ticket : std::span(party.tickets).subspan(party.next))
        result_.prospects[ticket.id] = prospect;
    }
    result_.steps = steps();
    return std::move(result_);
  }

 private:
  int64_t steps() const { return steps_ + depot_.steps() + sweep_.steps(); }
  bool is_pod_by_pod() const { return scene_.settings.autoscaling.models_pod_by_pod; }

  std::vector<Party> list_parties(const Lobby& lobby) {
    std::vector<Party> parties;
    lobby.for_each_queue([&](const WaitQueue& lines, bool strict) {
      const size_t first = parties.size();
      lines.for_each_line([&](const Line& line) {
        const bool has_bought = buyers_.contains(line.head().id);
        const Work& head = *scene_.works.find(line.head().id);
        if ((market_.only_renews && !has_bought) || head.promise || head.spec.is_remote()) return;
        if (!strict || parties.size() == first) parties.emplace_back();
        parties.back().has_bought |= has_bought;
        std::ranges::copy(line.tickets, std::back_inserter(parties.back().tickets));
        steps_ += 1 + std::ssize(line.tickets) / 8;
      });
      if (strict && parties.size() > first)
        std::sort(parties.back().tickets.begin(), parties.back().tickets.end());
    });
    return parties;
  }

  // Returns whether those behind it get their turn.
  bool serve(const Work& work) {
    std::optional<Work> loose;
    if (is_pod_by_pod()) loose.emplace(loose_pods_of(work.spec.root, work.spec), work.id);
    const auto own = std::ranges::find(ahead_, work.id, &Reservation::id);
    const bool heeds = !loose && work.place->place.ticket.fresh;
    Buyer buyer(scene_, depot_, loose ? *loose : work,
                {sweep_.time(), {ahead_.begin(), heeds ? own : ahead_.begin()}, work.id});
    std::optional<Plan> plan = buyer.try_as_is();
    const bool has_quota = buyer.has_quota();
    if (has_quota && !buyer.is_whole(plan)) buy(work, buyer, plan);
    steps_ += buyer.steps();
    if (!plan) return do_without(work, has_quota);
    if (own != ahead_.end()) ahead_.erase(own);
    take(work, *plan);
    return true;
  }

  void buy(const Work& work, Buyer& buyer, std::optional<Plan>& plan) {
    const Line& line = work.place->line();
    const auto [known, added] = offers_.try_emplace(&line);
    if (added) {
      known->second = list_offers(scene_, depot_, work, std::ssize(line.tickets));
      steps_ += std::ssize(depot_.lots());
    }
    const std::span<const Offer> offers = known->second;
    std::optional<Plan> better =
        buyer.try_offers(offers, market_.only_renews ? Ceiling{} : ceiling_, plan);
    if (!better) return;
    plan = std::move(better);
    Duration boot_time{};
    for (const Offer& offer : offers) {
      if (offer.lot->is_for_sale && offer.lot->on_trial() > 0)
        boot_time = std::max(boot_time, offer.lot->group->boot_time);
    }
    if (now_ + boot_time > sweep_.time() && !is_pod_by_pod() &&
        wait_until(now_ + boot_time, buyer, offers, plan))
      return;
    for (const Offer& offer : offers) {
      if (offer.lot->is_for_sale && offer.lot->on_trial() > 0)
        order(work.id, offers.subspan(&offer - offers.data()));
      offer.lot->taken = offer.lot->open;
    }
  }

  // For a group that is slower to boot than the fastest. Returns whether known ends do instead.
  bool wait_until(Time time, Buyer& buyer, std::span<const Offer> offers,
                  std::optional<Plan>& plan) {
    const auto& endings = scene_.ledger.endings();
    const auto first = endings.upper_bound({sweep_.time(), kNone});
    if (first == endings.end() || first->first > time) return false;
    std::vector<int> trials;
    for (const Offer& offer : offers) {
      trials.push_back(offer.lot->on_trial());
      depot_.try_with(*offer.lot, 0);
    }
    Transaction ended(scene_.ledger);
    for (auto next = first; next != endings.end() && next->first <= time; ++next, ++steps_)
      ended.release(next->second);
    if (std::optional<Plan> later = buyer.try_as_is(); buyer.is_whole(later)) {
      plan = std::move(later);
      result_.wake = std::min(result_.wake, time);
      return true;
    }
    for (size_t index = 0; index < offers.size(); ++index)
      depot_.try_with(*offers[index].lot, trials[index]);
    return false;
  }

  // From the first of these offers.
  void order(WorkloadId id, std::span<const Offer> offers) {
    const Lot& lot = *offers[0].lot;
    const auto group = static_cast<size_t>(lot.group - market_.supply.groups.data());
    auto purchase = std::ranges::find(result_.purchases, group, &Purchase::group);
    if (purchase == result_.purchases.end()) {
      purchase = result_.purchases.insert(purchase, {group});
      if (offers.size() > 1) {
        purchase->merit = offers[0].merit_over(offers[1]);
        purchase->runner_up = offers[1].lot->group->name;
      }
    }
    purchase->nodes += lot.on_trial();
    purchase->workloads.push_back(id);
    ceiling_.nodes -= lot.on_trial();
    ceiling_.gpus -= lot.on_trial() * lot.group->machine.accelerators();
  }

  void take(const Work& work, const Plan& plan) {
    const std::vector<Berth> berths = berths_of(plan.preemption.placement);
    Prospect prospect{.kind = Prospect::Kind::Booting, .start = now_};
    std::vector<Berth> real;
    NodeId last = kNone;
    for (const Berth& berth : berths) {
      if (!scene_.ledger.is_supposed(berth.node)) {
        real.push_back(berth);
      } else if (std::exchange(last, berth.node) != berth.node) {
        ++prospect.nodes;
        prospect.start = std::max(prospect.start, depot_.arrival_of(berth.node, now_));
        const std::string& group = depot_.lot_of(berth.node).group->name;
        if (std::ranges::count(prospect.groups, group) == 0) prospect.groups.push_back(group);
      }
    }
    const bool spans_nodes = berths.front().node != berths.back().node;
    keep(work, std::move(real), plan,
         spans_nodes && (prospect.nodes > 0 || buyers_.contains(work.id)), prospect.start);
    if (prospect.nodes > 0) {
      result_.prospects[work.id] = std::move(prospect);
    } else if (sweep_.time() > now_) {
      result_.wake = std::min(result_.wake, sweep_.time());
    }
    charge(work, berths, plan);
  }

  // Nodes come one by one, and a gang that needs several must not lose the first to smaller work.
  void keep(const Work& work, std::vector<Berth> berths, const Plan& plan, bool reserves,
            Time start) {
    for (const Berth& berth : berths) result_.needed.insert(berth.node);
    if (!reserves || !work.is_untouched || work.spec.root.minimum || is_pod_by_pod() ||
        result_.reservations.size() == kMostPurchaseReservations)
      return;
    result_.reservations.push_back({.id = work.id,
                                    .kind = Reservation::Kind::Purchase,
                                    .start = start,
                                    .berths = std::move(berths),
                                    .charges = plan.charges,
                                    .borrows = plan.preemption.borrowing_height > 0});
  }

  void charge(const Work& work, std::span<const Berth> berths, const Plan& plan) {
    Holding holding{.charges = plan.charges};
    if (!plan.charges.empty()) {
      holding.tabs = work.spec.enrolment->tabs;
      holding.caps = caps_to_come(work.spec, [](const Member&) { return true; });
    }
    sweep_.occupy(berths, std::move(holding));
  }

  // Another autoscaler may yet find it nodes, so it keeps its quota from those behind it.
  bool do_without(const Work& work, bool has_quota) {
    Prospect& prospect = result_.prospects[work.id];
    prospect.kind = has_quota ? Prospect::Kind::NoGroup : Prospect::Kind::NoQuota;
    const auto request = market_.requests.find(work.id);
    if (!has_quota || !market_.lists_wants) return false;
    const std::optional<Plan> plan = Judge(scene_, work).quote();
    if (!plan) return false;
    if (work.is_untouched)
      result_.wants.push_back(
          {work.id, plan->admission ? std::optional(*plan->admission) : std::nullopt});
    std::vector<Berth> berths;
    if (request != market_.requests.end()) prospect.kind = Prospect::Kind::Requested;
    if (request != market_.requests.end() && request->second) {
      berths = gather(plan->spec ? *plan->spec : work.spec);
      keep(work, berths, *plan, true, now_);
    }
    charge(work, berths, *plan);
    return true;
  }

  // Nothing says which nodes another autoscaler brings for it, so it keeps all that it can use.
  std::vector<Berth> gather(const Workload& workload) {
    std::vector<Berth> berths;
    Transaction seated(scene_.ledger);
    workload.root.for_each_pod_set([&](const Group& pod_set) {
      Workload loose = loose_pods_of(pod_set, workload);
      loose.root.wish = pod_set.wish;
      loose.root.wish.slices.clear();
      const Placement placement = scene_.placer.place(loose, [](const Member&) { return kNone; });
      steps_ += placement.steps;
      for (const Berth& berth : berths_of(placement)) {
        seated.add({.node = berth.node, .profile = berth.profile});
        if (!scene_.ledger.is_supposed(berth.node)) berths.push_back(berth);
      }
    });
    std::ranges::stable_sort(berths, {}, &Berth::node);
    return berths;
  }

  const Scene& scene_;
  const Market& market_;
  Time now_;
  Ceiling ceiling_;
  Depot depot_;
  Sweep sweep_;  // after the depot, on whose nodes it puts slots
  std::vector<Reservation> ahead_;
  absl::btree_set<WorkloadId> buyers_;
  absl::flat_hash_map<const Line*, std::vector<Offer>> offers_;
  Shopping result_;
  int64_t steps_ = 0;
};

}  // namespace

Shopping shop(const Scene& scene, const Lobby& lobby, std::span<const Reservation> reservations,
              const Market& market, Time now) {
  return Shopper(scene, reservations, market, now).run(lobby);
}

}  // namespace muster::engine
