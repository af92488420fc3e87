#include "scheduler/cache/scope_filter.h"

#include <concepts>

namespace muster::cache {

bool is_out_of_scope(const dialects::Object& object, const ManagedScope& managed_scope) {
  using namespace dialects;
  if (!managed_scope.is_on() || managed_scope.covers(metadata_of(object).ns)) return false;
  return std::visit(
      []<typename Type>(const Type& /*known*/) {
        return std::derived_from<Type, OwnerObject> || std::same_as<Type, KueueWorkload> ||
               std::same_as<Type, ElasticQuota> || std::same_as<Type, ProvisioningRequest> ||
               std::same_as<Type, volcano::JobFlow> || std::same_as<Type, volcano::VolcanoCommand>;
      },
      object);
}

}  // namespace muster::cache
