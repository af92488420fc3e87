#pragma once

#include <map>
#include <string>

#include "dialects/classes.h"
#include "dialects/pod.h"
#include "model/settings.h"

namespace muster::assembly {

// What the API server adds to a new pod, for templates and for the simulator. A pod that exists has
// all of it already.
class Classes {
 public:
  explicit Classes(const Settings& settings);

  void set(const dialects::PriorityClass& priority_class);
  void set(const dialects::RuntimeClass& runtime_class);
  void remove(const dialects::PriorityClass& priority_class);
  void remove(const dialects::RuntimeClass& runtime_class);

  void set(const dialects::LimitRange& range);
  void remove(const dialects::LimitRange& range);

  bool lets_preempt(const std::string& priority_class) const;
  void admit(dialects::PodTemplate& pod, const std::string& space) const;

 private:
  void add_priority(dialects::PodTemplate& pod) const;
  void add_runtime(dialects::PodTemplate& pod) const;
  void add_defaults(dialects::PodTemplate& pod, const std::string& space) const;

  const Settings& settings_;
  std::map<std::string, dialects::PriorityClass> priorities_;
  std::map<std::string, dialects::RuntimeClass> runtimes_;
  std::map<std::string, std::map<std::string, dialects::LimitRange>>
      ranges_;  // by namespace and name
};

}  // namespace muster::assembly
