#pragma once

#include <string>

#include "dialects/object.h"
#include "model/labels.h"
#include "objects/value.h"

namespace muster::dialects {

struct Namespace {
  Metadata metadata;
  Labels labels = {};
  Labels annotations = {};  // only Volcano's and YuniKorn's
  std::string problem = {};
};

Namespace decode_namespace(const objects::Value& object);

}  // namespace muster::dialects
