#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "dialects/catalog.h"
#include "dialects/muster/defaulting.h"

namespace muster::webhook {

// The questions that the webhook asks the scheduler.
struct SchedulerHooks {
  std::function<bool(const std::string& ns, const std::string& queue)> dispatches;
  std::function<std::string(dialects::Object work)> bid;
};

// Answers an AdmissionReview. Work gets its defaults as a patch, and an invalid queue object is
// denied. Throws InputError if the body is not a review.
std::string review(std::string_view body, const Settings& settings,
                   const dialects::Catalog& catalog, dialects::UnlabelledPolicy unlabelled,
                   const SchedulerHooks& hooks);

}  // namespace muster::webhook
