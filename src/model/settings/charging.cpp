#include "model/settings/charging.h"

#include <algorithm>

namespace muster {

Resources ChargingSettings::charge_for(const Resources& requests) const {
  Resources charge;
  for (const Resources::Entry& request : requests) {
    const auto excludes = [&](const std::string& prefix) {
      return request.name.starts_with(prefix);
    };
    if (request.name.starts_with(kVolumes) || std::ranges::any_of(excluded_prefixes, excludes))
      continue;
    const auto rule =
        std::ranges::find(transformations, request.name, &ResourceTransformation::input);
    if (rule == transformations.end() || !rule->replaces) charge.add({request});
    if (rule == transformations.end()) continue;
    double units = to_units(request.name, request.amount);
    if (const Amount factor = requests[rule->multiplied_by]; factor > 0) {
      units *= to_units(rule->multiplied_by, factor);
    }
    for (const auto& [output, each] : rule->outputs) {
      charge.add({{output, from_units(output, units * each)}});
    }
  }
  return charge;
}

}  // namespace muster
