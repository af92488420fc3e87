#include "dialects/devices/mig.h"

#include <algorithm>
#include <numeric>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "dialects/devices/cards.h"
#include "dialects/fields.h"
#include "formats/documents.h"

namespace muster::dialects {
namespace {

using formats::Value;

constexpr std::string_view kMigFile = "device-config.yaml";
constexpr int kMaxPartitions = 8;
constexpr size_t kMaxLayouts = 32;

MigConfig::Model decode_model(const Value& fields) {
  MigConfig::Model model{fields["models"].texts()};
  for (std::string& name : model.names) absl::AsciiStrToLower(&name);
  for (const Value& group : fields["allowedGeometries"].items()) {
    MigConfig::Layout& layout =
        model.layouts.emplace_back(MigConfig::Layout{group["group"].text()});
    for (const Value& profile : group["geometries"].items()) {
      layout.partitions.insert(layout.partitions.end(),
                               decode_integer(profile["count"], 1, kMaxPartitions, 1),
                               decode_integer(profile["memory"], 1, INT32_MAX, 0));
    }
    if (layout.partitions.size() > kMaxPartitions || model.layouts.size() > kMaxLayouts)
      throw formats::InputError(fmt::format("a card has at most {} groups of {} partitions",
                                            kMaxLayouts, kMaxPartitions));
  }
  return model;
}

bool is_in_mig_mode(const Device& card) {
  const std::string* mode = card.attributes.find("mode");
  return mode && *mode == kMigMode;
}

// A card has one layout at a time. To enforce that, each partition shares a counter with every
// later layout: the partition consumes all of it, and each partition of that layout consumes a
// part.
void add_partitions(const Device& card, const std::vector<MigConfig::Layout>& layouts,
                    Amount memory_factor, Devices& devices) {
  std::vector<std::vector<std::pair<size_t, Amount>>> against(layouts.size());
  for (size_t layout = 0; layout < layouts.size(); ++layout) {
    const std::vector<Amount>& sizes = layouts[layout].partitions;
    const Amount total = std::max<Amount>(1, std::reduce(sizes.begin(), sizes.end()));
    for (size_t position = 0; position < sizes.size(); ++position) {
      Device& part = devices.all.emplace_back(card);
      part.name = fmt::format("{}[{}-{}]", card.name, layouts[layout].name, position);
      const Amount memory = sizes[position] / memory_factor;
      part.capacities[0] = {.name = std::string(kMemory), .amount = memory, .sizes = {memory}};
      part.max_sharers = 1;
      part.is_whole_gpu = false;
      part.thousandths = card.thousandths * sizes[position] / total;
      part.consumes = against[layout];
      for (size_t later = layout + 1; later < layouts.size(); ++later) {
        against[later].emplace_back(devices.counters.size(), 1);
        part.consumes.emplace_back(devices.counters.size(), kMaxPartitions);
        devices.counters.push_back(kMaxPartitions);
      }
    }
  }
}

}  // namespace

MigConfig decode_mig_config(const Value& object) {
  MigConfig config{decode_metadata(object, ResourceScope::Namespaced)};
  capture_error(config.error, [&] {
    formats::read_documents(
        object["data"][kMigFile].text(), std::string(kMigFile),
        [&](const Value& file, const formats::Origin& /*origin*/) {
          for (const Value& model : file["nvidia"]["knownMigGeometries"].items())
            config.models.push_back(decode_model(model));
          config.memory_factor = std::max<Amount>(
              1, decode_integer(file["nvidia"]["gpuMemoryFactor"], 0, INT32_MAX, 1));
        });
  });
  return config;
}

bool has_mig_cards(const Devices& cards) { return std::ranges::any_of(cards.all, is_in_mig_mode); }

Devices partition(const Devices& cards, const MigConfig& config) {
  Devices devices{.unlisted = cards.unlisted};
  std::ranges::remove_copy_if(cards.all, std::back_inserter(devices.all), is_in_mig_mode);
  const auto others = std::ssize(devices.all);
  for (const Device& card : cards.all) {
    if (!is_in_mig_mode(card)) continue;
    const auto model = std::ranges::find_if(config.models, [&](const MigConfig::Model& one) {
      return std::ranges::any_of(one.names, [&](const std::string& name) {
        return card.attributes.find("type")->find(name) != std::string::npos;
      });
    });
    if (model != config.models.end())
      add_partitions(card, model->layouts, config.memory_factor, devices);
  }
  std::ranges::stable_sort(devices.all.begin() + others, devices.all.end(), {},
                           [](const Device& part) { return part.capacities[0].amount; });
  return devices;
}

}  // namespace muster::dialects
