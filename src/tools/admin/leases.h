#pragma once

#include <string>
#include <vector>

#include "tools/admin/listing.h"

namespace muster::admin {

// The name of Muster's Lease and webhook configurations, and by default of its Deployment and
// account.
inline constexpr const char* kOwnName = "muster";

struct LeaseInfo {
  std::string ns;
  std::string name;
  std::string holder;
  bool is_live = false;  // it has a holder, and has not run out by this machine's clock

  std::string key() const { return ns + '/' + name; }
};

// Lists the Leases of all namespaces, except those of nodes. Returns nothing if the user may not
// list them.
std::optional<std::vector<LeaseInfo>> list_leases(http::Client& client);

// Lists Muster's own Leases, the live ones first.
std::optional<std::vector<LeaseInfo>> list_own_leases(http::Client& client);

LeaseInfo decode_lease_info(const formats::Value& object);

inline constexpr std::string_view kLeaseVersion = "coordination.k8s.io/v1";

}  // namespace muster::admin
