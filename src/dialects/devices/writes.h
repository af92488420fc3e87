#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/devices/dra.h"
#include "dialects/object_meta.h"
#include "dialects/write_context.h"

// The writes that give a pod its devices through DRA. dialects/writes.h has the rules that all
// writes follow.
namespace muster::dialects {

// Creates the ResourceClaim for a pod's extended resources.
struct CreateResourceClaim {
  static constexpr std::string_view kMetricLabel = "manage";

  ObjectMeta object;
  std::string manifest;  // as JSON
};

// One step in allocating a ResourceClaim's devices, or in deallocating them.
struct EditResourceClaim {
  enum class Verb {
    Protect,  // sets the finalizers
    Reserve,  // sets `reservedFor`, and the allocation if one is given
    Free,     // sets `reservedFor`, and clears the allocation
  };

  static constexpr std::string_view kMetricLabel = "edit_claim";

  ObjectMeta object;
  Verb verb = Verb::Protect;
  std::vector<std::string> finalizers = {};
  std::vector<ClaimConsumer> consumers = {};
  std::optional<ClaimAllocation> allocation = {};
  std::string json = {};  // `allocation`, encoded
};

// Sets a pod's `extendedResourceClaimStatus`, which tells the kubelet what claim serves the pod's
// extended resources.
struct SetExtendedClaim {
  static constexpr std::string_view kMetricLabel = "name_claim";

  ObjectMeta object;
  std::string claim = {};  // empty to clear the field
  std::vector<ExtendedResourceRequest> asks = {};
};

Requests encode(const CreateResourceClaim& create, const WriteContext& context);
Requests encode(const EditResourceClaim& edit, const WriteContext& context);
Requests encode(const SetExtendedClaim& change, const WriteContext& context);

}  // namespace muster::dialects
