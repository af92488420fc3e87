#include "tools/admin/leases.h"

#include <algorithm>

#include "clients/kube/lease.h"

namespace muster::admin {

LeaseInfo decode_lease_info(const formats::Value& object) {
  const kube::Lease::Spec spec = kube::decode_lease(object.json()).spec;
  const Time end = parse_time(spec.renew_time).value_or(Time{}) + spec.duration;
  return {object["metadata"]["namespace"].text(), object["metadata"]["name"].text(), spec.holder,
          !spec.holder.empty() && end > std::chrono::system_clock::now()};
}

std::optional<std::vector<LeaseInfo>> list_leases(http::Client& client) {
  const std::string path = collection_path(kLeaseVersion, "", "leases") +
                           "?fieldSelector=" + kube::escape("metadata.namespace!=kube-node-lease");
  std::vector<LeaseInfo> leases;
  const Listed listed = list(client, path, [&](const formats::Value& lease) {
    leases.push_back(decode_lease_info(lease));
  });
  return listed == Listed::Forbidden ? std::nullopt : std::optional(std::move(leases));
}

std::optional<std::vector<LeaseInfo>> list_own_leases(http::Client& client) {
  std::optional<std::vector<LeaseInfo>> leases = list_leases(client);
  if (!leases) return std::nullopt;
  std::erase_if(*leases, [](const LeaseInfo& lease) { return lease.name != kOwnName; });
  std::ranges::stable_partition(*leases, &LeaseInfo::is_live);
  return leases;
}

}  // namespace muster::admin
