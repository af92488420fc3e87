#include "sim/implied_requests.h"

#include <set>

namespace muster::sim {
namespace {

std::set<std::string_view> unlisted_resources(const std::vector<Scenario::TimedChange>& changes) {
  std::set<std::string_view> unlisted;
  for (const Scenario::TimedChange& change : changes) {
    const auto* object = std::get_if<dialects::NodeObject>(&change.object);
    if (!object || change.deletes) continue;
    for (const std::string_view resource : {kCpu, kMemory}) {
      if (object->node.allocatable[resource] == 0) unlisted.insert(resource);
    }
  }
  return unlisted;
}

void drop_from(dialects::Role& role, const std::set<std::string_view>& unlisted) {
  PodShape shape = *role.pods.shape;
  for (const std::string& resource : role.implied_resources) {
    if (unlisted.contains(resource)) shape.requests.set(resource, 0);
  }
  role.pods.shape = std::make_shared<PodShape>(std::move(shape));
}

}  // namespace

void drop_unlisted_requests(std::vector<Scenario::TimedChange>& changes) {
  const std::set<std::string_view> unlisted = unlisted_resources(changes);
  if (unlisted.empty()) return;
  for (Scenario::TimedChange& change : changes) {
    auto* framework = std::get_if<dialects::FrameworkJob>(&change.object);
    if (!framework) continue;
    for (dialects::Role& role : framework->roles) drop_from(role, unlisted);
  }
}

}  // namespace muster::sim
