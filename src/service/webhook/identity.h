#pragma once

#include <string>
#include <string_view>

#include "model/settings.h"

namespace muster::webhook {

inline constexpr const char* kIdentityRoute = "/review/identity";

// Answers an AdmissionReview of a pod, or of what a controller makes pods from: it is stamped with
// whoever created it, and that stamp is kept. Throws InputError for a body that is no review.
std::string review_identity(std::string_view body, const Settings& settings);

}  // namespace muster::webhook
