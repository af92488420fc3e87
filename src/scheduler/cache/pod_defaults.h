#pragma once

#include <map>
#include <optional>
#include <string>

#include "dialects/core/classes.h"
#include "dialects/core/pod.h"
#include "dialects/core/pod_group.h"
#include "model/settings.h"

namespace muster::cache {

// What the API server's admission plugins add to a pod when it is created: its priority, its
// RuntimeClass's overhead and constraints, and LimitRange defaults. Only templates and simulated
// pods need these, since a real pod already has them.
class PodDefaults {
 public:
  explicit PodDefaults(const Settings& settings);

  void set(const dialects::PriorityClass& priority_class);
  void set(const dialects::RuntimeClass& runtime_class);
  void remove(const dialects::PriorityClass& priority_class);
  void remove(const dialects::RuntimeClass& runtime_class);

  void set(const dialects::LimitRange& range);
  void remove(const dialects::LimitRange& range);

  // The group's own priority, or else that of its PriorityClass. Nothing if it has neither.
  std::optional<int32_t> priority_of(const dialects::PodGroup& group) const;
  bool allows_preemption(const std::string& priority_class) const;
  void apply(dialects::PodTemplate& pod, const std::string& ns) const;

 private:
  void add_priority(dialects::PodTemplate& pod) const;
  void add_runtime(dialects::PodTemplate& pod) const;
  void add_limit_range_defaults(dialects::PodTemplate& pod, const std::string& ns) const;

  const Settings& settings_;
  std::map<std::string, dialects::PriorityClass> priorities_;
  std::map<std::string, dialects::RuntimeClass> runtimes_;
  std::map<std::string, std::map<std::string, dialects::LimitRange>>
      limit_ranges_;  // by namespace and name
};

}  // namespace muster::cache
