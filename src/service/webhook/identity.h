#pragma once

#include <string>
#include <string_view>

#include "model/settings.h"

namespace muster::webhook {

inline constexpr const char* kIdentityRoute = "/review/identity";

// Answers an AdmissionReview of a pod, or of an object with a pod template. It stamps the object
// with the user who created it, and keeps that stamp from being changed. Throws InputError if the
// body is not a review.
std::string review_identity(std::string_view body, const Settings& settings);

}  // namespace muster::webhook
