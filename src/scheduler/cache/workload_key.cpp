#include "scheduler/cache/workload_key.h"

#include "dialects/core/job.h"

namespace muster::cache {

WorkloadKey WorkloadKey::of(const std::string& ns, const std::string& name, std::string_view type) {
  if (type == dialects::kJobOwner) return {ns, name, Kind::Job};
  if (type == "Pod") return {ns, name, Kind::Pod};
  return {ns, name, Kind::Other, std::string(type)};
}

}  // namespace muster::cache
