#include "control/announcer.h"

#include <algorithm>

namespace muster::control {

void Announcer::inform(const assembly::Assembly& about, std::string reason, std::string note) {
  add(about, {.reason = std::move(reason), .note = std::move(note)});
}

void Announcer::warn(const assembly::Assembly& about, std::string reason, std::string note) {
  add(about, {.warning = true, .reason = std::move(reason), .note = std::move(note)});
}

// A bare group has no object of its own, so its first pod stands for it.
void Announcer::add(const assembly::Assembly& about, Announce event) {
  if (!about.object()) return;
  const dialects::Submission* owner = about.submission();
  event.kind = owner ? owner->endpoint.api->kind : "Pod";
  event.api_version = owner ? owner->endpoint.api_version() : "v1";
  event.object = *about.object();
  event.workload = about.identity->key();
  add(std::move(event));
}

void Announcer::add(Announce event) {
  listener_(event);
  if (waiting_.size() == kMaxWaiting) {
    waiting_.pop_front();
    ++shed_;
  }
  waiting_.push_back(std::move(event));
}

void Announcer::give_way(Time now) {
  constexpr Duration kDelay{10};
  constexpr Duration kLongestDelay{500};
  allowed_at_ =
      std::min(std::max(allowed_at_, now - kBurst * kInterval) + kDelay, now + kLongestDelay);
}

std::optional<Write> Announcer::next(Time now) {
  if (wake() > now) return std::nullopt;
  allowed_at_ = std::max(allowed_at_, now - (kBurst - 1) * kInterval) + kInterval;
  Write write{std::move(waiting_.front())};
  waiting_.pop_front();
  return write;
}

}  // namespace muster::control
