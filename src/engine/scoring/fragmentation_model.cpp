// The measure of fragmentation is that of Weng et al., "Beware of Fragmentation", USENIX ATC 2023.
// This model also counts accelerators for which a node lacks CPU or memory, and gives more weight
// to pods that can use few of the cluster's accelerators.

#include "engine/scoring/fragmentation_model.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/fit/node_fit.h"

namespace muster::engine {
namespace {

// Fewer arrivals say too little about the mix, and the tightest fit is then the safer choice.
constexpr int64_t kMinArrivals = 64;
// After each run of this many arrivals, the weight of earlier ones is halved.
constexpr int64_t kMaxArrivals = 16'384;
constexpr size_t kMaxPodClasses = 256;
constexpr size_t kMaxSelectorClasses = 64;
constexpr size_t kMaxCachedStates = 200'000;
// Later pods differ from earlier ones, so a shortage of CPU or memory for one class counts only in
// part, and with some slack.
constexpr double kHostWeight = 0.8;
constexpr double kHostSlack = 1.8;
constexpr double kMaxScarcity = 8;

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

}  // namespace

FragmentationModel::PodSize FragmentationModel::size_of(const PodShape& shape) {
  return {shape.requests[kCpu], shape.requests[kMemory], shape.thousandths()};
}

void FragmentationModel::record(const Group& group) {
  if (!is_used_) return;
  group.for_each_pod_set([&](const Group& pod_set) {
    const ShapeRef& shape = pod_set.members[0].profile->shape;
    if (shape->thousandths() == 0) return;
    const auto [place, added] = seen_index_.try_emplace(shape.get(), seen_.size());
    if (added) seen_.push_back({shape});
    seen_[place->second].pods += static_cast<double>(pod_set.members.size());
    ++arrivals_;
  });
}

void FragmentationModel::recompute(const Ledger& ledger) {
  if (arrivals_ < recomputed_at_ + std::clamp(recomputed_at_, kMinArrivals, kMaxArrivals)) return;
  const bool fades = std::exchange(recomputed_at_, arrivals_) >= kMaxArrivals;
  ++revision_;
  std::ranges::stable_sort(seen_, std::greater(), &Seen::pods);
  seen_.resize(std::min(seen_.size(), 4 * kMaxPodClasses));
  seen_index_.clear();
  classes_.clear();
  selector_classes_.clear();
  node_selector_classes_.clear();
  nodes_.clear();
  usable_by_state_.clear();
  for (Seen& one : seen_) {
    seen_index_.emplace(one.shape.get(), seen_index_.size());
    if (const uint64_t selector_class =
            classes_.size() < kMaxPodClasses ? selector_class_of(one.shape) : 0)
      classes_.push_back(class_of(size_of(*one.shape), selector_class, one.pods));
    if (fades) one.pods /= 2;
  }
  weigh_scarcity(ledger);
  if (only_counts_matter(ledger)) classes_.clear();
}

FragmentationModel::PodClass FragmentationModel::class_of(const PodSize& size,
                                                          uint64_t selector_class, double weight) {
  const auto fed_by = [&](Amount each) {
    return static_cast<double>(size.thousandths) * kHostSlack /
           static_cast<double>(std::max<Amount>(each, 1));
  };
  // A remainder of a card that fits no small share is lost for good, so small shares weigh more.
  weight /= std::sqrt(static_cast<double>(std::min(size.thousandths, kWholeCard)) / kWholeCard);
  return {size, selector_class, weight, fed_by(size.cpu), fed_by(size.memory)};
}

// If only the number of whole accelerators matters, the model is not used: the tightest fit is as
// good, and also empties nodes soonest.
bool FragmentationModel::only_counts_matter(const Ledger& ledger) const {
  std::set<std::tuple<Amount, Amount, Amount>> machines;
  for (NodeId node = 0; node < ledger.node_limit(); ++node) {
    const Resources& has = ledger.node(node).allocatable;
    machines.emplace(has[kCpu], has[kMemory], ledger.node(node).accelerators());
  }
  const auto is_fed_everywhere = [&](const PodClass& pod_class) {
    return pod_class.size.thousandths % kWholeCard == 0 &&
           std::ranges::all_of(machines, [&](const auto& machine) {
             const auto [cpu, memory, cards] = machine;
             const Amount pods = kWholeCard * cards / pod_class.size.thousandths;
             return pods == 0 ||
                    (cpu / pods >= pod_class.size.cpu && memory / pods >= pod_class.size.memory);
           });
  };
  return selector_classes_.size() <= 1 && std::ranges::all_of(classes_, is_fed_everywhere);
}

// Returns the bit of the shape's selector class, or zero if there are too many classes.
uint64_t FragmentationModel::selector_class_of(const ShapeRef& shape) {
  const auto is_alike = [&](const ShapeRef& other) {
    return other->node_rules == shape->node_rules &&
           accelerator_of(*other) == accelerator_of(*shape);
  };
  const size_t index =
      std::ranges::find_if(selector_classes_, is_alike) - selector_classes_.begin();
  if (index == kMaxSelectorClasses) return 0;
  if (index == selector_classes_.size()) selector_classes_.push_back(shape);
  return uint64_t{1} << index;
}

void FragmentationModel::weigh_scarcity(const Ledger& ledger) {
  // Accelerators, by the selector classes that their nodes suit.
  std::map<uint64_t, double> accelerators_by_classes;
  double all = 0;
  for (NodeId node = 0; node < ledger.node_limit(); ++node) {
    const Amount cards = ledger.node(node).accelerators();
    accelerators_by_classes[selector_classes_of(ledger, node)] += static_cast<double>(cards);
    all += static_cast<double>(cards);
  }
  double pods = 0;
  for (const PodClass& pod_class : classes_) pods += pod_class.weight;
  for (PodClass& pod_class : classes_) {
    double supply = 0;
    for (const auto& [selector_classes, cards] : accelerators_by_classes)
      supply += (selector_classes & pod_class.selector_class) == 0 ? 0 : cards;
    pod_class.weight *=
        std::clamp(std::sqrt(all / std::max(supply, 1.0)), 1.0, kMaxScarcity) / pods;
  }
}

uint64_t FragmentationModel::selector_classes_of(const Ledger& ledger, NodeId node) const {
  if (node >= node_selector_classes_.size()) node_selector_classes_.resize(ledger.node_limit());
  auto& [selector_classes, revision] = node_selector_classes_[node];
  if (std::exchange(revision, ledger.revision(node)) == ledger.revision(node))
    return selector_classes;
  selector_classes = 0;
  for (size_t index = 0; index < selector_classes_.size(); ++index)
    selector_classes |= static_cast<uint64_t>(suits(ledger.node(node), *selector_classes_[index]))
                        << index;
  return selector_classes;
}

FragmentationModel::State FragmentationModel::state_of(const Ledger& ledger, NodeId node) const {
  const FreeResources& free_resources = ledger.free_resources();
  State state{selector_classes_of(ledger, node), free_resources.free(kCpu, node),
              free_resources.free(kMemory, node), free_resources.free_accelerators(node)};
  const Devices* devices = ledger.node(node).devices.get();
  const DeviceUse& use = ledger.device_use(node);
  for (size_t index = 0; devices && index < devices->all.size(); ++index) {
    const Device& device = devices->all[index];
    if (use.sharers(index) > 0 && device.shareable && !device.capacities.empty() &&
        device.capacities[0].amount > 0) {
      const double used = static_cast<double>(use.used(index, 0)) /
                          static_cast<double>(device.capacities[0].amount);
      if (used < 1)
        state.partial_gpus.push_back(static_cast<int16_t>(std::lround(kWholeCard * (1 - used))));
    }
  }
  std::ranges::sort(state.partial_gpus);
  return state;
}

double FragmentationModel::usable_accelerators(const State& state) const {
  if (state.idle <= 0 && state.partial_gpus.empty()) return 0;
  if (usable_by_state_.size() > kMaxCachedStates) usable_by_state_.clear();
  const auto [known, added] = usable_by_state_.try_emplace(state);
  if (!added) return known->second;
  double sum = 0;
  for (const auto& [size, selector_class, weight, fed_by_cpu, fed_by_memory] : classes_) {
    if ((selector_class & state.selector_classes) == 0 || size.cpu > state.cpu ||
        size.memory > state.memory)
      continue;
    Amount cards = kWholeCard * state.idle >= size.thousandths ? kWholeCard * state.idle : 0;
    for (const int16_t partial : state.partial_gpus)
      cards += partial >= size.thousandths ? partial : 0;
    const auto usable = static_cast<double>(cards);
    const double fed = std::min(static_cast<double>(state.cpu) * fed_by_cpu,
                                static_cast<double>(state.memory) * fed_by_memory);
    sum += weight * ((1 - kHostWeight) * usable + kHostWeight * std::min(usable, fed));
  }
  return known->second = sum;
}

double FragmentationModel::cost(const Ledger& ledger, const PodSize& size, NodeId node) const {
  if (node >= nodes_.size()) nodes_.resize(ledger.node_limit());
  CachedNode& cached = nodes_[node];
  if (std::exchange(cached.changes, ledger.changes(node)) != ledger.changes(node)) {
    cached.state = state_of(ledger, node);
    cached.usable = usable_accelerators(cached.state);
  }
  State state = cached.state;
  state.cpu -= size.cpu;
  state.memory -= size.memory;
  state.idle -= size.thousandths / kWholeCard;
  if (const auto part = static_cast<int16_t>(size.thousandths % kWholeCard); part > 0) {
    auto* partial = std::ranges::lower_bound(state.partial_gpus, part);
    if (partial == state.partial_gpus.end()) {
      --state.idle;
      partial = &state.partial_gpus.emplace_back(kWholeCard);
    }
    *partial = static_cast<int16_t>(*partial - part);
    std::ranges::sort(state.partial_gpus);
  }
  return cached.usable - usable_accelerators(state);
}

}  // namespace muster::engine
