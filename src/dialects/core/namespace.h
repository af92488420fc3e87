#pragma once

#include <string>

#include "dialects/object_meta.h"
#include "formats/value.h"
#include "model/labels.h"

namespace muster::dialects {

struct Namespace {
  ObjectMeta metadata;
  Labels labels = {};
  Labels annotations = {};  // only Volcano's and YuniKorn's
  std::string error = {};
};

Namespace decode_namespace(const formats::Value& object);

}  // namespace muster::dialects
