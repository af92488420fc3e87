#pragma once

#include <string>
#include <vector>

#include "admin/listing.h"

namespace muster::admin {

// Of Muster's Lease and webhook configurations, and by default of its Deployment and account.
inline constexpr const char* kOwnName = "muster";

struct SeenLease {
  std::string space;
  std::string name;
  std::string holder;
  bool is_live = false;  // it has a holder, and has not run out by this machine's clock

  std::string key() const { return space + '/' + name; }
};

// Those of all namespaces, but for the nodes'. Nothing if the user may not list them.
std::optional<std::vector<SeenLease>> list_leases(net::Client& client);

// Those that are Muster's, the live ones first.
std::optional<std::vector<SeenLease>> list_own_leases(net::Client& client);

SeenLease see_lease(const objects::Value& object);

inline constexpr std::string_view kLeaseVersion = "coordination.k8s.io/v1";

}  // namespace muster::admin
