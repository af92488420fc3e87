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
  // What its flavor will add. It is taken out of the answer, since the flavor may yet be another.
  Labels node_selector = {};
  Duration timeout = {};
};

// One pod before and after admission.
struct PodMutation {
  PodTemplate before;
  PodTemplate after;

  // Makes the same changes to pods of a like template, as far as they bear on where those can run.
  void apply_to(PodTemplate& pods) const;
  // Whether it did what ExtendedResourceToleration does; nothing if that had nothing to do.
  std::optional<bool> tolerates_extended_resources() const;
};

// The same for templates that admission can be expected to treat alike, such as those of a sweep.
// It holds only within one process. `pods` must have its source.
uint64_t mutation_key(const std::string& ns, const PodTemplate& pods);

// With every request and limit at zero, which no ResourceQuota is too full for. `pods` must have
// its source.
PodTemplate with_zero_requests(const PodTemplate& pods);

// Whether it asks for extended resources, and has all that the plugin below would give it.
bool has_extended_tolerations(const PodTemplate& pods);

// As the admission plugin ExtendedResourceToleration does.
void tolerate_extended_resources(PodTemplate& pods);

}  // namespace muster::dialects
