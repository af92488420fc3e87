#pragma once

#include <string>
#include <string_view>

#include "dialects/job.h"
#include "model/settings.h"

namespace muster::dialects {

inline constexpr std::string_view kDefaultQueue = "default";

// What holds for the unlabelled work of a namespace.
enum class Unlabelled { Free, DefaultQueue, QueueRequired };

// What the webhook does to a new Job or pod. An empty text is no change.
struct Intake {
  std::string queue = {};
  std::string scheduler = {};
  bool holds = false;  // a Job is suspended, and a pod gated
};

Intake intake_of(const Job& job, const Settings& settings, Unlabelled unlabelled);
Intake intake_of(const Pod& pod, const Settings& settings);

}  // namespace muster::dialects
