#include "engine/topology/topology_tree.h"

#include <algorithm>

namespace muster::engine {
namespace {

constexpr uint32_t kMaxChildren = 64;
constexpr uint32_t kBundleSize = 32;

// Splits each domain's children into bundles. Returns how many bundles each domain has, and leaves
// in `children` how many children each bundle has.
std::vector<uint32_t> bundle(std::vector<uint32_t>& children) {
  std::vector<uint32_t> bundles;
  std::vector<uint32_t> sizes;
  for (const uint32_t count : children) {
    bundles.push_back((count + kBundleSize - 1) / kBundleSize);
    for (uint32_t done = 0; done < count; done += kBundleSize) {
      sizes.push_back(std::min(kBundleSize, count - done));
    }
  }
  children = std::move(sizes);
  return bundles;
}

}  // namespace

TopologyTree::TopologyTree(Topology topology)
    : topology_(std::move(topology)),
      labels_above_nodes_(topology_.levels.size() -
                          std::ranges::count(topology_.levels, kHostnameLabel)) {
  lay_out();
}

void TopologyTree::update(const Ledger& ledger, const NodeSet& touched) {
  if (revision_ != ledger.revision()) {
    bool moved = false;
    entries_.resize(ledger.node_limit());
    for (NodeId node = 0; node < ledger.node_limit(); ++node) {
      if (ledger.revision(node) > revision_) moved |= reorder(ledger, node);
    }
    revision_ = ledger.revision();
    if (moved) lay_out();
  }
  const uint64_t now = stamps_[kRoot] + 1;
  for (const NodeId node : touched) {
    for (DomainId at = leaf_of(node); at != kNone && stamps_[at] != now; at = parents_[at]) {
      stamps_[at] = now;
    }
  }
}

TopologyTree::Path TopologyTree::path_of(const Node& node) const {
  Path path;
  auto& [unlabelled, values] = path;
  for (size_t level = 0; level < labels_above_nodes_; ++level) {
    const std::string* value = node.labels.find(topology_.levels[level]);
    unlabelled = unlabelled || !value;
    values.push_back(value ? *value : "");
  }
  values.push_back(node.name);
  return path;
}

// Returns whether the node's place changed.
bool TopologyTree::reorder(const Ledger& ledger, NodeId node) {
  std::optional<Order::iterator>& entry = entries_[node];
  std::optional<Path> path;
  if (ledger.exists(node)) path = path_of(ledger.node(node));
  if (entry ? path == (*entry)->first : !path) return false;
  if (entry) compare_with_previous(order_.erase(*entry));
  entry.reset();
  if (path) {
    // A node that was deleted and made again may have changed its id.
    const auto [place, added] = order_.try_emplace(std::move(*path), Place{node});
    if (!added) entries_[std::exchange(place->second.node, node)].reset();
    entry = place;
    compare_with_previous(place);
    compare_with_previous(std::next(place));
  }
  return true;
}

void TopologyTree::compare_with_previous(Order::iterator entry) {
  if (entry == order_.end()) return;
  entry->second.shared = 0;
  if (entry == order_.begin()) return;
  const auto& [unlabelled, values] = entry->first;
  if (const Path& previous = std::prev(entry)->first; previous.first == unlabelled)
    entry->second.shared = std::ranges::mismatch(values, previous.second).in1 - values.begin();
}

// For the root and each level but the last: how many children each of its domains has.
std::vector<std::vector<uint32_t>> TopologyTree::count_children() const {
  std::vector<std::vector<uint32_t>> counts(labels_above_nodes_ + 1);
  counts[0] = {0};
  for (const auto& [node, shared] : order_ | std::views::values) {
    ++counts[shared].back();
    for (size_t opened = shared + 1; opened < counts.size(); ++opened) counts[opened].push_back(1);
  }
  return counts;
}

void TopologyTree::lay_out() {
  std::vector<std::vector<uint32_t>> tiers;
  level_tiers_.clear();
  tier_levels_.clear();
  for (std::vector<uint32_t>& children : count_children()) {
    const auto at = static_cast<std::ptrdiff_t>(tiers.size());
    while (std::ranges::any_of(children, [](uint32_t count) { return count > kMaxChildren; })) {
      std::vector<uint32_t> bundles = bundle(children);
      tiers.insert(tiers.begin() + at, std::exchange(children, std::move(bundles)));
    }
    tiers.insert(tiers.begin() + at, std::move(children));
    tier_levels_.resize(tiers.size(), level_count() - 1);
    level_tiers_.push_back(static_cast<int>(tiers.size()));
  }
  tier_levels_.push_back(node_level());

  parents_ = {kNone};
  first_children_.clear();
  tier_starts_.clear();
  for (const std::vector<uint32_t>& tier : tiers) {
    tier_starts_.push_back(static_cast<DomainId>(first_children_.size()));
    for (const uint32_t children : tier) {
      first_children_.push_back(static_cast<DomainId>(parents_.size()));
      parents_.insert(parents_.end(), children, static_cast<DomainId>(first_children_.size() - 1));
    }
  }
  first_leaf_ = static_cast<DomainId>(first_children_.size());
  first_children_.push_back(static_cast<DomainId>(parents_.size()));
  tier_starts_.push_back(first_leaf_);

  nodes_.clear();
  leaves_.assign(entries_.size(), kNone);
  first_unlabelled_ = first_leaf_;
  for (const auto& [path, place] : order_) {
    leaves_[place.node] = first_leaf_ + static_cast<DomainId>(nodes_.size());
    nodes_.push_back(place.node);
    first_unlabelled_ += path.first ? 0 : 1;
  }
  stamps_.assign(size(), 1);
  ++layout_;
}

std::optional<int> TopologyTree::find_level(const std::string& label) const {
  const auto level = std::ranges::find(topology_.levels, label);
  if (level == topology_.levels.end()) return std::nullopt;
  return static_cast<int>(level - topology_.levels.begin());
}

DomainRange TopologyTree::below(DomainId domain, int level) const {
  DomainId first = domain;
  DomainId last = domain + 1;
  for (int tier = tier_of(domain); tier < tier_at(level); ++tier) {
    first = first_children_[first];
    last = first_children_[last];
  }
  return {first, last};
}

DomainId TopologyTree::above(DomainId domain, int level) const {
  for (int tier = tier_of(domain); tier > tier_at(level); --tier) domain = parents_[domain];
  return domain;
}

bool TopologyTree::contains(DomainId outer, DomainId inner) const {
  while (inner > outer) inner = parents_[inner];
  return inner == outer;
}

std::string TopologyTree::path(const Ledger& ledger, DomainId domain) const {
  if (domain == kRoot) return {};
  const Node& first = ledger.node(node_at(below(domain, node_level()).front()));
  if (is_node(domain)) return first.name;
  std::vector<std::string> values = path_of(first).second;
  std::ranges::replace(values, std::string(), std::string("?"));
  std::string path = values[0];
  for (int level = 1; level <= level_of(domain); ++level) path += '/' + values[level];
  return path;
}

}  // namespace muster::engine
