#include "scheduler/cache/devices/device_inventory.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "dialects/devices/cards.h"

namespace muster::cache {
namespace {

using dialects::DeviceClass;
using dialects::ResourceSlice;

// Unused matches are dropped only after this many more have been made, since the next pod tends to
// use the same selectors.
constexpr size_t kSpareMatches = 32;
constexpr Amount kMaxPluginDevices = 128;

// Throws cel::Error.
bool passes_all(const std::vector<cel::Expression>& selectors,
                const DeviceInventory::Entry& entry) {
  return std::ranges::all_of(
      selectors, [&](const cel::Expression& one) { return one.holds_for(entry.cel_value); });
}

// A selector that throws on a device does not select that device.
bool is_selected_by(const std::vector<cel::Expression>& selectors,
                    const DeviceInventory::Entry& entry) try {
  return passes_all(selectors, entry);
} catch (const cel::Error&) {
  return false;
}

SelectorMatch::Summary summarize_pools(const SelectorMatch& match) {
  SelectorMatch::Summary sum;
  absl::flat_hash_map<std::string_view, size_t> by_node;
  for (const auto& [pool, pool_match] : match.pools) {
    sum.add(pool_match.summary);
    for (const auto& [node, count] : pool_match.by_node)
      sum.max_per_node = std::max(sum.max_per_node, by_node[node] += count);
  }
  return sum;
}

std::string_view counter_set_of(std::string_view counter) {
  return counter.substr(0, counter.find('/'));
}

// The thousandths of a card that a partition is worth. One counter set stands for one card, and the
// partition counts as its mean share of those counters, so that the partitions in use never add up
// to more than the card.
Amount part_of_card(const DeviceInventory::Entry& entry, const Amounts& counters) {
  if (entry.consumes.empty()) return kWholeCard;
  const std::string_view set = counter_set_of(entry.consumes[0].first);
  double parts = 0;
  for (const auto& [counter, amount] : entry.consumes) {
    const auto whole = counters.find(counter);
    if (whole != counters.end() && whole->second > 0 && counter_set_of(counter) == set)
      parts += static_cast<double>(amount) / static_cast<double>(whole->second);
  }
  const auto size = std::ranges::count_if(counters, [&](const auto& counter) {
    return counter.second > 0 && counter_set_of(counter.first) == set;
  });
  const double mean = parts / static_cast<double>(std::max<int64_t>(size, 1));
  return static_cast<Amount>(std::clamp(kWholeCard * mean, 1.0, 1.0 * kWholeCard));
}

// The memory sizes, in MiB, of the devices that can be divided.
CardSizes divisible_sizes(const Devices& devices) {
  CardSizes sizes;
  for (const Device& device : devices.all) {
    if (!device.attributes.find(dialects::kDivisible)) continue;
    const Amount size =
        std::ranges::find(device.capacities, kMemory, &DeviceCapacity::name)->amount >> 20;
    sizes.add({size, size});
  }
  return sizes;
}

}  // namespace

void SelectorMatch::Summary::add(const Summary& other) {
  if (error.empty()) error = other.error;
  has_remote |= other.has_remote;
  thousandths = std::max(thousandths, other.thousandths);
  if (!other.capacities.empty() &&
      (capacities.empty() || other.capacities[0].amount < capacities[0].amount))
    capacities = other.capacities;
  if (resource.empty()) resource = other.resource;
}

void DeviceInventory::set(const ResourceSlice& slice, bool exists) {
  const std::string& name = slice.metadata.name;
  std::set<std::string> changed;
  if (const auto former = pools_by_slice_.extract(name)) changed.insert(former.mapped());
  if (exists) changed.insert(pools_by_slice_[name] = slice.pool);
  for (const std::string& pool_name : changed) {
    Pool& pool = pools_[pool_name];
    for (const PoolDevice& device : std::exchange(pool.devices, {})) {
      const Entry* entry = device.entry;
      changes_.nodes.insert(entry->node);
      pools_by_node_[entry->node].erase(pool_name);
      if (pools_by_node_[entry->node].empty()) pools_by_node_.erase(entry->node);
    }
    pool.slices.erase(name);
    if (exists && slice.pool == pool_name) pool.slices.emplace(name, slice);
    rebuild_pool(pool_name, pool);
    for (const auto& [key, match] : matches_) match_pool(*match, pool_name, pool);
    if (pool.slices.empty()) pools_.erase(pool_name);
  }
  pools_changed_ = true;
}

void DeviceInventory::rebuild_pool(const std::string& name, Pool& pool) {
  int64_t generation = INT64_MIN;
  for (const auto& [key, slice] : pool.slices) generation = std::max(generation, slice.generation);
  int64_t present = 0;
  int64_t wanted = 0;
  std::string error;
  pool.counters.clear();
  for (const auto& [key, slice] : pool.slices) {
    if (slice.generation != generation) continue;
    ++present;
    wanted = std::max(wanted, slice.slices);
    if (!slice.error.empty()) error = "cannot be read: " + slice.error;
    pool.counters.insert(slice.counters.begin(), slice.counters.end());
    for (const Entry& entry : slice.entries) {
      pool.devices.push_back({&entry});
      pools_by_node_[entry.node].insert(name);
      changes_.nodes.insert(entry.node);
    }
  }
  if (present < wanted)
    error = fmt::format("is incomplete, with {} of its {} slices", present, wanted);
  std::set<std::string> names;
  for (const PoolDevice& device : error.empty() ? pool.devices : std::vector<PoolDevice>()) {
    if (!names.insert(device.entry->device.name).second) error = "lists a device twice";
    for (const auto& [counter, amount] : device.entry->consumes) {
      if (!pool.counters.contains(counter)) error = "lacks the counter " + counter;
    }
  }
  pool.is_usable = error.empty();
  error = pool.is_usable ? leave_out_unsupported(pool) : fmt::format("the pool {} {}", name, error);
  find_accelerators(pool);
  const std::string before = this->first_error();
  errors_.erase(name);
  if (!error.empty()) errors_[name] = error;
  changes_.users |= this->first_error() != before;
}

std::string DeviceInventory::leave_out_unsupported(Pool& pool) {
  std::map<std::string, std::set<std::string>> nodes;  // by counter
  for (const PoolDevice& device : pool.devices) {
    for (const auto& [counter, amount] : device.entry->consumes)
      nodes[counter].insert(device.entry->node);
  }
  std::string first;
  for (PoolDevice& device : pool.devices) {
    std::string error = device.entry->error;
    for (const auto& [counter, amount] : device.entry->consumes) {
      if (nodes.at(counter).size() > 1) error = "Muster does not support counters that nodes share";
    }
    device.is_usable = error.empty();
    if (first.empty() && !device.is_usable)
      first = fmt::format("the device {} is not used: {}", device.entry->device.name, error);
  }
  return first;
}

void DeviceInventory::find_accelerators(Pool& pool) const {
  for (PoolDevice& device : pool.devices) {
    device.accelerator = accelerator_name(*device.entry);
    device.thousandths =
        device.accelerator.empty() ? 0 : part_of_card(*device.entry, pool.counters);
  }
}

// DRA does not say what a device is for, so the names of its classes and of its driver decide
// whether it is an accelerator.
std::string DeviceInventory::accelerator_name(const Entry& entry) const {
  const std::string driver = entry.device.name.substr(0, entry.device.name.find('/'));
  bool is_one = dialects::names_accelerator(driver);
  for (const auto& [name, known] : classes_) {
    const bool has_resource = is_accelerator(known.extended_resource);
    if (!has_resource && (is_one || !dialects::names_accelerator(name))) continue;
    if (!known.error.empty() || !is_selected_by(known.selectors, entry)) continue;
    if (has_resource) return known.extended_resource;
    is_one = true;
  }
  return is_one ? driver + "/gpu" : "";
}

bool DeviceInventory::is_tainted_by(const dialects::DeviceTaintRule& rule,
                                    const Entry& entry) const {
  const auto of_class = classes_.find(rule.device_class);
  return rule.taint && rule.selects_by_name(entry.device.name) &&
         is_selected_by(rule.selectors, entry) &&
         (rule.device_class.empty() ||
          (of_class != classes_.end() && is_selected_by(of_class->second.selectors, entry)));
}

bool DeviceInventory::is_matched_by(const Entry& entry, const SelectorMatch& match) const {
  const auto is_tolerated = [&](const Taint& taint) {
    return std::ranges::any_of(match.tolerations,
                               [&](const Toleration& one) { return one.tolerates(taint); });
  };
  const auto is_untolerated = [&](const auto& named) {
    return is_tainted_by(named.second, entry) && !is_tolerated(*named.second.taint);
  };
  return passes_all(match.selectors, entry) && std::ranges::all_of(entry.taints, is_tolerated) &&
         std::ranges::none_of(taint_rules_, is_untolerated);
}

void DeviceInventory::set(const dialects::DeviceTaintRule& rule, bool exists) {
  const auto former = taint_rules_.extract(rule.metadata.name);
  if (exists) taint_rules_.emplace(rule.metadata.name, rule);
  if (former) rematch(former.mapped());
  if (exists) rematch(rule);
}

void DeviceInventory::rematch(const dialects::DeviceTaintRule& rule) {
  const auto is_named = [&](const PoolDevice& device) {
    return rule.selects_by_name(device.entry->device.name);
  };
  for (const auto& [name, pool] : pools_) {
    if (std::ranges::any_of(pool.devices, is_named)) rematch(name, pool);
  }
}

void DeviceInventory::rematch(const std::string& name, const Pool& pool) {
  for (const auto& [key, match] : matches_) match_pool(*match, name, pool);
  for (const PoolDevice& device : pool.devices) changes_.nodes.insert(device.entry->node);
  pools_changed_ = true;
}

void DeviceInventory::match_pool(SelectorMatch& match, const std::string& name,
                                 const Pool& pool) const {
  match.pools.erase(name);
  if (!pool.is_usable) return;
  SelectorMatch::PoolMatch pool_match;
  for (const PoolDevice& device : pool.devices) {
    const Entry* entry = device.entry;
    bool passes = false;
    try {
      passes = device.is_usable && is_matched_by(*entry, match);
    } catch (const cel::Error& error) {
      if (pool_match.summary.error.empty())
        pool_match.summary.error =
            fmt::format("fails on the device {}: {}", entry->device.name, error.what());
    }
    pool_match.passes.push_back(passes);
    if (!passes) continue;
    if (entry->node != kNetwork) ++pool_match.by_node[entry->node];
    pool_match.summary.add(
        {.has_remote = entry->node == kNetwork,
         .thousandths = device.thousandths,
         .capacities =
             entry->device.shareable ? entry->device.capacities : std::vector<DeviceCapacity>(),
         .resource = served_.contains(device.accelerator) ? device.accelerator : ""});
  }
  if (pool_match.summary != SelectorMatch::Summary{} || !pool_match.by_node.empty())
    match.pools.emplace(name, std::move(pool_match));
}

// If two classes serve one extended resource, Kubernetes uses the newer.
void DeviceInventory::set(const DeviceClass& device_class, bool exists) {
  classes_.erase(device_class.metadata.name);
  if (exists) classes_.emplace(device_class.metadata.name, device_class);
  std::map<std::string, std::string> served;
  for (const auto& [name, known] : classes_) {
    served[std::string(dialects::kClassResourcePrefix) + name] = name;
    if (known.extended_resource.empty()) continue;
    std::string& chosen = served[known.extended_resource];
    if (chosen.empty() || classes_.at(chosen).metadata.created < known.metadata.created)
      chosen = name;
  }
  changes_.all_pods |= served != served_;
  changes_.users = true;
  served_ = std::move(served);
  // The classes decide which devices are accelerators, and which devices a taint rule selects.
  for (auto& [name, pool] : pools_) {
    find_accelerators(pool);
    rematch(name, pool);
  }
}

void DeviceInventory::set(const dialects::MigConfig& config, bool exists) {
  const Amount factor = memory_factor();
  changes_.all_nodes |= cards_.set(config, exists);
  changes_.users |= memory_factor() != factor;
}

const DeviceClass* DeviceInventory::class_serving(const std::string& resource) const {
  const auto name = served_.find(resource);
  return name == served_.end() ? nullptr : &classes_.at(name->second);
}

SelectorMatchRef DeviceInventory::match_for(const dialects::ClaimSpec::Choice& choice) {
  const std::vector<cel::Expression>& of_class = classes_.at(choice.device_class).selectors;
  std::string key = choice.resource + '\n' + choice.tolerations_json;
  for (const auto* selectors : {&of_class, &choice.selectors}) {
    for (const cel::Expression& one : *selectors)
      key += fmt::format("\n{} {}", one.text().size(), one.text());
  }
  if (const auto known = matches_.find(key); known != matches_.end()) return known->second;
  if (++last_match_ % kSpareMatches == 0)
    std::erase_if(matches_, [](const auto& entry) { return entry.second.use_count() == 1; });
  SelectorMatch match{fmt::format("selector {}", last_match_), choice.resource, of_class,
                      choice.tolerations};
  std::ranges::copy(choice.selectors, std::back_inserter(match.selectors));
  for (const auto& [name, pool] : pools_) match_pool(match, name, pool);
  for (const auto& [name, pool_match] : match.pools) {
    for (const PoolDevice& device : pools_.at(name).devices) {
      if (device.entry->node != kNetwork) changes_.nodes.insert(device.entry->node);
    }
  }
  changes_.selectors = true;
  changes_.all_nodes |= !match.resource.empty();
  match.summary = summarize_pools(match);
  return matches_[key] = std::make_shared<SelectorMatch>(std::move(match));
}

DeviceInventory::Changes DeviceInventory::take_changes() {
  if (std::exchange(pools_changed_, false)) {
    for (const auto& [key, match] : matches_) {
      const SelectorMatch::Summary summary = summarize_pools(*match);
      changes_.users |= std::exchange(match->summary, summary) != summary;
    }
  }
  changes_.users |= changes_.nodes.erase(kNetwork) > 0;
  return std::exchange(changes_, {});
}

void DeviceInventory::set_plugin_cards(const Node& node) {
  cards_.set(node);
  if (node.allocatable == Resources{}) record_card_sizes(node.name, {});
}

void DeviceInventory::set_intel_plugin(const std::string& node, dialects::IntelPlugin plugin) {
  if (cards_.set_intel_plugin(node, plugin)) changes_.nodes.insert(node);
}

void DeviceInventory::share_whole_gpus() { changes_.all_nodes |= cards_.share_whole_gpus(); }

void DeviceInventory::record_card_sizes(const std::string& node, const CardSizes& sizes) {
  const Amount before = smallest_card();
  if (const auto former = sizes_by_node_.extract(node))
    smallest_cards_.erase(smallest_cards_.find(former.mapped().smallest));
  if (sizes.smallest > 0) smallest_cards_.insert((sizes_by_node_[node] = sizes).smallest);
  changes_.users |= smallest_card() != before;
}

void DeviceInventory::decorate_node(Node& node) {
  decorate_node(node, cards_.registered(node.name));
}

void DeviceInventory::decorate_node(Node& node, CopyOnWrite<Devices> registered) {
  const CopyOnWrite<Devices> cards = cards_.whole_cards(node, std::move(registered));
  node.devices = cards_.as_offered(node, cards);
  CardSizes sizes = dialects::card_sizes_of(*cards, *node.devices);
  if (!pools_.empty() || !matches_.empty()) {
    Devices devices = *node.devices;
    for (const std::string& pool : pools_on(node.name)) add_pool(pool, node, devices);
    add_plugin_devices(node, devices);
    sizes.add(divisible_sizes(devices));
    if (devices.all.size() > node.devices->all.size())
      node.devices = CopyOnWrite(std::move(devices));
  }
  record_card_sizes(node.name, sizes);
}

DeviceSources DeviceInventory::sources_of(const std::string& node) const {
  DeviceSources sources{cards_.registered(node)};
  const auto is_elsewhere = [&](const Entry& entry) { return entry.node != node; };
  for (const std::string& pool : pools_on(node)) {
    for (const auto& [name, slice] : pools_.at(pool).slices) {
      ResourceSlice& own = sources.slices.emplace_back(slice);
      std::erase_if(own.entries, is_elsewhere);
    }
  }
  return sources;
}

// Builds an inventory of the template node alone, which evaluates the same selectors on its
// devices.
void DeviceInventory::decorate_template_node(Node& node, const DeviceSources& sources) const {
  DeviceInventory future;
  future.classes_ = classes_;
  future.served_ = served_;
  future.cards_ = cards_.without_nodes();
  if (sources.is_guess) future.share_whole_gpus();
  for (const auto& [key, match] : matches_) {
    future.matches_[key] = std::make_shared<SelectorMatch>(
        SelectorMatch{match->attribute, match->resource, match->selectors, match->tolerations});
  }
  node.name = "future";
  for (const ResourceSlice& slice : sources.slices)
    future.set(dialects::copy_to_node(slice, node.name), true);
  future.decorate_node(node, sources.cards);
  node.name.clear();
}

Devices DeviceInventory::devices_on(const std::string& node) const {
  Devices devices;
  for (const std::string& pool : pools_on(node)) add_pool(pool, {.name = node}, devices);
  return devices;
}

void DeviceInventory::count_accelerator(const PoolDevice& pool_device, const Node& node,
                                        std::set<std::string_view>& partitioned, Devices& devices) {
  const Entry& entry = *pool_device.entry;
  Device& device = devices.all.back();
  // NVIDIA's device plugin and its DRA driver may both offer the same cards.
  device.is_whole_gpu = device.name.starts_with("gpu.nvidia.com/") && node.allocatable[kGpu] > 0 &&
                        entry.consumes.empty();
  if (pool_device.thousandths == 0 || device.is_whole_gpu) return;
  device.thousandths = pool_device.thousandths;
  if (entry.consumes.empty() || partitioned.insert(counter_set_of(entry.consumes[0].first)).second)
    devices.unlisted.add({{pool_device.accelerator, 1}});
}

// The devices of an unusable pool match no selector, but their existing allocations still count.
void DeviceInventory::add_pool(const std::string& name, const Node& node, Devices& devices) const {
  const Pool& pool = pools_.at(name);
  std::map<std::string, size_t> counters;
  for (const auto& [counter, amount] : pool.counters) {
    counters[counter] = devices.counters.size();
    devices.counters.push_back(amount);
  }
  std::vector<std::pair<const SelectorMatch*, const SelectorMatch::PoolMatch*>> pool_matches;
  for (const auto& [key, match] : matches_) {
    const auto pool_match = match->pools.find(name);
    if (pool_match != match->pools.end() && node.allocatable[match->resource] == 0)
      pool_matches.emplace_back(match.get(), &pool_match->second);
  }
  std::set<std::string_view> partitioned;
  for (size_t index = 0; index < pool.devices.size(); ++index) {
    const PoolDevice& pool_device = pool.devices[index];
    const Entry& entry = *pool_device.entry;
    if (entry.node != node.name) continue;
    Device& device = devices.all.emplace_back(entry.device);
    count_accelerator(pool_device, node, partitioned, devices);
    for (const auto& [counter, amount] : entry.consumes) {
      if (counters.contains(counter)) device.consumes.emplace_back(counters[counter], amount);
    }
    for (const auto& [match, pool_match] : pool_matches) {
      if (pool_match->passes[index]) device.attributes.set(match->attribute, "");
    }
  }
}

// A device plugin may serve a resource here that DRA serves on other nodes. Its units are listed as
// devices, so that one request fits both kinds of node.
void DeviceInventory::add_plugin_devices(const Node& node, Devices& devices) const {
  std::map<std::string, Labels> attributes;  // by resource
  for (const auto& [key, match] : matches_) {
    if (node.allocatable[match->resource] > 0)
      attributes[match->resource].set(match->attribute, "");
  }
  for (const auto& [resource, labels] : attributes) {
    if (is_accelerator(resource) && node.allocatable[devices.resource] == 0)
      devices.resource = resource;
    for (Amount index = 0; index < std::min(node.allocatable[resource], kMaxPluginDevices); ++index)
      devices.all.push_back({.name = fmt::format("{} {}", resource, index),
                             .attributes = labels,
                             .is_whole_gpu = resource == devices.resource});
  }
}

const std::set<std::string>& DeviceInventory::pools_on(const std::string& node) const {
  static const std::set<std::string> none;
  const auto pools = pools_by_node_.find(node);
  return pools == pools_by_node_.end() ? none : pools->second;
}

const DeviceInventory::Entry* DeviceInventory::entry(const std::string& device) const {
  const auto pool = pools_.find(dialects::pool_of(device));
  if (pool == pools_.end()) return nullptr;
  const std::vector<PoolDevice>& devices = pool->second.devices;
  const auto found = std::ranges::find_if(
      devices, [&](const PoolDevice& one) { return one.entry->device.name == device; });
  return found == devices.end() ? nullptr : found->entry;
}

}  // namespace muster::cache
