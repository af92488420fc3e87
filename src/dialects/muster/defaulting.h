#pragma once

#include <string>
#include <string_view>

#include "dialects/core/job.h"
#include "dialects/frameworks/framework_job.h"
#include "model/settings.h"

namespace muster::dialects {

inline constexpr std::string_view kDefaultQueue = "default";

// What holds for the unlabelled work of a namespace.
enum class UnlabelledPolicy { Unmanaged, DefaultQueue, QueueRequired };

// What the webhook does to new work. An empty text is no change.
struct Defaulting {
  std::string queue = {};
  std::string scheduler = {};
  bool holds = false;  // a Job or a framework is suspended, and a pod or a role gated
};

// What a described kind owns is never held, since its owner is.
Defaulting defaulting_for(const Job& job, const Settings& settings, UnlabelledPolicy unlabelled,
                          const JobKinds& kinds);
Defaulting defaulting_for(const FrameworkJob& framework, UnlabelledPolicy unlabelled,
                          const JobKinds& kinds);
// For a role of a framework that is to be queued. Where its template must stay as it is, or there
// is none, the pods get the queue's label, and so an intake of their own.
Defaulting defaulting_for(const FrameworkJob& framework, const Role& role,
                          const Settings& settings);
Defaulting defaulting_for(const Pod& pod, const Settings& settings);

// Gives decoded work its intake, but for its suspension. Returns whether it is to be held.
bool apply_defaults(Job& job, const Settings& settings, UnlabelledPolicy unlabelled,
                    const JobKinds& kinds);
bool apply_defaults(FrameworkJob& framework, const Settings& settings, UnlabelledPolicy unlabelled,
                    const JobKinds& kinds);

}  // namespace muster::dialects
