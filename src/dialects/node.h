#pragma once

#include <string>

#include "dialects/object.h"
#include "model/node.h"
#include "objects/value.h"

namespace muster::dialects {

struct NodeObject {
  Metadata metadata;
  Node node = {};  // offers nothing when there is a problem
  std::string problem = {};
};

NodeObject decode_node(const objects::Value& object);

}  // namespace muster::dialects
