#include "scheduler/cache/telemetry/extender_calls.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::cache {
namespace {

constexpr Duration kAskAgain = std::chrono::seconds(15);
constexpr size_t kMostUnanswered = 16;
// A result has a row for every node. Beyond this many, the oldest is dropped until its call is
// repeated.
constexpr size_t kMostAnswers = 512;

NodeVerdicts no_node_until_answered() {
  return {.reasons = {"not yet judged by an extender"}, .others = {.reason = 0}};
}

}  // namespace

std::shared_ptr<const ExtenderCall> ExtenderCalls::add_pod(const dialects::Pod& pod,
                                                           WorkloadId workload, bool waits,
                                                           PodShape& shape) {
  ExtenderCall call{fmt::format("extenders {}", static_cast<uint64_t>(workload)),
                    {},
                    pod.metadata,
                    pod.spec.source};
  for (const auto& [resource, amount] : pod.spec.shape->requests)
    call.key += fmt::format(" {}={}", resource, amount);
  const auto is_named = [&](const std::string& resource) {
    return pod.spec.shape->requests[resource] > 0 ||
           std::ranges::count(pod.spec.common->extended_requests, resource,
                              &dialects::ExtendedResourceRequest::resource) > 0;
  };
  for (size_t index = 0; index < settings_.extenders.size(); ++index) {
    const ExtenderSettings& extender = settings_.extenders[index];
    if (extender.resources.empty() || std::ranges::any_of(extender.resources, is_named))
      call.extenders.push_back(index);
    for (const std::string& resource : extender.ignored_resources) shape.requests.set(resource, 0);
  }
  if (call.extenders.empty() || settings_.is_simulated) return nullptr;
  shape.node_rules.verdict_names.push_back(call.key);
  if (!waits) return nullptr;
  std::shared_ptr<ExtenderCall>& known = open_[call.key];
  if (known) {
    *known = std::move(call);
    return known;
  }
  engine_.set_node_verdicts(call.key, no_node_until_answered());
  timers_.set(call.key, Time::min());
  return known = std::make_shared<ExtenderCall>(std::move(call));
}

std::vector<ExtenderCall> ExtenderCalls::take_due(bool asks, Time now) {
  std::vector<ExtenderCall> due;
  while (unanswered_ < kMostUnanswered) {
    const std::optional<std::string> name = timers_.take_due(now);
    if (!name) break;
    if (open_.at(*name).use_count() == 1) {
      open_.erase(*name);
      std::erase(answered_, *name);
      engine_.set_node_verdicts(*name, std::nullopt);
    } else if (asks) {
      due.push_back(*open_.at(*name));
      ++unanswered_;
    } else {
      timers_.set(*name, now + std::chrono::seconds(1));
    }
  }
  return due;
}

void ExtenderCalls::record_result(const std::string& name, const NodeVerdicts& verdicts, Time now) {
  --unanswered_;
  engine_.set_node_verdicts(name, verdicts);
  timers_.set(name, now + kAskAgain);
  std::erase(answered_, name);
  answered_.push_back(name);
  if (answered_.size() <= kMostAnswers) return;
  engine_.set_node_verdicts(answered_.front(), no_node_until_answered());
  answered_.pop_front();
}

}  // namespace muster::cache
