#pragma once

#include <optional>
#include <string_view>

#include "dialects/muster/brake.h"
#include "dialects/muster/history.h"
#include "dialects/object_meta.h"
#include "dialects/write_context.h"
#include "model/time.h"

// The writes that store Muster's own state. dialects/writes.h has the rules that all writes follow.
//
// The ConfigMaps are written by server-side apply, whether or not they exist and at any version. An
// apply names its object, so RBAC can restrict Muster to that name, which it cannot for a create.
namespace muster::dialects {

struct SaveHistory {
  static constexpr std::string_view kMetricLabel = "history";

  ObjectMeta object;
  HistoryObject history;
};

// Stores Muster's part of the brake's ConfigMap, and leaves the operator's part alone.
struct SaveBrake {
  static constexpr std::string_view kMetricLabel = "manage";

  ObjectMeta object;
  BrakeObject brake;
};

// Annotates the node of this name, at any version, with the time until which it gets no work.
struct SetNodeAside {
  static constexpr std::string_view kMetricLabel = "set_node_aside";

  ObjectMeta object;
  std::optional<Time> until = {};  // empty to remove the annotation
};

Requests encode(const SaveHistory& save, const WriteContext& context);
Requests encode(const SaveBrake& save, const WriteContext& context);
Requests encode(const SetNodeAside& mark, const WriteContext& context);

}  // namespace muster::dialects
