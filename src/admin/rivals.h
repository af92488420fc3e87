#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "admin/finding.h"

// How Kueue, Volcano and YuniKorn are known: by their usual names.
namespace muster::admin {

enum class Trace { Lease, Webhook, Image };
enum class RivalPart { Scheduler, Controllers, Admission };

struct Sign {
  Trace trace;
  std::string_view pattern;  // how a lease's or a webhook's name ends, or a part of an image's
  std::string_view rival;
  RivalPart part = RivalPart::Scheduler;
};

// Null if that name is no rival's.
const Sign* find_sign(Trace trace, std::string_view name);

struct Sighting {
  Sign sign;
  std::string object;  // "Lease kueue-system/c1f6bfd2.kueue.x-k8s.io"
};

struct Sightings {
  std::vector<Sighting> all;
  std::vector<std::string> unseen;  // the kinds that the user may not list
};

// Looks for live leases, mutating webhooks and deployments. Throws net::ApiError.
Sightings look_for_rivals(net::Client& client);

// Throws NotAllowed if it finds none but could not look everywhere, or net::ApiError.
Finding check_rivals(net::Client& client);

}  // namespace muster::admin
