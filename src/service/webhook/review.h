#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "dialects/catalog.h"
#include "dialects/muster/defaulting.h"

namespace muster::webhook {

// What only the scheduler knows.
struct SchedulerHooks {
  std::function<bool(const std::string& ns, const std::string& queue)> dispatches;
  std::function<std::string(dialects::Object work)> bid;
};

// Answers an AdmissionReview: work is given its intake as a patch, and a queue object that cannot
// be used is denied. Throws InputError for a body that is no review.
std::string review(std::string_view body, const Settings& settings,
                   const dialects::Catalog& catalog, dialects::UnlabelledPolicy unlabelled,
                   const SchedulerHooks& hooks);

}  // namespace muster::webhook
