#include "scheduler/cache/pod_defaults.h"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "dialects/core/pod_mutation.h"
#include "dialects/core/pod_requests.h"

namespace muster::cache {

using dialects::PodTemplate;

PodDefaults::PodDefaults(const Settings& settings) : settings_(settings) {
  set(dialects::PriorityClass{{.name = "system-cluster-critical"}, 2'000'000'000});
  set(dialects::PriorityClass{{.name = "system-node-critical"}, 2'000'001'000});
}

void PodDefaults::set(const dialects::PriorityClass& priority_class) {
  priorities_[priority_class.metadata.name] = priority_class;
}

void PodDefaults::set(const dialects::RuntimeClass& runtime_class) {
  runtimes_[runtime_class.metadata.name] = runtime_class;
}

void PodDefaults::remove(const dialects::PriorityClass& priority_class) {
  priorities_.erase(priority_class.metadata.name);
}

void PodDefaults::remove(const dialects::RuntimeClass& runtime_class) {
  runtimes_.erase(runtime_class.metadata.name);
}

void PodDefaults::set(const dialects::LimitRange& range) {
  limit_ranges_[range.metadata.ns][range.metadata.name] = range;
}

void PodDefaults::remove(const dialects::LimitRange& range) {
  limit_ranges_[range.metadata.ns].erase(range.metadata.name);
  if (limit_ranges_[range.metadata.ns].empty()) limit_ranges_.erase(range.metadata.ns);
}

std::optional<int32_t> PodDefaults::priority_of(const dialects::PodGroup& group) const {
  if (group.priority || group.priority_class.empty()) return group.priority;
  const auto known = priorities_.find(group.priority_class);
  return known == priorities_.end() ? std::nullopt : std::optional(known->second.value);
}

bool PodDefaults::allows_preemption(const std::string& priority_class) const {
  const auto known = priorities_.find(priority_class);
  return known == priorities_.end() || known->second.preempts;
}

void PodDefaults::apply(PodTemplate& pod, const std::string& ns) const {
  add_limit_range_defaults(pod, ns);
  if (!pod.common->priority) add_priority(pod);
  add_runtime(pod);
  if (settings_.extended_resource_toleration && pod.shape)
    dialects::tolerate_extended_resources(pod);
  // An ephemeral volume is made wherever its pod is placed, so its claim constrains nothing.
  if (std::ranges::any_of(pod.common->claims, &dialects::ClaimUse::ephemeral))
    std::erase_if(pod.common.edit().claims, std::mem_fn(&dialects::ClaimUse::ephemeral));
}

void PodDefaults::add_priority(PodTemplate& pod) const {
  const auto apply_class = [&](const dialects::PriorityClass& known) {
    pod.common.edit().priority = known.value;
    pod.common.edit().preempts = pod.common->preempts && known.preempts;
  };
  if (pod.common->priority_class.empty()) {
    const dialects::PriorityClass* global_default = nullptr;
    for (const auto& [name, known] : priorities_) {
      if (known.is_default && (!global_default || known.value < global_default->value))
        global_default = &known;
    }
    if (global_default) apply_class(*global_default);
  } else if (const auto known = priorities_.find(pod.common->priority_class);
             known != priorities_.end()) {
    apply_class(known->second);
  } else if (pod.common->error.empty()) {
    pod.common.edit().error =
        fmt::format("the PriorityClass {} does not exist", pod.common->priority_class);
  }
}

// Kubernetes does not say which of several LimitRanges supplies a default, so the largest is
// assumed.
void PodDefaults::add_limit_range_defaults(PodTemplate& pod, const std::string& ns) const {
  const auto ranges = limit_ranges_.find(ns);
  if (ranges == limit_ranges_.end() || !pod.source || !pod.common->error.empty()) return;
  Resources requests;
  Resources limits;
  for (const auto& [name, range] : ranges->second) {
    requests.raise_to(range.requests);
    limits.raise_to(range.limits);
  }
  formats::JsonParser parser;
  const formats::Value spec = parser.parse(*pod.source)["spec"];
  PodShape shape = *pod.shape;
  shape.requests = dialects::effective_requests(spec, {}, requests);
  pod.shape = std::make_shared<PodShape>(std::move(shape));
  pod.common.edit().limits = dialects::effective_limits(spec, limits);
}

// Most RuntimeClasses only name a handler, so a class that the input lacks is assumed to add
// nothing.
void PodDefaults::add_runtime(PodTemplate& pod) const {
  const auto known = runtimes_.find(pod.common->runtime_class);
  if (known == runtimes_.end()) return;
  const dialects::RuntimeClass& runtime = known->second;
  PodShape shape = *pod.shape;
  shape.requests.add(runtime.overhead);
  NodeRules& rules = shape.node_rules;
  if (!runtime.node_labels.empty()) rules.required.push_back({{.labels = runtime.node_labels}});
  std::ranges::copy(runtime.tolerations, std::back_inserter(rules.tolerations));
  pod.shape = std::make_shared<PodShape>(std::move(shape));
}

}  // namespace muster::cache
