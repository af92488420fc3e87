#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/admin/finding.h"

// Detects Kueue, Volcano and YuniKorn in a cluster, by the usual names of their objects.
namespace muster::admin {

enum class FingerprintSource { Lease, Webhook, Image };
enum class SchedulerComponent { Scheduler, Controllers, Admission };

struct Fingerprint {
  FingerprintSource source;
  std::string_view pattern;  // the end of a lease's or webhook's name, or part of an image's
  std::string_view scheduler;
  SchedulerComponent part = SchedulerComponent::Scheduler;
};

// Returns null if the name belongs to no other scheduler.
const Fingerprint* find_fingerprint(FingerprintSource source, std::string_view name);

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
