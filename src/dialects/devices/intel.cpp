// Parts of Intel GPUs, in the protocol of GPU Aware Scheduling.

#include <algorithm>

#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include "dialects/devices/plugins.h"
#include "dialects/fields.h"
#include "dialects/object_meta.h"

namespace muster::dialects {
namespace {

using formats::InputError;
using formats::Value;

constexpr std::array kIntelParts = {"millicores", "memory.max"};
constexpr const char* kTile = "tile";
constexpr Amount kMaxTiles = 8;

// A long value continues in numbered labels, each of which begins with a Z.
std::string long_label(const Labels& labels, const std::string& name) {
  std::string text;
  for (int part = 1;; ++part) {
    const std::string* more =
        labels.find(fmt::format("gpu.intel.com/{}{}", name, part == 1 ? "" : std::to_string(part)));
    if (!more) return text;
    text += more->substr(part > 1 && more->starts_with('Z') ? 1 : 0);
  }
}

// Sets the attribute to the group that lists the card, given groups such as "0.1_2.3" or
// "0-0.1_1-2.3".
void link(Device& card, const char* attribute, const std::string& groups) {
  for (const std::string& group : split_words(groups, "_")) {
    if (std::ranges::count(split_words(group.substr(group.find('-') + 1), "."),
                           card.name.substr(4)) > 0)
      card.attributes.set(attribute, group);
  }
}

// Adds a choice to the pod's one constraint for an annotation, which is the first on that
// attribute.
void join_constraint(const char* attribute, const std::string& choice, DeviceRequest& gpus) {
  const auto known = std::ranges::find(gpus.constraints, attribute, &DeviceConstraint::attribute);
  (known == gpus.constraints.end() ? gpus.constraints.emplace_back(DeviceConstraint{attribute})
                                   : *known)
      .choices.push_back(choice);
}

bool is_for(const std::string& choice, size_t container) {
  return (choice + '/').starts_with(fmt::format("{}/{}/", kIntel, container));
}

}  // namespace

bool is_intel_share(std::string_view resource) {
  return resource == "gpu.intel.com/millicores" || resource == "gpu.intel.com/memory.max" ||
         resource == "gpu.intel.com/tiles";
}

// With tiles, each card is a separate request, to which a constraint ties its tiles.
void add_intel_gpus(const Value& annotations, const Value& container, size_t index,
                    SharedGpuRequest& gpus) {
  const Resources limits = limits_of(container);
  const Amount cards =
      std::clamp<Amount>(limits["gpu.intel.com/i915"] + limits["gpu.intel.com/xe"], 1, kMaxCards);
  const Amount tiles = limits["gpu.intel.com/tiles"];
  if (annotations["gas-allocate-xelink"])
    throw InputError("Muster does not honour gas-allocate-xelink");
  if (tiles % cards != 0) throw InputError("gpu.intel.com/tiles must be the same for each card");
  DeviceChoice choice{.attributes = {{"kind", Operator::In, {kIntel}}},
                      .count = tiles > 0 ? 1 : static_cast<int>(cards)};
  for (const char* part : kIntelParts) {
    if (const Amount amount = limits[fmt::format("gpu.intel.com/{}", part)]; amount > 0)
      choice.amounts[part] = amount / cards;
  }
  if (choice.amounts.empty() && tiles == 0) return;
  add_filter(annotations["gas-allow"], Operator::In, choice);
  add_filter(annotations["gas-deny"], Operator::NotIn, choice);
  DeviceConstraint apart{"card", true};
  for (Amount card = 0; card < cards / choice.count; ++card) {
    choice.name = fmt::format("{}/{}/{}", kIntel, index, card);
    gpus.devices.requests.push_back({choice});
    apart.choices.push_back(choice.name);
    if (std::ranges::count(split_words(annotations["gas-same-gpu"].text(), ", "),
                           container["name"].text()) > 0)
      join_constraint("id", choice.name, gpus.devices);
    if (annotations["gas-allocate-single-numa"].boolean().value_or(false))
      join_constraint("numa", choice.name, gpus.devices);
    if (tiles == 0) continue;
    const DeviceChoice its_tiles{.name = choice.name + "/tiles",
                                 .attributes = {{"kind", Operator::In, {kTile}}},
                                 .count = static_cast<int>(std::min(tiles / cards, kMaxTiles + 1))};
    gpus.devices.requests.push_back({its_tiles});
    gpus.devices.constraints.push_back({"card", false, {choice.name, its_tiles.name}});
  }
  if (apart.choices.size() > 1) gpus.devices.constraints.push_back(std::move(apart));
}

void add_intel_cards(const Node& node, Devices& devices) {
  std::vector<std::string> names = split_words(long_label(node.labels, "gpu-numbers"), ".");
  if (names.empty()) names = split_words(long_label(node.labels, "cards"), ".");
  if (names.empty()) return;
  if (names.size() > kMaxCards) throw InputError(fmt::format("it has over {} cards", kMaxCards));
  const auto part_of = [&](std::string_view resource) {
    return node.allocatable[fmt::format("gpu.intel.com/{}", resource)] / std::ssize(names);
  };
  for (const std::string& name : names) {
    Device card{.name = name.starts_with("card") ? name : "card" + name};
    card.attributes = {{"kind", kTile}, {"id", card.name}, {"card", card.name}};
    link(card, "pcie", long_label(node.labels, "pci-groups"));
    link(card, "numa", long_label(node.labels, "numa-gpu-map"));
    for (Amount tile = 0; tile < std::min(part_of("tiles"), kMaxTiles); ++tile)
      devices.all.emplace_back(card).name += fmt::format("/gt{}", tile);
    card.attributes.set("kind", kIntel);
    card.shareable = true;
    for (const char* part : kIntelParts) card.capacities.push_back({part, part_of(part), 0});
    card.max_sharers =
        static_cast<int>(std::min<Amount>(part_of("i915") + part_of("xe"), INT32_MAX));
    devices.all.push_back(std::move(card));
  }
}

// Only the plugin's resource manager reads the annotations. Version 0.34 removed it, and its flag.
IntelPlugin decode_intel_plugin(const Value& object) {
  const std::optional<OwnerReference> owner = decode_controller(object);
  if (!owner || owner->kind != "DaemonSet.apps") return IntelPlugin::None;
  for (const Value& container : object["spec"]["containers"].items()) {
    if (container["image"].text().find(kIntelPluginApp) == std::string::npos) continue;
    const auto turns_it_on = [](const std::string& word) {
      return word.ends_with("-resource-manager") || word.ends_with("-resource-manager=true");
    };
    return std::ranges::any_of(container["args"].texts(), turns_it_on) ||
                   std::ranges::any_of(container["command"].texts(), turns_it_on)
               ? IntelPlugin::HonoursChoice
               : IntelPlugin::IgnoresChoice;
  }
  return IntelPlugin::None;
}

Devices without_intel_choices(Devices cards) {
  const auto is = [](const char* kind) {
    return [kind](const Device& card) { return *card.attributes.find("kind") == kind; };
  };
  std::erase_if(cards.all, is(kTile));
  if (std::ranges::count_if(cards.all, is(kIntel)) > 1) std::erase_if(cards.all, is(kIntel));
  return cards;
}

void read_intel_allocations(const Value& annotations, const SharedGpuRequest& gpus,
                            std::vector<DeviceAllocation>& allocations) {
  const std::vector<std::string> by_container =
      absl::StrSplit(annotations["gas-container-cards"].text(), '|');
  for (size_t index = 0; index < by_container.size(); ++index) {
    const auto request = std::ranges::find_if(
        gpus.devices.requests, [&](const auto& one) { return is_for(one[0].name, index); });
    if (request == gpus.devices.requests.end()) continue;
    // An allocation without amounts would mean the whole card.
    Amounts amounts = request->front().amounts;
    amounts.try_emplace(kIntelParts[0], 0);
    for (const std::string& card : split_words(by_container[index], ","))
      allocations.push_back({kIntel, card, amounts});
  }
  for (const std::string& entry : split_words(annotations["gas-container-tiles"].text(), "|,")) {
    const std::vector<std::string> names = split_words(entry, ":+");
    for (size_t tile = 1; tile < names.size(); ++tile)
      allocations.push_back({kIntel, names[0] + '/' + names[tile]});
  }
}

// The allocations of a card's tiles follow the allocation of the card.
Annotations write_intel_allocations(const std::vector<DeviceAllocation>& allocations,
                                    size_t containers, Time now) {
  std::vector<std::string> cards(containers);
  std::vector<std::string> tiles(containers);
  const auto append = [](std::string& list, const std::string& item) {
    list += (list.empty() ? "" : ",") + item;
  };
  for (size_t index = 0; index < containers; ++index) {
    bool is_first_tile = true;
    for (const DeviceAllocation& allocated : allocations) {
      if (!is_for(allocated.choice, index)) continue;
      const std::vector<std::string> names = split_words(allocated.device, "/");
      if (names.size() == 1) {
        append(cards[index], names[0]);
      } else if (is_first_tile) {
        append(tiles[index], names[0] + ':' + names[1]);
      } else {
        tiles[index] += '+' + names[1];
      }
      is_first_tile = names.size() == 1;
    }
  }
  const std::vector<std::string> none(containers);
  if (cards == none) return {};
  Annotations annotations = {
      {"gas-container-cards", fmt::format("{}", fmt::join(cards, "|"))},
      {"gas-ts", std::to_string(std::chrono::nanoseconds(now.time_since_epoch()).count())}};
  if (tiles != none) annotations["gas-container-tiles"] = fmt::format("{}", fmt::join(tiles, "|"));
  return annotations;
}

}  // namespace muster::dialects
