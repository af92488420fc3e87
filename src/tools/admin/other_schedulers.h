#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/admin/finding.h"

// How Kueue, Volcano and YuniKorn are known: by their usual names.
namespace muster::admin {

enum class FingerprintSource { Lease, Webhook, Image };
enum class SchedulerComponent { Scheduler, Controllers, Admission };

struct Fingerprint {
  FingerprintSource source;
  std::string_view pattern;  // how a lease's or a webhook's name ends, or a part of an image's
  std::string_view scheduler;
  SchedulerComponent part = SchedulerComponent::Scheduler;
};

// Null if that name is no rival's.
const Fingerprint* find_fingerprint(FingerprintSource fingerprint_source, std::string_view name);

struct Detection {
  Fingerprint fingerprint;
  std::string object;  // "Lease kueue-system/c1f6bfd2.kueue.x-k8s.io"
};

struct Detections {
  std::vector<Detection> all;
  std::vector<std::string> unseen;  // the kinds that the user may not list
};

// Looks for live leases, mutating webhooks and deployments. Throws http::ApiError.
Detections detect_other_schedulers(http::Client& client);

// Throws NotAllowed if it finds none but could not look everywhere, or http::ApiError.
Finding check_other_schedulers(http::Client& client);

}  // namespace muster::admin
