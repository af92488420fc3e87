#pragma once

#include <string>
#include <vector>

#include "dialects/object.h"
#include "model/node_rules.h"
#include "objects/value.h"

namespace muster::dialects {

// A PersistentVolumeClaim.
struct Claim {
  Metadata metadata;
  std::string volume = {};
  bool bound = false;
  bool lost = false;
  bool single_pod = false;  // ReadWriteOncePod
  std::string owner_uid = {};
  std::string problem = {};
};

// A PersistentVolume.
struct Volume {
  Metadata metadata;
  std::vector<NodeSelector> reach = {};  // a node must match each
  std::string problem = {};
};

Claim decode_claim(const objects::Value& object);
Volume decode_volume(const objects::Value& object);

}  // namespace muster::dialects
