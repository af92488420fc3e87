#pragma once

#include <string>
#include <string_view>

#include "dialects/core/job.h"
#include "dialects/frameworks/framework_job.h"
#include "model/settings.h"

namespace muster::dialects {

inline constexpr std::string_view kDefaultQueue = "default";

// How a namespace treats workloads that have no queue label.
enum class UnlabelledPolicy { Unmanaged, DefaultQueue, QueueRequired };

// The changes that the webhook makes to a new object. An empty string means no change.
struct Defaulting {
  std::string queue = {};
  std::string scheduler = {};
  bool holds = false;  // suspends a Job or a framework; gates a pod or a role
};

// An object that a FrameworkJob owns is never suspended, because its owner is.
Defaulting defaulting_for(const Job& job, const Settings& settings, UnlabelledPolicy unlabelled,
                          const JobKinds& kinds);
Defaulting defaulting_for(const FrameworkJob& framework, UnlabelledPolicy unlabelled,
                          const JobKinds& kinds);
// For a role of a queued framework. If the template is missing or cannot be changed, the pods get
// the queue label instead, and are then defaulted one by one.
Defaulting defaulting_for(const FrameworkJob& framework, const Role& role,
                          const Settings& settings);
Defaulting defaulting_for(const Pod& pod, const Settings& settings);

// Applies the defaults to a decoded object, except suspension. Returns whether to suspend it.
bool apply_defaults(Job& job, const Settings& settings, UnlabelledPolicy unlabelled,
                    const JobKinds& kinds);
bool apply_defaults(FrameworkJob& framework, const Settings& settings, UnlabelledPolicy unlabelled,
                    const JobKinds& kinds);

}  // namespace muster::dialects
