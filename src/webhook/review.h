#pragma once

#include <string>
#include <string_view>

#include "dialects/intake.h"
#include "dialects/kinds.h"

namespace muster::webhook {

// Answers an AdmissionReview: work is given its intake as a patch, and a queue object that cannot
// be used is denied. Throws InputError for a body that is no review.
std::string review(std::string_view body, const Settings& settings,
                   const dialects::Catalog& catalog, dialects::Unlabelled unlabelled);

}  // namespace muster::webhook
