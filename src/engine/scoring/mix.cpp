// The measure of fragmentation is that of Weng et al., "Beware of Fragmentation", USENIX ATC 2023.
// This one also counts the accelerators that a node's CPU and memory could not feed, and weighs a
// pod by how few of them it can use.

#include "engine/scoring/mix.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/fit/node_fit.h"
#include "engine/scoring/scorer.h"

namespace muster::engine {
namespace {

// Fewer say too little, and the tightest fit is then the safer guess.
constexpr int64_t kFewestArrivals = 64;
// After this many, what came before counts half.
constexpr int64_t kMostArrivals = 16'384;
constexpr size_t kMostKinds = 256;
constexpr size_t kMostTastes = 64;
constexpr size_t kMostWorths = 200'000;
// Later pods differ, so a shortage of CPU or memory for one kind counts in part, and with slack.
constexpr double kHostWeight = 0.8;
constexpr double kHostSlack = 1.8;
constexpr double kMostScarcity = 8;

std::string_view accelerator_of(const PodShape& shape) {
  for (const auto& [resource, amount] : shape.requests) {
    if (is_accelerator(resource)) return resource;
  }
  return {};
}

bool suits(const Node& node, const PodShape& shape) {
  const bool has_them = shape.devices.empty() ? node.allocatable[accelerator_of(shape)] > 0
                                              : static_cast<bool>(node.devices);
  return has_them && NodeFit::eligible(shape.node_rules, node);
}

// Of equally tight nodes, one whose CPU or memory would run out before its accelerators goes last.
int32_t score_unlearnt(const Ledger& ledger, const Mix& mix, const Mix::Need& need, NodeId node,
                       int32_t room) {
  const Amount each = need.thousandths;
  const Amount idle = std::min<Amount>(ledger.columns().free_accelerators(node), kMaxWorkloadPods);
  const bool strands = each > 0 && room < (each < kWholeCard ? idle * (kWholeCard / each)
                                                             : idle * kWholeCard / each);
  return pack_scorer().node(ledger, mix, need, node,
                            strands ? static_cast<int32_t>(kMaxWorkloadPods - room) : room);
}

// The fewest idle accelerators break ties. The tightest fit would strand some for lack of CPU.
int32_t score_by_cost(const Ledger& ledger, const Mix& mix, const Mix::Need& need, NodeId node,
                      int32_t room) {
  if (mix.empty()) return score_unlearnt(ledger, mix, need, node, room);
  const auto cost =
      static_cast<int32_t>(std::clamp(std::round(16 * mix.cost(ledger, need, node)), 0.0, 2e6));
  const auto idle =
      static_cast<int32_t>(std::clamp<Amount>(ledger.columns().free_accelerators(node), 0, 16));
  return cost * 32 + idle;
}

}  // namespace

Scorer mix_scorer() { return {"mix", score_by_cost, pack_scorer().domain, true}; }

Mix::Need Mix::need_of(const PodShape& shape) {
  return {shape.requests[kCpu], shape.requests[kMemory], shape.thousandths()};
}

void Mix::learn(const Group& group) {
  if (!is_used_) return;
  group.for_each_pod_set([&](const Group& pod_set) {
    const ShapeRef& shape = pod_set.members[0].profile->shape;
    if (shape->thousandths() == 0) return;
    const auto [place, added] = places_.try_emplace(shape.get(), seen_.size());
    if (added) seen_.push_back({shape});
    seen_[place->second].pods += static_cast<double>(pod_set.members.size());
    ++arrivals_;
  });
}

void Mix::settle(const Ledger& ledger) {
  if (arrivals_ < settled_at_ + std::clamp(settled_at_, kFewestArrivals, kMostArrivals)) return;
  const bool fades = std::exchange(settled_at_, arrivals_) >= kMostArrivals;
  ++revision_;
  std::ranges::stable_sort(seen_, std::greater(), &Seen::pods);
  seen_.resize(std::min(seen_.size(), 4 * kMostKinds));
  places_.clear();
  kinds_.clear();
  tastes_.clear();
  node_tastes_.clear();
  present_.clear();
  worths_.clear();
  for (Seen& one : seen_) {
    places_.emplace(one.shape.get(), places_.size());
    if (const uint64_t taste = kinds_.size() < kMostKinds ? taste_of(one.shape) : 0)
      kinds_.push_back(kind_of(need_of(*one.shape), taste, one.pods));
    if (fades) one.pods /= 2;
  }
  weigh_scarcity(ledger);
  if (is_plain(ledger)) kinds_.clear();
}

Mix::Kind Mix::kind_of(const Need& need, uint64_t taste, double weight) {
  const auto fed_by = [&](Amount each) {
    return static_cast<double>(need.thousandths) * kHostSlack /
           static_cast<double>(std::max<Amount>(each, 1));
  };
  // A scrap that suits no small share is lost for good, so small shares weigh more.
  weight /= std::sqrt(static_cast<double>(std::min(need.thousandths, kWholeCard)) / kWholeCard);
  return {need, taste, weight, fed_by(need.cpu), fed_by(need.memory)};
}

// If only the count of whole accelerators matters, nothing beats the tightest fit: it also empties
// nodes soonest.
bool Mix::is_plain(const Ledger& ledger) const {
  std::set<std::tuple<Amount, Amount, Amount>> machines;
  for (NodeId node = 0; node < ledger.node_limit(); ++node) {
    const Resources& has = ledger.node(node).allocatable;
    machines.emplace(has[kCpu], has[kMemory], ledger.node(node).accelerators());
  }
  const auto is_fed_everywhere = [&](const Kind& kind) {
    return kind.need.thousandths % kWholeCard == 0 &&
           std::ranges::all_of(machines, [&](const auto& machine) {
             const auto [cpu, memory, cards] = machine;
             const Amount pods = kWholeCard * cards / kind.need.thousandths;
             return pods == 0 || (cpu / pods >= kind.need.cpu && memory / pods >= kind.need.memory);
           });
  };
  return tastes_.size() <= 1 && std::ranges::all_of(kinds_, is_fed_everywhere);
}

// Zero if there are too many.
uint64_t Mix::taste_of(const ShapeRef& shape) {
  const auto is_alike = [&](const ShapeRef& other) {
    return other->node_rules == shape->node_rules &&
           accelerator_of(*other) == accelerator_of(*shape);
  };
  const size_t index = std::ranges::find_if(tastes_, is_alike) - tastes_.begin();
  if (index == kMostTastes) return 0;
  if (index == tastes_.size()) tastes_.push_back(shape);
  return uint64_t{1} << index;
}

void Mix::weigh_scarcity(const Ledger& ledger) {
  std::map<uint64_t, double> supplies;  // by the tastes that the nodes suit
  double all = 0;
  for (NodeId node = 0; node < ledger.node_limit(); ++node) {
    const Amount cards = ledger.node(node).accelerators();
    supplies[tastes_of(ledger, node)] += static_cast<double>(cards);
    all += static_cast<double>(cards);
  }
  double pods = 0;
  for (const Kind& kind : kinds_) pods += kind.weight;
  for (Kind& kind : kinds_) {
    double supply = 0;
    for (const auto& [tastes, cards] : supplies) supply += (tastes & kind.taste) == 0 ? 0 : cards;
    kind.weight *= std::clamp(std::sqrt(all / std::max(supply, 1.0)), 1.0, kMostScarcity) / pods;
  }
}

uint64_t Mix::tastes_of(const Ledger& ledger, NodeId node) const {
  if (node >= node_tastes_.size()) node_tastes_.resize(ledger.node_limit());
  auto& [tastes, revision] = node_tastes_[node];
  if (std::exchange(revision, ledger.revision(node)) == ledger.revision(node)) return tastes;
  tastes = 0;
  for (size_t index = 0; index < tastes_.size(); ++index)
    tastes |= static_cast<uint64_t>(suits(ledger.node(node), *tastes_[index])) << index;
  return tastes;
}

Mix::State Mix::state_of(const Ledger& ledger, NodeId node) const {
  const Columns& columns = ledger.columns();
  State state{tastes_of(ledger, node), columns.free(kCpu, node), columns.free(kMemory, node),
              columns.free_accelerators(node)};
  const Devices* devices = ledger.node(node).devices.get();
  const DeviceUse& use = ledger.device_use(node);
  for (size_t index = 0; devices && index < devices->all.size(); ++index) {
    const Device& device = devices->all[index];
    if (use.sharers(index) > 0 && device.shareable && !device.capacities.empty() &&
        device.capacities[0].amount > 0) {
      const double used = static_cast<double>(use.used(index, 0)) /
                          static_cast<double>(device.capacities[0].amount);
      if (used < 1)
        state.scraps.push_back(static_cast<int16_t>(std::lround(kWholeCard * (1 - used))));
    }
  }
  std::ranges::sort(state.scraps);
  return state;
}

double Mix::worth(const State& state) const {
  if (state.idle <= 0 && state.scraps.empty()) return 0;
  if (worths_.size() > kMostWorths) worths_.clear();
  const auto [known, added] = worths_.try_emplace(state);
  if (!added) return known->second;
  double sum = 0;
  for (const auto& [need, taste, weight, fed_by_cpu, fed_by_memory] : kinds_) {
    if ((taste & state.tastes) == 0 || need.cpu > state.cpu || need.memory > state.memory) continue;
    Amount cards = kWholeCard * state.idle >= need.thousandths ? kWholeCard * state.idle : 0;
    for (const int16_t scrap : state.scraps) cards += scrap >= need.thousandths ? scrap : 0;
    const auto usable = static_cast<double>(cards);
    const double fed = std::min(static_cast<double>(state.cpu) * fed_by_cpu,
                                static_cast<double>(state.memory) * fed_by_memory);
    sum += weight * ((1 - kHostWeight) * usable + kHostWeight * std::min(usable, fed));
  }
  return known->second = sum;
}

double Mix::cost(const Ledger& ledger, const Need& need, NodeId node) const {
  if (node >= present_.size()) present_.resize(ledger.node_limit());
  Present& present = present_[node];
  if (std::exchange(present.changes, ledger.changes(node)) != ledger.changes(node)) {
    present.state = state_of(ledger, node);
    present.worth = worth(present.state);
  }
  State state = present.state;
  state.cpu -= need.cpu;
  state.memory -= need.memory;
  state.idle -= need.thousandths / kWholeCard;
  if (const auto part = static_cast<int16_t>(need.thousandths % kWholeCard); part > 0) {
    auto* scrap = std::ranges::lower_bound(state.scraps, part);
    if (scrap == state.scraps.end()) {
      --state.idle;
      scrap = &state.scraps.emplace_back(kWholeCard);
    }
    *scrap = static_cast<int16_t>(*scrap - part);
    std::ranges::sort(state.scraps);
  }
  return present.worth - worth(state);
}

}  // namespace muster::engine
