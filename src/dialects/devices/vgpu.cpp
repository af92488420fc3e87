// Parts of NVIDIA GPUs, in the protocol of Volcano's vGPU plugin.

#include <algorithm>
#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include "dialects/devices/plugins.h"
#include "dialects/fields.h"

namespace muster::dialects {
namespace {

using formats::InputError;
using formats::Value;

constexpr Amount kMillion = 1'000'000;
constexpr const char* kVgpuNumber = "volcano.sh/vgpu-number";
constexpr const char* kVgpuMemory = "volcano.sh/vgpu-memory";
constexpr const char* kVgpuPercentage = "volcano.sh/vgpu-memory-percentage";
constexpr const char* kVgpuCores = "volcano.sh/vgpu-cores";
constexpr const char* kAllocationsAnnotation = "volcano.sh/vgpu-ids-new";

Amount whole_in(const std::string& text, std::string_view where) {
  Amount number = 0;
  if (!absl::SimpleAtoi(text, &number) || number < 0 || number > kMaxAmount)
    throw InputError(fmt::format("{}: \"{}\" is not a whole number", where, text));
  return number;
}

DeviceChoice vgpu_choice(const Value& annotations, size_t container, int count) {
  DeviceChoice choice{
      fmt::format("{}/{}", kVgpu, container),
      {{"kind", Operator::In, {kVgpu}}},
      split_words(absl::AsciiStrToLower(annotations["nvidia.com/use-gputype"].text()), ","),
      split_words(absl::AsciiStrToLower(annotations["nvidia.com/nouse-gputype"].text()), ","),
      count};
  add_filter(annotations["volcano.sh/vgpu-use-gpuuuid"], Operator::In, choice);
  add_filter(annotations["volcano.sh/vgpu-nouse-gpuuuid"], Operator::NotIn, choice);
  return choice;
}

// A MIG partition has a fixed size, so it can satisfy only a request for an amount of memory.
void add_request(const Value& annotations, DeviceChoice choice, SharedGpuRequest& gpus) {
  const Value mode = annotations["volcano.sh/vgpu-mode"];
  const bool wants_mig = equals_ignoring_case(mode.text(), kMigMode);
  if (wants_mig && choice.millionths > 0)
    mode.reject("a MIG partition is asked for by its memory, not as a part of a card");
  if (mode || !choice.amounts.contains(std::string(kMemory)))
    choice.attributes.push_back({"mode", wants_mig ? Operator::In : Operator::NotIn, {kMigMode}});
  gpus.devices.requests.push_back({std::move(choice)});
}

Amount asked_of(const DeviceChoice& choice, std::string_view capacity) {
  const auto asked = choice.amounts.find(std::string(capacity));
  return asked == choice.amounts.end() ? 0 : asked->second;
}

// The plugin gives whole cards to a container that states no size.
Amount millionths_of(const DeviceChoice& choice) {
  return choice.millionths > 0 ? choice.millionths : kMillion;
}

// The charge for the requested part of one card, where a whole card costs `whole`.
CardCharge as_part(const DeviceChoice& choice, const std::string& resource, Amount whole) {
  const Amount memory = asked_of(choice, kMemory);
  return memory > 0 ? CardCharge{resource, CardCharge::Basis::Memory, 1, whole, memory}
                    : CardCharge{resource, CardCharge::Basis::Count, 1,
                                 whole * millionths_of(choice) / kMillion};
}

}  // namespace

void add_fraction(const Value& object, SharedGpuRequest& gpus) {
  const Value annotations = object["metadata"]["annotations"];
  const Value fraction = annotations[kFractionAnnotation];
  const Value memory = annotations["gpu-memory"];
  if (fraction && memory) throw InputError("gpu-fraction and gpu-memory exclude each other");
  const Value name = annotations["gpu-fraction-container-name"];
  std::optional<size_t> container = name ? std::nullopt : std::optional<size_t>(0);
  const std::vector<Value> containers = object["spec"]["containers"].items();
  for (size_t index = 0; index < containers.size(); ++index) {
    if (limits_of(containers[index])[kGpu] > 0)
      throw InputError("a part of a GPU cannot go with whole ones");
    if (name && name.text() == containers[index]["name"].text()) container = index;
  }
  if (!container) name.reject(fmt::format("no regular container is named {}", name.text()));
  DeviceChoice choice =
      vgpu_choice(annotations, *container,
                  decode_int32(annotations["gpu-fraction-num-devices"], 1, kMaxCards, 1));
  if (double part = 0;
      fraction && absl::SimpleAtod(fraction.text(), &part) && part >= 1e-6 && part < 1) {
    choice.millionths = std::llround(part * kMillion);
  } else if (fraction) {
    fraction.reject(fmt::format("\"{}\" is not a number above 0 and below 1", fraction.text()));
  } else {
    gpus.mebibytes = choice.amounts[std::string(kMemory)] =
        decode_integer(memory, 1, kMaxAmount, 1);
    choice.attributes.push_back({"sized", Operator::Exists});
  }
  gpus.is_fraction = true;
  gpus.fraction_container = *container;
  add_request(annotations, std::move(choice), gpus);
}

void add_vgpus(const Value& annotations, size_t container, const Resources& limits,
               SharedGpuRequest& gpus) {
  const Amount count = limits[kVgpuNumber];
  if (count == 0) return;
  if (count > kMaxCards)
    throw InputError(fmt::format("volcano.sh/vgpu-number is over {}", kMaxCards));
  if (annotations["volcano.sh/vgpu-podgroup-policy"])
    throw InputError("Muster does not honour volcano.sh/vgpu-podgroup-policy");
  DeviceChoice choice = vgpu_choice(annotations, container, static_cast<int>(count));
  choice.millionths = std::min<Amount>(limits[kVgpuPercentage], 100) * kMillion / 100;
  if (const Amount memory = limits[kVgpuMemory]; memory > 0 && choice.millionths == 0)
    choice.amounts[std::string(kMemory)] = memory;
  if (const Amount cores = limits[kVgpuCores]; cores > 0) choice.amounts["cores"] = cores;
  add_request(annotations, std::move(choice), gpus);
}

void add_vgpu_cards(const Value& object, const Node& node, Devices& devices) {
  const Value annotation = object["metadata"]["annotations"]["volcano.sh/node-vgpu-register"];
  for (const std::string& entry : split_words(annotation.text(), ":")) {
    const std::vector<std::string> fields = absl::StrSplit(entry, ',');
    if (fields.size() < 5 || fields[0].empty() ||
        std::ranges::count(devices.all, fields[0], &Device::name) > 0)
      annotation.reject(fmt::format(
          "\"{}\" is not a card such as uuid,10,16000,type,true, so no card is shared", entry));
    devices.all.push_back(
        {.name = fields[0],
         .attributes = {{"kind", kVgpu},
                        {"id", fields[0]},
                        {"sized", ""},
                        {"type", absl::AsciiStrToLower(fields[3])},
                        {"mode", fields.size() > 5 ? fields[5] : ""}},
         .capacities = {{std::string(kMemory), whole_in(fields[2], annotation.key())},
                        {"cores", 100, 0}},
         .shareable = true,
         .max_sharers =
             static_cast<int>(std::min<Amount>(whole_in(fields[1], annotation.key()), INT32_MAX)),
         .healthy = equals_ignoring_case(fields[4], "true"),
         .is_whole_gpu = node.allocatable[kGpu] > 0,
         .thousandths = node.allocatable[kGpu] > 0 ? 0 : kWholeCard});
    if (!devices.all.back().is_whole_gpu) devices.unlisted.add({{std::string(kGpu), 1}});
    if (devices.all.size() > kMaxCards)
      annotation.reject(fmt::format("has over {} cards", kMaxCards));
  }
}

void read_vgpu_allocations(const Value& annotations, std::vector<DeviceAllocation>& allocations) {
  for (const std::string& entry : split_words(annotations[kAllocationsAnnotation].text(), ";:")) {
    const std::vector<std::string> fields = absl::StrSplit(entry, ',');
    if (fields.size() != 4) annotations[kAllocationsAnnotation].reject("cannot be read");
    allocations.push_back({kVgpu,
                           fields[0],
                           {{std::string(kMemory), whole_in(fields[2], "memory")},
                            {"cores", whole_in(fields[3], "cores")}}});
  }
}

Annotations write_vgpu_allocations(const std::vector<DeviceAllocation>& allocations,
                                   size_t containers, const std::string& node, Time now) {
  std::vector<std::string> lists(containers);
  for (const DeviceAllocation& allocated : allocations) {
    for (size_t index = 0; index < containers; ++index) {
      if (allocated.choice != fmt::format("{}/{}", kVgpu, index)) continue;
      lists[index] +=
          fmt::format("{},NVIDIA,{},{}:", allocated.device,
                      allocated.amounts.at(std::string(kMemory)), allocated.amounts.at("cores"));
    }
  }
  if (lists == std::vector<std::string>(containers)) return {};
  const std::string list = fmt::format("{}", fmt::join(lists, ";"));
  const std::string seconds =
      std::to_string(std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count());
  return {{kAllocationsAnnotation, list},    {"volcano.sh/devices-to-allocate", list},
          {"volcano.sh/vgpu-node", node},    {"volcano.sh/vgpu-time", seconds},
          {"volcano.sh/bind-time", seconds}, {"volcano.sh/bind-phase", "allocating"}};
}

Amount thousandths_of(const DeviceChoice& vgpus, const CardSizes& sizes) {
  const Amount by_cores = std::min<Amount>(asked_of(vgpus, "cores"), 100) * kWholeCard / 100;
  return vgpus.count * std::max(as_part(vgpus, {}, kWholeCard).amount(sizes), by_cores);
}

void add_vgpu_charges(const DeviceChoice& choice, bool is_fraction, PodShape& shape) {
  using enum CardCharge::Basis;
  const std::string gpus(kGpuThousandths);
  const std::vector<std::string> vgpus = {kVgpuNumber, kVgpuMemory, kVgpuPercentage};
  const Amount memory = asked_of(choice, kMemory);
  // A queue with quota for only fractions, or only vGPUs, charges the other kind in those terms.
  const auto add = [&](CardCharge charge, bool is_named) {
    const bool is_other_family = is_fraction != (charge.resource == gpus);
    charge.cards = choice.count;
    charge.is_implied = is_other_family || !is_named;
    if (is_other_family) charge.unless = is_fraction ? std::vector{gpus} : vgpus;
    shape.card_charges.push_back(std::move(charge));
  };
  add(as_part(choice, gpus, kWholeCard), true);
  add(as_part(choice, kVgpuPercentage, 100), choice.millionths > 0);
  add({kVgpuNumber}, true);
  add(memory > 0 ? CardCharge{kVgpuMemory, Count, 1, memory}
                 : CardCharge{kVgpuMemory, Part, 1, millionths_of(choice)},
      memory > 0);
  if (memory > 0) add({kVgpuMemory, Partition, 1, 1, memory}, true);
  if (const Amount cores = asked_of(choice, "cores"); cores > 0)
    add({kVgpuCores, Count, 1, cores}, true);
}

CardSizes card_sizes_of(const Devices& cards, const Devices& partitions) {
  CardSizes sizes;
  for (const Device& part : partitions.all) {
    if (part.attributes.find("sized"))
      sizes.partitions.insert(part.capacities[0].sizes.begin(), part.capacities[0].sizes.end());
  }
  for (const Device& card : cards.all) {
    if (card.attributes.find("sized"))
      sizes.add({card.capacities[0].amount, card.capacities[0].amount});
  }
  return sizes;
}

Devices cards_of_whole_gpus(const Node& node, Amount memory_factor) {
  Device card{.attributes = {{"kind", kVgpu}},
              .capacities = {{std::string(kMemory), kMillion}, {"cores", 100, 0}},
              .shareable = true,
              .is_whole_gpu = true};
  const std::string* memory = node.labels.find("nvidia.com/gpu.memory");
  if (int mebibytes = 0; memory && absl::SimpleAtoi(*memory, &mebibytes) && mebibytes > 0) {
    card.capacities[0].amount = mebibytes / memory_factor;
    card.attributes.set("sized", "");
  }
  if (const std::string* product = node.labels.find("nvidia.com/gpu.product"))
    card.attributes.set("type", absl::AsciiStrToLower(*product));
  Devices devices;
  for (Amount index = 0; index < std::min<Amount>(node.allocatable[kGpu], kMaxCards); ++index)
    devices.all.emplace_back(card).name = fmt::format("gpu-{}", index);
  return devices;
}

}  // namespace muster::dialects
