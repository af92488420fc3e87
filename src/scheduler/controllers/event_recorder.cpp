#include "scheduler/controllers/event_recorder.h"

#include <algorithm>

namespace muster::controllers {

void EventRecorder::inform(const cache::WorkloadEntry& about, std::string reason,
                           std::string note) {
  add(about, {.reason = std::move(reason), .note = std::move(note)});
}

void EventRecorder::warn(const cache::WorkloadEntry& about, std::string reason, std::string note) {
  add(about, {.warning = true, .reason = std::move(reason), .note = std::move(note)});
}

// A group of bare pods has no owner object, so its events go on its first pod.
void EventRecorder::add(const cache::WorkloadEntry& about, dialects::CreateEvent event) {
  if (!about.metadata()) return;
  const dialects::OwnerObject* owner = about.owner_object();
  event.kind = owner ? owner->endpoint.api->kind : "Pod";
  event.api_version = owner ? owner->endpoint.api_version() : "v1";
  event.object = *about.metadata();
  event.workload = about.key->namespaced_name();
  add(std::move(event));
}

void EventRecorder::add(dialects::CreateEvent event) {
  listener_(event);
  if (pending_.size() == kMaxPending) {
    pending_.pop_front();
    ++shed_;
  }
  pending_.push_back(std::move(event));
}

void EventRecorder::on_other_write(Time now) {
  constexpr Duration kDelay{10};
  constexpr Duration kLongestDelay{500};
  allowed_at_ =
      std::min(std::max(allowed_at_, now - kBurst * kInterval) + kDelay, now + kLongestDelay);
}

std::optional<Write> EventRecorder::next_write(Time now) {
  if (next_deadline() > now) return std::nullopt;
  allowed_at_ = std::max(allowed_at_, now - (kBurst - 1) * kInterval) + kInterval;
  Write write{std::move(pending_.front())};
  pending_.pop_front();
  return write;
}

}  // namespace muster::controllers
