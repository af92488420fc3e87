#include "assembly/telemetry/inquiries.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::assembly {
namespace {

constexpr Duration kAskAgain = std::chrono::seconds(15);
constexpr size_t kMostUnanswered = 16;
// An answer has a row for every node, so beyond this the oldest waits for its next turn.
constexpr size_t kMostAnswers = 512;

Advice not_yet_judged() {
  return {.reasons = {"not yet judged by an extender"}, .others = {.reason = 0}};
}

}  // namespace

std::shared_ptr<const Inquiry> Inquiries::join(const dialects::Pod& pod, WorkloadId home,
                                               bool waits, PodShape& shape) {
  Inquiry inquiry{
      fmt::format("extenders {}", static_cast<uint64_t>(home)), {}, pod.metadata, pod.spec.source};
  for (const auto& [resource, amount] : pod.spec.shape->requests)
    inquiry.advice += fmt::format(" {}={}", resource, amount);
  const auto is_named = [&](const std::string& resource) {
    return pod.spec.shape->requests[resource] > 0 ||
           std::ranges::count(pod.spec.common->extended, resource,
                              &dialects::ExtendedAsk::resource) > 0;
  };
  for (size_t index = 0; index < settings_.extenders.size(); ++index) {
    const Extender& extender = settings_.extenders[index];
    if (extender.resources.empty() || std::ranges::any_of(extender.resources, is_named))
      inquiry.extenders.push_back(index);
    for (const std::string& resource : extender.ignored_resources) shape.requests.set(resource, 0);
  }
  if (inquiry.extenders.empty() || settings_.is_simulated) return nullptr;
  shape.node_rules.advice.push_back(inquiry.advice);
  if (!waits) return nullptr;
  std::shared_ptr<Inquiry>& known = open_[inquiry.advice];
  if (known) {
    *known = std::move(inquiry);
    return known;
  }
  engine_.set_advice(inquiry.advice, not_yet_judged());
  agenda_.set(inquiry.advice, Time::min());
  return known = std::make_shared<Inquiry>(std::move(inquiry));
}

std::vector<Inquiry> Inquiries::take_due(bool asks, Time now) {
  std::vector<Inquiry> due;
  while (unanswered_ < kMostUnanswered) {
    const std::optional<std::string> name = agenda_.take_due(now);
    if (!name) break;
    if (open_.at(*name).use_count() == 1) {
      open_.erase(*name);
      std::erase(answered_, *name);
      engine_.set_advice(*name, std::nullopt);
    } else if (asks) {
      due.push_back(*open_.at(*name));
      ++unanswered_;
    } else {
      agenda_.set(*name, now + std::chrono::seconds(1));
    }
  }
  return due;
}

void Inquiries::answer(const std::string& name, const Advice& advice, Time now) {
  --unanswered_;
  engine_.set_advice(name, advice);
  agenda_.set(name, now + kAskAgain);
  std::erase(answered_, name);
  answered_.push_back(name);
  if (answered_.size() <= kMostAnswers) return;
  engine_.set_advice(answered_.front(), not_yet_judged());
  answered_.pop_front();
}

}  // namespace muster::assembly
