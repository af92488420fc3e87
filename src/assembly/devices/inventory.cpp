#include "assembly/devices/inventory.h"

#include <algorithm>

#include <fmt/format.h>

#include "dialects/devices/cards.h"
#include "dialects/telemetry/policy.h"

namespace muster::assembly {
namespace {

using dialects::DeviceClass;
using dialects::ResourceSlice;

// Those that nobody uses are kept up to this number, since the next pod tends to ask the same.
constexpr size_t kSpareTraits = 32;
constexpr Amount kMostStandIns = 128;

// Throws cel::Error.
bool passes_all(const std::vector<cel::Expression>& selectors, const Inventory::Entry& entry) {
  return std::ranges::all_of(selectors,
                             [&](const cel::Expression& one) { return one.holds_for(entry.view); });
}

Trait::Verdict sum_findings(const Trait& trait) {
  Trait::Verdict sum;
  for (const auto& [pool, finding] : trait.findings) {
    if (sum.error.empty()) sum.error = finding.verdict.error;
    sum.most_local = std::max(sum.most_local, finding.verdict.most_local);
    sum.has_remote |= finding.verdict.has_remote;
  }
  return sum;
}

std::string fault_in(const std::vector<const Inventory::Entry*>& entries, const Amounts& counters) {
  std::set<std::string> names;
  std::map<std::string, std::string> nodes;  // by counter
  for (const Inventory::Entry* entry : entries) {
    if (!names.insert(entry->device.name).second) return "lists a device twice";
    for (const auto& [counter, amount] : entry->consumes) {
      if (!counters.contains(counter)) return "lacks the counter " + counter;
      if (nodes.try_emplace(counter, entry->node).first->second != entry->node)
        return "shares counters between nodes, which Muster does not support";
    }
  }
  return {};
}

}  // namespace

void Inventory::set(const ResourceSlice& slice, bool exists) {
  const std::string& name = slice.metadata.name;
  std::set<std::string> changed;
  if (const auto former = pools_by_slice_.extract(name)) changed.insert(former.mapped());
  if (exists) changed.insert(pools_by_slice_[name] = slice.pool);
  for (const std::string& pool_name : changed) {
    Pool& pool = pools_[pool_name];
    for (const Entry* entry : std::exchange(pool.entries, {})) {
      news_.nodes.insert(entry->node);
      pools_by_node_[entry->node].erase(pool_name);
      if (pools_by_node_[entry->node].empty()) pools_by_node_.erase(entry->node);
    }
    pool.slices.erase(name);
    if (exists && slice.pool == pool_name) pool.slices.emplace(name, slice);
    gather(pool_name, pool);
    for (const auto& [key, trait] : traits_) examine(*trait, pool_name, pool);
    if (pool.slices.empty()) pools_.erase(pool_name);
  }
  pools_changed_ = true;
}

void Inventory::gather(const std::string& name, Pool& pool) {
  int64_t generation = INT64_MIN;
  for (const auto& [key, slice] : pool.slices) generation = std::max(generation, slice.generation);
  int64_t present = 0;
  int64_t wanted = 0;
  std::string fault;
  pool.counters.clear();
  for (const auto& [key, slice] : pool.slices) {
    if (slice.generation != generation) continue;
    ++present;
    wanted = std::max(wanted, slice.slices);
    if (!slice.problem.empty()) fault = "cannot be read: " + slice.problem;
    pool.counters.insert(slice.counters.begin(), slice.counters.end());
    for (const Entry& entry : slice.entries) {
      pool.entries.push_back(&entry);
      pools_by_node_[entry.node].insert(name);
      news_.nodes.insert(entry.node);
    }
  }
  if (present < wanted)
    fault = fmt::format("is incomplete, with {} of its {} slices", present, wanted);
  if (fault.empty()) fault = fault_in(pool.entries, pool.counters);
  const std::string before = this->fault();
  faults_.erase(name);
  if (!fault.empty()) faults_[name] = fmt::format("the pool {} {}", name, fault);
  news_.users |= this->fault() != before;
}

// A selector that fails on a device does not select it.
bool Inventory::is_tainted_by(const dialects::DeviceTaintRule& rule, const Entry& entry) const try {
  const auto of_class = classes_.find(rule.device_class);
  return rule.taint && rule.names(entry.device.name) && passes_all(rule.selectors, entry) &&
         (rule.device_class.empty() ||
          (of_class != classes_.end() && passes_all(of_class->second.selectors, entry)));
} catch (const cel::Error&) {
  return false;
}

bool Inventory::has_trait(const Entry& entry, const Trait& trait) const {
  const auto is_tolerated = [&](const Taint& taint) {
    return std::ranges::any_of(trait.tolerations,
                               [&](const Toleration& one) { return one.tolerates(taint); });
  };
  const auto bars = [&](const auto& named) {
    return is_tainted_by(named.second, entry) && !is_tolerated(*named.second.taint);
  };
  return passes_all(trait.selectors, entry) && std::ranges::all_of(entry.taints, is_tolerated) &&
         std::ranges::none_of(taint_rules_, bars);
}

void Inventory::set(const dialects::DeviceTaintRule& rule, bool exists) {
  const auto former = taint_rules_.extract(rule.metadata.name);
  if (exists) taint_rules_.emplace(rule.metadata.name, rule);
  if (former) examine_again(former.mapped());
  if (exists) examine_again(rule);
}

void Inventory::examine_again(const dialects::DeviceTaintRule& rule) {
  const auto is_named = [&](const Entry* entry) { return rule.names(entry->device.name); };
  for (const auto& [name, pool] : pools_) {
    if (std::ranges::none_of(pool.entries, is_named)) continue;
    for (const auto& [key, trait] : traits_) examine(*trait, name, pool);
    for (const Entry* entry : pool.entries) news_.nodes.insert(entry->node);
    pools_changed_ = true;
  }
}

void Inventory::examine(Trait& trait, const std::string& name, const Pool& pool) const {
  trait.findings.erase(name);
  if (faults_.contains(name)) return;
  Trait::Finding finding;
  for (const Entry* entry : pool.entries) {
    bool passes = false;
    try {
      passes = has_trait(*entry, trait);
    } catch (const cel::Error& error) {
      if (finding.verdict.error.empty())
        finding.verdict.error =
            fmt::format("fails on the device {}: {}", entry->device.name, error.what());
    }
    finding.passes.push_back(passes);
    finding.verdict.most_local += passes && entry->node != kNetwork ? 1 : 0;
    finding.verdict.has_remote |= passes && entry->node == kNetwork;
  }
  if (finding.verdict != Trait::Verdict{}) trait.findings.emplace(name, std::move(finding));
}

// Of two classes for one resource, Kubernetes takes the newer.
void Inventory::set(const DeviceClass& device_class, bool exists) {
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
  news_.all_pods |= served != served_;
  news_.users = true;
  served_ = std::move(served);
  for (const auto& [name, rule] : taint_rules_) {
    if (rule.device_class == device_class.metadata.name) examine_again(rule);
  }
}

// Anybody can make a ConfigMap of that name, so only the plugin's namespaces count.
void Inventory::set(const dialects::MigConfig& config, bool exists) {
  const std::string& space = config.metadata.space;
  if (space != "kube-system" && space != "volcano-system") return;
  if (!exists) mig_configs_.erase(space);
  if (exists && config.problem.empty()) mig_configs_.insert_or_assign(space, config);
  for (const auto& [node, cards] : plugin_cards_) news_.nodes.insert(node);
}

const DeviceClass* Inventory::class_serving(const std::string& resource) const {
  const auto name = served_.find(resource);
  return name == served_.end() ? nullptr : &classes_.at(name->second);
}

TraitRef Inventory::trait_for(const dialects::ClaimSpec::Choice& choice) {
  const std::vector<cel::Expression>& of_class = classes_.at(choice.device_class).selectors;
  std::string key = choice.resource + '\n' + choice.tolerations_source;
  for (const auto* selectors : {&of_class, &choice.selectors}) {
    for (const cel::Expression& one : *selectors)
      key += fmt::format("\n{} {}", one.text().size(), one.text());
  }
  if (const auto known = traits_.find(key); known != traits_.end()) return known->second;
  if (++last_trait_ % kSpareTraits == 0)
    std::erase_if(traits_, [](const auto& entry) { return entry.second.use_count() == 1; });
  Trait trait{fmt::format("selector {}", last_trait_), choice.resource, of_class,
              choice.tolerations};
  std::ranges::copy(choice.selectors, std::back_inserter(trait.selectors));
  for (const auto& [name, pool] : pools_) examine(trait, name, pool);
  for (const auto& [name, finding] : trait.findings) {
    for (const Entry* entry : pools_.at(name).entries) {
      if (entry->node != kNetwork) news_.nodes.insert(entry->node);
    }
  }
  news_.all_nodes |= !trait.resource.empty();
  trait.verdict = sum_findings(trait);
  return traits_[key] = std::make_shared<Trait>(std::move(trait));
}

Inventory::News Inventory::take_news() {
  if (std::exchange(pools_changed_, false)) {
    for (const auto& [key, trait] : traits_) {
      const Trait::Verdict verdict = sum_findings(*trait);
      news_.users |= std::exchange(trait->verdict, verdict) != verdict;
    }
  }
  news_.users |= news_.nodes.erase(kNetwork) > 0;
  return std::exchange(news_, {});
}

void Inventory::note_cards(const Node& node) {
  plugin_cards_.erase(node.name);
  if (node.devices) plugin_cards_.emplace(node.name, node.devices);
  if (node.allocatable == Resources{}) note_size(node.name, nullptr);
}

void Inventory::share_whole_gpus() { news_.all_nodes |= !std::exchange(shares_whole_gpus_, true); }

// Equal nodes tend to come in a row, and then share one list.
Boxed<Devices> Inventory::cards_of(const Node& node) {
  if (const auto own = plugin_cards_.find(node.name); own != plugin_cards_.end())
    return own->second;
  if (!shares_whole_gpus_ || node.allocatable[kGpu] == 0) return {};
  if (Devices cards = dialects::cards_of_whole_gpus(node);
      !last_whole_gpus_ || *last_whole_gpus_ != cards)
    last_whole_gpus_ = Boxed(std::move(cards));
  return last_whole_gpus_;
}

void Inventory::note_size(const std::string& node, const Devices* cards) {
  const Amount before = smallest_card();
  if (const auto former = sizes_by_node_.extract(node);
      former && --card_sizes_[former.mapped()] == 0)
    card_sizes_.erase(former.mapped());
  if (const Amount size = cards ? dialects::smallest_memory(*cards) : 0; size > 0)
    ++card_sizes_[sizes_by_node_[node] = size];
  news_.users |= smallest_card() != before;
}

void Inventory::furnish(Node& node) {
  node.devices = cards_of(node);
  note_size(node.name, node.devices.get());
  const auto is_order = [](const Labels::Entry& label) {
    return label.first.starts_with(dialects::kLabelingPrefix);
  };
  if (node.devices && std::ranges::any_of(node.labels, is_order))
    node.devices = Boxed(dialects::heed_card_labels(node.labels, *node.devices));
  if (node.devices && dialects::has_mig_cards(*node.devices)) {
    node.devices =
        Boxed(partition(*node.devices, mig_configs_.empty() ? dialects::MigConfig{}
                                                            : mig_configs_.begin()->second));
  }
  if (pools_.empty() && traits_.empty()) return;
  Devices devices = node.devices ? *node.devices : Devices{};
  const size_t cards = devices.all.size();
  for (const std::string& pool : pools_on(node.name)) add_pool(pool, node, devices);
  add_stand_ins(node, devices);
  if (devices.all.size() > cards) node.devices = Boxed(std::move(devices));
}

Devices Inventory::devices_on(const std::string& node) const {
  Devices devices;
  for (const std::string& pool : pools_on(node)) add_pool(pool, {.name = node}, devices);
  return devices;
}

// The devices of a pool that is not used have no traits, but what is taken of them still counts.
void Inventory::add_pool(const std::string& name, const Node& node, Devices& devices) const {
  const Pool& pool = pools_.at(name);
  std::map<std::string, size_t> counters;
  for (const auto& [counter, amount] : pool.counters) {
    counters[counter] = devices.counters.size();
    devices.counters.push_back(amount);
  }
  std::vector<std::pair<const Trait*, const Trait::Finding*>> findings;
  for (const auto& [key, trait] : traits_) {
    const auto finding = trait->findings.find(name);
    if (finding != trait->findings.end() && node.allocatable[trait->resource] == 0)
      findings.emplace_back(trait.get(), &finding->second);
  }
  for (size_t index = 0; index < pool.entries.size(); ++index) {
    const Entry& entry = *pool.entries[index];
    if (entry.node != node.name) continue;
    Device& device = devices.all.emplace_back(entry.device);
    for (const auto& [counter, amount] : entry.consumes) {
      if (counters.contains(counter)) device.consumes.emplace_back(counters[counter], amount);
    }
    for (const auto& [trait, finding] : findings) {
      if (finding->passes[index]) device.attributes.set(trait->attribute, "");
    }
  }
}

// Where a plugin serves a resource that DRA serves elsewhere, one wish must suit both.
void Inventory::add_stand_ins(const Node& node, Devices& devices) const {
  std::map<std::string, Labels> attributes;  // by resource
  for (const auto& [key, trait] : traits_) {
    if (node.allocatable[trait->resource] > 0)
      attributes[trait->resource].set(trait->attribute, "");
  }
  for (const auto& [resource, labels] : attributes) {
    for (Amount index = 0; index < std::min(node.allocatable[resource], kMostStandIns); ++index)
      devices.all.push_back({.name = fmt::format("{} {}", resource, index),
                             .attributes = labels,
                             .is_whole_gpu = resource == kGpu});
  }
}

const std::set<std::string>& Inventory::pools_on(const std::string& node) const {
  static const std::set<std::string> none;
  const auto pools = pools_by_node_.find(node);
  return pools == pools_by_node_.end() ? none : pools->second;
}

const Inventory::Entry* Inventory::entry(const std::string& device) const {
  const auto pool = pools_.find(dialects::pool_of(device));
  if (pool == pools_.end()) return nullptr;
  const std::vector<const Entry*>& entries = pool->second.entries;
  const auto found = std::ranges::find(
      entries, device, [](const Entry* one) -> const std::string& { return one->device.name; });
  return found == entries.end() ? nullptr : *found;
}

}  // namespace muster::assembly
