#include "scheduler/controllers/event_recorder.h"

#include <algorithm>
#include <utility>

#include "scheduler/controllers/owner_reference.h"

namespace muster::controllers {

void EventRecorder::inform(const cache::WorkloadEntry& about, std::string reason,
                           std::string note) {
  add(about, {.reason = std::move(reason), .note = std::move(note)});
}

void EventRecorder::warn(const cache::WorkloadEntry& about, std::string reason, std::string note) {
  add(about, {.warning = true, .reason = std::move(reason), .note = std::move(note)});
}

void EventRecorder::add(const cache::WorkloadEntry& about, dialects::CreateEvent event) {
  if (!about.metadata()) return;
  VersionedOwner owner = owner_reference_of(about);
  event.kind = std::move(owner.reference.kind);
  event.api_version = std::move(owner.api_version);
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
  return pop_write(pending_);
}

}  // namespace muster::controllers
