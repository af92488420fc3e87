#include "faults/replica.h"

#include <algorithm>

namespace muster::faults {

using namespace std::chrono_literals;

Replica::Replica(const FaultScenario& scenario, const Journal& journal, const Provider& provider,
                 Random& random, Bug bug)
    : scenario_(scenario),
      journal_(journal),
      provider_(provider),
      random_(random),
      bug_(bug),
      scheduler_({.settings = distort(scenario.settings, bug)}) {
  watches_.resize(journal.streams().size());
  for (const dialects::Kind& kind : dialects::kinds()) scheduler_.set_served(kind, true);
}

void Replica::elect() {
  has_events_ = true;
  watches_.resize(journal_.streams().size(), {.must_list = false, .due = kNever});
  for (size_t kind = 0; kind < watches_.size(); ++kind) {
    const std::vector<Journal::Entry>& entries = journal_.streams()[kind].entries;
    if (bug_ != Bug::LeadsBeforeCatchingUp && stores_decisions(entries[0].object))
      watches_[kind].goal = entries.size();
  }
  report_sync_state();
  gate_.set_elected();
}

std::vector<loop::PendingWrite> Replica::run(Time now) {
  if (now < frozen_until) return {};
  watches_.resize(journal_.streams().size(), {.must_list = false, .due = kNever});
  for (size_t kind = 0; kind < watches_.size(); ++kind)
    follow(journal_.streams()[kind], watches_[kind], now);
  report_sync_state();
  if (!scenario_.groups.empty()) follow_provider(now);
  if (next_deadline() > now) return {};
  has_events_ = false;
  scheduler_.apply_changes(now);
  if (!gate_.is_open()) return {};
  scheduler_.decide(now);
  std::vector<loop::PendingWrite> writes;
  for (; in_flight_ < most_in_flight_; ++in_flight_) {
    std::optional<loop::PendingWrite> pending = scheduler_.next_write(now);
    if (!pending) break;
    writes.push_back(std::move(*pending));
  }
  // An idle replica polls for writes ever more rarely. Reasons are reviewed every few seconds,
  // which would take most of a trial's time.
  if (!writes.empty()) last_write_ = now;
  next_poll_ = now + (now - last_write_) / 4;
  return writes;
}

void Replica::follow(const Journal::Stream& stream, Watch& watch, Time now) {
  const size_t end = stream.entries.size();
  if (watch.due <= now) {
    const size_t seen = watch.seen;
    watch.seen = watch.must_list || now >= kFaultsEnd ? end : seen + 1 + random_.below(end - seen);
    if (std::exchange(watch.must_list, false)) {
      list(stream, seen);
    } else {
      for (size_t next = seen; next < watch.seen; ++next) show(stream.entries[next]);
    }
    watch.due = kNever;
    has_events_ = true;
  }
  if (watch.due != kNever || watch.seen == end) return;
  const bool has_faults = now < kFaultsEnd;
  watch.must_list = has_faults && random_.percent(scenario_.fault_rates.expiries);
  const bool stalls = has_faults && random_.percent(scenario_.fault_rates.stalls);
  watch.due =
      now + random_.up_to(stalls || watch.must_list ? random_.one_of<Duration>({2s, 45s}) : 20ms);
}

// A list shows the objects that exist, and not the last state of those that were deleted.
void Replica::list(const Journal::Stream& stream, size_t seen) {
  for (const auto& [key, index] : stream.latest) {
    if (!stream.entries[index].is_gone) show(stream.entries[index]);
  }
  for (const auto& [key, index] : stream.latest) {
    if (stream.entries[index].is_gone && index >= seen)
      scheduler_.remove(stream.entries[index].object);
  }
}

void Replica::show(const Journal::Entry& entry) {
  dialects::Object object = entry.object;
  if (!distort(object, bug_)) return;
  scheduler_.set(std::move(object));
  if (entry.is_gone) scheduler_.remove(entry.object);
}

void Replica::follow_provider(Time now) {
  if (next_reading_ <= now) {
    read_provider();
    revision_ = provider_.revision();
    next_reading_ = kNever;
  }
  if (next_reading_ == kNever && revision_ != provider_.revision())
    next_reading_ = now + random_.up_to(scenario_.settings.autoscaling.interval);
}

void Replica::read_provider() {
  std::vector<dialects::NodeGroupObject> groups;
  for (dialects::Object object : provider_.groups()) {
    distort(object, bug_);
    groups.push_back(std::get<dialects::NodeGroupObject>(std::move(object)));
  }
  scheduler_.autoscaler().set_groups(0, std::move(groups));
  has_events_ = true;
}

void Replica::answer(const loop::PendingWrite& pending, controllers::Outcome outcome, Time now) {
  using enum controllers::Outcome::Kind;
  if (bug_ == Bug::TakesSilenceForRefusal && outcome.kind == Unknown) outcome.kind = Refused;
  --in_flight_;
  // As in NodeGroupWorker, the groups are read before the outcome is delivered, and again later.
  if (std::holds_alternative<dialects::ResizeNodeGroup>(pending.write.action)) {
    read_provider();
    revision_.reset();
  }
  scheduler_.on_outcome(pending, outcome, now);
  has_events_ = true;
}

void Replica::report_sync_state() {
  for (size_t kind = 0; kind < watches_.size(); ++kind)
    gate_.set_synced(kind, !watches_[kind].must_list && watches_[kind].seen >= watches_[kind].goal);
}

Time Replica::next_deadline() const {
  Time deadline = has_events_ ? Time() : next_reading_;
  for (const Watch& watch : watches_) deadline = std::min(deadline, watch.due);
  if (gate_.is_open()) deadline = std::min(deadline, scheduler_.next_decision());
  if (gate_.is_open() && in_flight_ < most_in_flight_)
    deadline = std::min(deadline, std::max(scheduler_.next_write_time(), next_poll_));
  return std::max(deadline, frozen_until);
}

Time Replica::horizon(Time now) const {
  for (size_t kind = 0; kind < watches_.size(); ++kind) {
    const std::vector<Journal::Entry>& entries = journal_.streams()[kind].entries;
    if (watches_[kind].seen < entries.size())
      now = std::min(now, entries[watches_[kind].seen].time);
  }
  return now;
}

}  // namespace muster::faults
