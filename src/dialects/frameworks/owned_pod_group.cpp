#include "dialects/frameworks/owned_pod_group.h"

#include <algorithm>

namespace muster::dialects {
namespace {

// Only the group's `minResources` says what a driver's executors will need. The amount beyond the
// driver's own is cut into pods of at most the driver's size, with one accelerator to a pod.
void add_executors(FrameworkJob& driver, const Resources& all) {
  constexpr int64_t kMostPieces = 1000;
  const Resources& own = driver.roles[0].pods.shape->requests;
  int64_t pieces = 0;
  for (const auto& [resource, amount] : all) {
    const Amount unit = is_accelerator(resource) ? 1 : own[resource];
    if (unit > 0) pieces = std::max(pieces, (amount - own[resource] + unit - 1) / unit);
  }
  if (pieces == 0) return;
  pieces = std::min(pieces, kMostPieces);
  Role& executors = driver.roles[1];
  PodShape shape = *executors.pods.shape;
  shape.requests = {};
  for (const auto& [resource, amount] : all)
    shape.requests.set(resource, std::max<Amount>(0, amount - own[resource]) / pieces);
  shape.requests.set(kPods, 1);
  executors.pods.shape = std::make_shared<PodShape>(std::move(shape));
  executors.replicas = executors.minimum = static_cast<int>(pieces);
  executors.budget = executors.pods.shape->requests.times(pieces);
}

}  // namespace

FrameworkJob with_owned_pod_group(FrameworkJob framework, const PodGroup& group) {
  const GroupOptions& options = *group.options;
  if (options.topology != TopologyRequest{}) framework.topology = options.topology;
  if (framework.is_driver()) {
    add_executors(framework, options.min_resources);
  } else if (framework.gang == GangMode::Whole && group.minimum > 0) {
    for (Role& role : framework.roles) {
      const auto least = options.role_minimums.find(role.name);
      if (least == options.role_minimums.end()) continue;
      role.own_minimum = role.minimum = std::min(least->second, role.count());
    }
    set_minimum(framework.roles, group.minimum);
  }
  return framework;
}

}  // namespace muster::dialects
