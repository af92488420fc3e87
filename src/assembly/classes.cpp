#include "assembly/classes.h"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "dialects/pod_mutation.h"
#include "dialects/pod_requests.h"

namespace muster::assembly {

using dialects::PodTemplate;

Classes::Classes(const Settings& settings) : settings_(settings) {
  set(dialects::PriorityClass{{.name = "system-cluster-critical"}, 2'000'000'000});
  set(dialects::PriorityClass{{.name = "system-node-critical"}, 2'000'001'000});
}

void Classes::set(const dialects::PriorityClass& priority_class) {
  priorities_[priority_class.metadata.name] = priority_class;
}

void Classes::set(const dialects::RuntimeClass& runtime_class) {
  runtimes_[runtime_class.metadata.name] = runtime_class;
}

void Classes::remove(const dialects::PriorityClass& priority_class) {
  priorities_.erase(priority_class.metadata.name);
}

void Classes::remove(const dialects::RuntimeClass& runtime_class) {
  runtimes_.erase(runtime_class.metadata.name);
}

void Classes::set(const dialects::LimitRange& range) {
  ranges_[range.metadata.space][range.metadata.name] = range;
}

void Classes::remove(const dialects::LimitRange& range) {
  ranges_[range.metadata.space].erase(range.metadata.name);
  if (ranges_[range.metadata.space].empty()) ranges_.erase(range.metadata.space);
}

bool Classes::lets_preempt(const std::string& priority_class) const {
  const auto known = priorities_.find(priority_class);
  return known == priorities_.end() || known->second.preempts;
}

void Classes::admit(PodTemplate& pod, const std::string& space) const {
  add_defaults(pod, space);
  if (!pod.common->priority) add_priority(pod);
  add_runtime(pod);
  if (settings_.extended_resource_toleration && pod.shape)
    dialects::tolerate_extended_resources(pod);
  // Their volumes are made wherever the pod goes.
  if (std::ranges::any_of(pod.common->claims, &dialects::ClaimUse::ephemeral))
    std::erase_if(pod.common.edit().claims, std::mem_fn(&dialects::ClaimUse::ephemeral));
}

void Classes::add_priority(PodTemplate& pod) const {
  const auto follow = [&](const dialects::PriorityClass& known) {
    pod.common.edit().priority = known.value;
    pod.common.edit().preempts = pod.common->preempts && known.preempts;
  };
  if (pod.common->priority_class.empty()) {
    const dialects::PriorityClass* usual = nullptr;
    for (const auto& [name, known] : priorities_) {
      if (known.is_default && (!usual || known.value < usual->value)) usual = &known;
    }
    if (usual) follow(*usual);
  } else if (const auto known = priorities_.find(pod.common->priority_class);
             known != priorities_.end()) {
    follow(known->second);
  } else if (pod.common->problem.empty()) {
    pod.common.edit().problem =
        fmt::format("the PriorityClass {} does not exist", pod.common->priority_class);
  }
}

// Kubernetes does not say which of several ranges counts, so it is the largest.
void Classes::add_defaults(PodTemplate& pod, const std::string& space) const {
  const auto ranges = ranges_.find(space);
  if (ranges == ranges_.end() || !pod.source || !pod.common->problem.empty()) return;
  Resources requests;
  Resources limits;
  for (const auto& [name, range] : ranges->second) {
    requests.raise_to(range.requests);
    limits.raise_to(range.limits);
  }
  objects::JsonParser parser;
  const objects::Value spec = parser.parse(*pod.source)["spec"];
  PodShape shape = *pod.shape;
  shape.requests = dialects::effective_requests(spec, {}, requests);
  pod.shape = std::make_shared<PodShape>(std::move(shape));
  pod.common.edit().limits = dialects::effective_limits(spec, limits);
}

// Most classes only name a runtime, so one that the input lacks is taken to add nothing.
void Classes::add_runtime(PodTemplate& pod) const {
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

}  // namespace muster::assembly
