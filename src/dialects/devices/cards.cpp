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

using formats::Value;

namespace {

// A card's tiles are a second request, hence the factor of two.
void check_card_count(const SharedGpuRequest& gpus) {
  if (std::ssize(gpus.devices.requests) > std::ptrdiff_t{2} * kMaxCards)
    throw formats::InputError(fmt::format("asks for over {} cards", kMaxCards));
}

void add_container(const Value& annotations, const Value& container, size_t index,
                   SharedGpuRequest& gpus) {
  const Value resources = container["resources"];
  for (const Value& field : resources[resources["limits"] ? "limits" : "requests"].fields()) {
    const std::string_view name = field.key();
    if (name.starts_with("volcano.sh/vgpu-")) gpus.quota_only_resources.emplace_back(name);
    if (name == "volcano.sh/vgpu-number" && !gpus.is_fraction)
      add_vgpus(annotations, index, limits_of(container), gpus);
    if (name == "gpu.intel.com/i915" || name == "gpu.intel.com/xe")
      add_intel_gpus(annotations, container, index, gpus);
    if (name.starts_with("huawei.com/Ascend") && name.ends_with("-memory"))
      field.reject("Muster gives out Ascend cards only whole");
    check_card_count(gpus);
  }
}

std::string noun_for(const SharedGpuRequest& gpus) {
  if (gpus.mebibytes > 0)
    return fmt::format("shared GPU that is known to have {} MiB", gpus.mebibytes);
  return is_vgpu(gpus.devices.requests[0][0])
             ? "suitable GPU that a vGPU plugin shares"
             : "suitable Intel GPUs under a plugin with -resource-manager";
}

// Returns an error if an init container asks for part of a card. Both plugins find a container's
// cards by its index in `containers`, so they cannot serve one.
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

std::vector<std::string> split_words(const std::string& text, const char* marks) {
  constexpr size_t kMaxWords = 10'000;  // each request for a card gets a copy
  std::vector<std::string> words = absl::StrSplit(text, absl::ByAnyChar(marks), absl::SkipEmpty());
  if (words.size() > kMaxWords)
    throw formats::InputError(fmt::format("a list of cards has over {} entries", kMaxWords));
  return words;
}

Resources limits_of(const Value& container) {
  Resources limits = decode_resources(container["resources"]["requests"]);
  limits.raise_to(decode_resources(container["resources"]["limits"]));
  return limits;
}

void add_filter(const Value& annotation, Operator op, DeviceChoice& choice) {
  if (annotation) choice.attributes.push_back({"id", op, split_words(annotation.text(), ",; ")});
}

std::string fraction_resource(const std::string& device_class) {
  return device_class.empty() ? "volcano.sh/vgpu-number"
                              : std::string(kClassResourcePrefix) + device_class;
}

bool is_vgpu(const DeviceChoice& choice) { return choice.name.starts_with(kVgpu); }

CopyOnWrite<SharedGpuRequest> decode_shared_gpu_request(const Value& object) {
  const Value annotations = object["metadata"]["annotations"];
  const std::vector<Value> containers = object["spec"]["containers"].items();
  SharedGpuRequest gpus{.containers = containers.size()};
  if (annotations[kFractionAnnotation] || annotations["gpu-memory"]) add_fraction(object, gpus);
  for (size_t index = 0; index < containers.size(); ++index)
    add_container(annotations, containers[index], index, gpus);
  gpus.error = share_among_init_containers(object["spec"]);
  if (gpus.devices.empty())
    return gpus.error.empty() ? CopyOnWrite<SharedGpuRequest>() : CopyOnWrite(std::move(gpus));
  gpus.devices.description = noun_for(gpus);
  return CopyOnWrite(std::move(gpus));
}

DeviceAllocations decode_card_allocations(const Value& annotations, const SharedGpuRequest& gpus) {
  std::vector<DeviceAllocation> allocations;
  read_vgpu_allocations(annotations, allocations);
  read_intel_allocations(annotations, gpus, allocations);
  return card_allocations_among(std::move(allocations));
}

DeviceAllocations card_allocations_among(std::vector<DeviceAllocation> allocations) {
  std::erase_if(allocations, [](const DeviceAllocation& allocated) {
    return !allocated.choice.starts_with(kVgpu) && !allocated.choice.starts_with(kIntel);
  });
  return allocations.empty() ? DeviceAllocations() : DeviceAllocations(std::move(allocations));
}

Annotations encode_card_allocations(const std::vector<DeviceAllocation>& allocations,
                                    size_t containers, const std::string& node, Time now) {
  Annotations annotations = write_vgpu_allocations(allocations, containers, node, now);
  annotations.merge(write_intel_allocations(allocations, containers, now));
  return annotations;
}

Devices decode_cards(const Value& object, const Node& node) {
  Devices devices;
  add_vgpu_cards(object, node, devices);
  add_intel_cards(node, devices);
  return devices;
}

// A label names a tile as card0_gt1, and an NVIDIA card by its index. With the value PCI_GROUP it
// applies to the card's whole PCI group.
Devices apply_card_labels(const Labels& labels, Devices cards) {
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
