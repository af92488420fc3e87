#pragma once

#include <string>
#include <vector>

#include "dialects/object_meta.h"
#include "formats/value.h"
#include "model/node_rules.h"

namespace muster::dialects {

inline constexpr std::string_view kSelectedNodeAnnotation = "volume.kubernetes.io/selected-node";

// What a claim asks for, or a volume offers.
struct VolumeSpec {
  std::string storage_class = {};
  Amount size = 0;
  std::vector<std::string> access_modes = {};  // sorted
  bool is_block = false;

  // Whether a volume has the size and modes that a claim asks for. Classes are not compared.
  bool covers(const VolumeSpec& asked) const;
};

struct PersistentVolumeClaim {
  ObjectMeta metadata;
  std::string volume = {};
  bool bound = false;
  bool lost = false;
  bool single_pod = false;   // ReadWriteOncePod
  bool names_class = false;  // even an empty name, which disables the default class
  std::string owner_uid = {};
  VolumeSpec spec = {};
  Selector volumes = {};
  std::string selected_node = {};
  std::string error = {};
};

struct PersistentVolume {
  ObjectMeta metadata;
  std::vector<NodeSelector> node_affinity = {};  // a node must match each
  VolumeSpec spec = {};
  Labels labels = {};
  std::string driver = {};
  std::string claim = {};  // the key of the claim in `claimRef`
  std::string claim_uid = {};
  bool is_available = false;
  std::string error = {};
};

// A StorageClass, a CSIDriver, a CSIStorageCapacity or a CSINode.
struct StorageRule {
  enum class Kind { Class, Driver, Capacity, Node };

  ObjectMeta metadata;
  Kind kind = Kind::Class;
  std::string subject = {};  // a class's provisioner, or a capacity's class
  bool holds = false;        // a class waits for its first consumer; a driver reports capacity
  bool is_default = false;   // the default StorageClass
  std::optional<NodeSelector> node_selector = {};
  Amount size = 0;
  Amounts limits = {};  // a node's attachment limits, by driver
  std::string error = {};

  // Whether a StorageClass provisions volumes dynamically.
  bool provisions() const;
};

// Whether a volume of the claim's class has the size, modes and labels that the claim asks for.
bool satisfies_claim(const PersistentVolume& volume, const PersistentVolumeClaim& claim);

StorageRule decode_storage_rule(StorageRule::Kind kind, const formats::Value& object);
PersistentVolumeClaim decode_claim(const formats::Value& object);
PersistentVolume decode_volume(const formats::Value& object);

}  // namespace muster::dialects
