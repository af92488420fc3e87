#pragma once

#include <cstdint>

#include "dialects/core/pod.h"

// What the API server's admission plugins and webhooks do to a pod as it is created.
namespace muster::dialects {

// A pod to create with dryRun.
struct DryRunRequest {
  PodTemplate pods;
  OwnerReference owner = {};
  std::string owner_api_version = {};
  // The selector that the pod's flavor will add. It is removed from the answer, because the flavor
  // may still change.
  Labels node_selector = {};
  Duration timeout = {};
};

// One pod before and after admission.
struct PodMutation {
  PodTemplate before;
  PodTemplate after;

  // Applies the same changes to a similar template, as far as they affect scheduling.
  void apply_to(PodTemplate& pods) const;
  // Whether admission added the tolerations that the ExtendedResourceToleration plugin adds.
  // Returns nothing if the pod needed none.
  std::optional<bool> tolerates_extended_resources() const;
};

// A key that is equal for templates that admission can be expected to treat alike, such as those of
// a sweep. It is valid only within one process. `pods` must have its source.
uint64_t mutation_key(const std::string& ns, const PodTemplate& pods);

// The template with every request and limit set to zero, so that no ResourceQuota rejects it.
// `pods` must have its source.
PodTemplate with_zero_requests(const PodTemplate& pods);

// Whether the template requests extended resources, and already tolerates their taints.
bool has_extended_tolerations(const PodTemplate& pods);

// Adds the tolerations that the ExtendedResourceToleration admission plugin adds.
void tolerate_extended_resources(PodTemplate& pods);

}  // namespace muster::dialects
