#pragma once

#include <string>
#include <vector>

#include "dialects/object_meta.h"
#include "model/device.h"

// The MIG partitions that Volcano's vGPU plugin makes on demand.
namespace muster::dialects {

inline constexpr std::string_view kMigConfigName = "volcano-vgpu-device-config";

// The vGPU plugin's ConfigMap: the MIG layouts that each GPU model allows.
struct MigConfig {
  // One way to partition a card, with the memory of each partition in MiB.
  struct Layout {
    std::string name;
    std::vector<Amount> partitions = {};
  };

  struct Model {
    std::vector<std::string> names;  // in lower case
    std::vector<Layout> layouts = {};
  };

  ObjectMeta metadata;
  std::vector<Model> models = {};
  Amount memory_factor = 1;  // the MiB in one unit of `volcano.sh/vgpu-memory`
  std::string error = {};

  // Anybody can create a ConfigMap of this name, so only one in the plugin's namespaces counts.
  bool is_in_plugin_namespace() const {
    return metadata.ns == "kube-system" || metadata.ns == "volcano-system";
  }
};

// Takes the plugin's ConfigMap. Throws InputError only if it has no name.
MigConfig decode_mig_config(const formats::Value& object);
bool has_mig_cards(const Devices& cards);
// Replaces each card in MIG mode with every partition that it could have, smallest first.
Devices partition(const Devices& cards, const MigConfig& config);

}  // namespace muster::dialects
