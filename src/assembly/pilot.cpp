#include "assembly/pilot.h"

#include <concepts>

namespace muster::assembly {

bool is_left_out(const dialects::Object& object, const Pilot& pilot) {
  using namespace dialects;
  if (!pilot.is_on() || pilot.covers(metadata_of(object).space)) return false;
  return std::visit(
      []<typename Type>(const Type& /*known*/) {
        return std::derived_from<Type, Submission> || std::same_as<Type, WorkloadObject> ||
               std::same_as<Type, ElasticQuota> || std::same_as<Type, ProvisioningRequest> ||
               std::same_as<Type, volcano::JobFlow> || std::same_as<Type, volcano::Command>;
      },
      object);
}

}  // namespace muster::assembly
