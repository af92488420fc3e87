#include "scheduler/controllers/owner_reference.h"

namespace muster::controllers {

VersionedOwner owner_reference_of(const cache::WorkloadEntry& entry) {
  const dialects::ObjectMeta& metadata = *entry.metadata();
  const dialects::OwnerObject* owner = entry.owner_object();
  if (!owner) return {{"Pod", metadata.name, metadata.uid}, "v1"};
  return {{owner->endpoint.api->kind, metadata.name, metadata.uid}, owner->endpoint.api_version()};
}

}  // namespace muster::controllers
