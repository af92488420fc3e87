#include "dialects/devices/cards.h"

#include <algorithm>

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "dialects/devices/dra.h"
#include "dialects/devices/plugins.h"
#include "dialects/fields.h"
#include "dialects/telemetry/policy.h"

namespace muster::dialects {

using objects::Value;

namespace {

// A card's tiles are a request of their own.
void check_card_count(const CardWish& wish) {
  if (std::ssize(wish.devices.requests) > std::ptrdiff_t{2} * kMaxCards)
    throw objects::InputError(fmt::format("asks for over {} cards", kMaxCards));
}

void add_container(const Value& annotations, const Value& container, size_t index, CardWish& wish) {
  const Value resources = container["resources"];
  for (const Value& field : resources[resources["limits"] ? "limits" : "requests"].fields()) {
    const std::string_view name = field.key();
    if (name.starts_with("volcano.sh/vgpu-")) wish.moved.emplace_back(name);
    if (name == "volcano.sh/vgpu-number" && !wish.is_fraction)
      add_vgpus(annotations, index, limits_of(container), wish);
    if (name == "gpu.intel.com/i915" || name == "gpu.intel.com/xe")
      add_intel_gpus(annotations, container, index, wish);
    if (name.starts_with("huawei.com/Ascend") && name.ends_with("-memory"))
      field.reject("Muster gives out Ascend cards only whole");
    check_card_count(wish);
  }
}

std::string noun_for(const CardWish& wish) {
  if (wish.mebibytes > 0)
    return fmt::format("shared GPU that is known to have {} MiB", wish.mebibytes);
  return is_vgpu(wish.devices.requests[0][0])
             ? "suitable GPU that a vGPU plugin shares"
             : "suitable Intel GPUs under a plugin with -resource-manager";
}

// Both plugins look a pod's cards up by their place among `containers`.
std::string share_among_init_containers(const Value& spec) {
  for (const Value& container : spec["initContainers"].items()) {
    for (const auto& [resource, amount] : limits_of(container)) {
      if (resource.starts_with("volcano.sh/vgpu-") || is_intel_share(resource))
        return fmt::format(
            "its init container {} asks for {}, which the device plugin gives only to "
            "regular containers",
            container["name"].text(), resource);
    }
  }
  return {};
}

}  // namespace

std::vector<std::string> words_in(const std::string& text, const char* marks) {
  constexpr size_t kMaxWords = 10'000;  // each request for a card gets a copy
  std::vector<std::string> words = absl::StrSplit(text, absl::ByAnyChar(marks), absl::SkipEmpty());
  if (words.size() > kMaxWords)
    throw objects::InputError(fmt::format("a list of cards has over {} entries", kMaxWords));
  return words;
}

Resources limits_of(const Value& container) {
  Resources limits = decode_resources(container["resources"]["requests"]);
  limits.raise_to(decode_resources(container["resources"]["limits"]));
  return limits;
}

void add_filter(const Value& annotation, Operator op, DeviceChoice& choice) {
  if (annotation) choice.attributes.push_back({"id", op, words_in(annotation.text(), ",; ")});
}

std::string fraction_resource(const std::string& device_class) {
  return device_class.empty() ? "volcano.sh/vgpu-number"
                              : std::string(kClassResourcePrefix) + device_class;
}

bool is_vgpu(const DeviceChoice& choice) { return choice.name.starts_with(kVgpu); }

Boxed<CardWish> decode_card_wish(const Value& object) {
  const Value annotations = object["metadata"]["annotations"];
  const std::vector<Value> containers = object["spec"]["containers"].items();
  CardWish wish{.containers = containers.size()};
  if (annotations[kFractionAnnotation] || annotations["gpu-memory"]) add_fraction(object, wish);
  for (size_t index = 0; index < containers.size(); ++index)
    add_container(annotations, containers[index], index, wish);
  wish.problem = share_among_init_containers(object["spec"]);
  if (wish.devices.empty())
    return wish.problem.empty() ? Boxed<CardWish>() : Boxed(std::move(wish));
  wish.devices.noun = noun_for(wish);
  return Boxed(std::move(wish));
}

Grants decode_card_grants(const Value& annotations, const CardWish& wish) {
  std::vector<Grant> grants;
  read_vgpu_grants(annotations, grants);
  read_intel_grants(annotations, wish, grants);
  return cards_among(std::move(grants));
}

Grants cards_among(std::vector<Grant> grants) {
  std::erase_if(grants, [](const Grant& grant) {
    return !grant.choice.starts_with(kVgpu) && !grant.choice.starts_with(kIntel);
  });
  return grants.empty() ? Grants() : Grants(std::move(grants));
}

Annotations encode_card_grants(const std::vector<Grant>& grants, size_t containers,
                               const std::string& node, Time now) {
  Annotations annotations = write_vgpu_grants(grants, containers, node, now);
  annotations.merge(write_intel_grants(grants, containers, now));
  return annotations;
}

Devices decode_cards(const Value& object, const Node& node) {
  Devices devices;
  add_vgpu_cards(object, node, devices);
  add_intel_cards(node, devices);
  return devices;
}

// A label names a tile as card0_gt1, and an NVIDIA card by its place in the list. With the value
// PCI_GROUP it is for the card's whole group.
Devices heed_card_labels(const Labels& labels, Devices cards) {
  for (const auto& [key, value] : labels) {
    if (!key.starts_with(kLabelingPrefix)) continue;
    const std::string order = key.substr(key.find('/') + 1);
    const bool drains =
        order.starts_with("gas-deschedule-pods-") || order.starts_with("gas-tile-deschedule-");
    if (!drains && !order.starts_with("gas-disable-") && !order.starts_with("gas-tile-disable-"))
      continue;
    const std::string name = absl::StrReplaceAll(order.substr(order.rfind('-') + 1), {{"_", "/"}});
    const auto named = std::ranges::find_if(cards.all, [&](const Device& card) {
      return name == (*card.attributes.find("kind") == kVgpu
                          ? "card" + std::to_string(&card - cards.all.data())
                          : card.name);
    });
    if (named == cards.all.end()) continue;
    const std::string* group = value == "PCI_GROUP" ? named->attributes.find("pcie") : nullptr;
    for (Device& card : cards.all) {
      const std::string* own = card.attributes.find("pcie");
      if (&card != &*named && !(group && own && *own == *group)) continue;
      card.healthy = false;
      card.is_draining |= drains;
    }
  }
  return cards;
}

}  // namespace muster::dialects
