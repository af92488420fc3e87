#pragma once

#include <string>

#include "dialects/object.h"
#include "model/labels.h"
#include "objects/value.h"

namespace muster::dialects {

struct Namespace {
  ObjectMeta metadata;
  Labels labels = {};
  Labels annotations = {};  // only Volcano's and YuniKorn's
  std::string error = {};
};

Namespace decode_namespace(const objects::Value& object);

}  // namespace muster::dialects
