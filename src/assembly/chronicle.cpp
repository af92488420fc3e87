#include "assembly/chronicle.h"

#include <algorithm>

namespace muster::assembly {
namespace {

using dialects::Fate;
using dialects::History;

// None until they are a quarter too many, so that this is rare.
template <typename Entries, typename Rank>
std::vector<std::string> lowest_beyond(size_t limit, const Entries& entries, const Rank& rank_of) {
  if (entries.size() <= limit + limit / 4) return {};
  std::vector<std::pair<decltype(rank_of(*entries.begin())), const std::string*>> ranked;
  ranked.reserve(entries.size());
  for (const auto& entry : entries) ranked.emplace_back(rank_of(entry), &entry.first);
  std::ranges::stable_sort(ranked, {}, [](const auto& one) { return one.first; });
  std::vector<std::string> keys;
  for (const auto& [rank, key] : std::span(ranked).first(ranked.size() - limit))
    keys.push_back(*key);
  return keys;
}

}  // namespace

History& Chronicle::history_for(const std::string& space) {
  const auto [entry, added] = histories_.try_emplace(space);
  if (added) entry->second.metadata = {space, std::string(dialects::kHistoryName)};
  return entry->second;
}

void Chronicle::merge(const History& saved) {
  History& history = history_for(saved.metadata.space);
  history.is_newer = saved.is_newer;
  for (const auto& [name, outcome] : saved.outcomes) {
    History::Outcome& known = history.outcomes.try_emplace(name, outcome).first->second;
    if (outcome.created > known.created) known = outcome;
  }
  for (const auto& [likeness, times] : saved.run_times) {
    const auto [known, added] = history.run_times.try_emplace(likeness, times);
    if (!added && times.updated <= known->second.updated) continue;
    known->second = times;
    tell_engine(history, likeness);
  }
  trim(history);
}

void Chronicle::forget(const std::string& space) {
  const auto entry = histories_.extract(space);
  if (!entry) return;
  const std::string prefix = space + '/';
  for (const auto& [likeness, times] : entry.mapped().run_times) {
    engine_.set_run_times(prefix + likeness, {});
  }
}

// That work is under way matters only to those who wait for it, or if its name has a past.
void Chronicle::note(const Identity& workload, const History::Outcome& outcome) {
  const bool has_ended = outcome.fate == Fate::Succeeded || outcome.fate == Fate::Failed;
  const bool is_awaited = outcome.fate == Fate::Started && dependencies_.is_awaited(workload.key());
  if (!has_ended && !is_awaited && !fate_of(workload.space, workload.name)) return;
  History& history = history_for(workload.space);
  if (std::exchange(history.outcomes[workload.name], outcome) == outcome) return;
  unsaved_.insert(workload.space);
  trim(history);
}

void Chronicle::note_run_time(const std::string& space, const std::string& likeness, Duration time,
                              Time now) {
  History& history = history_for(space);
  History::RunTimes& times = history.run_times[likeness];
  times.updated = now;
  times.latest.push_back(time);
  if (times.latest.size() > kMaxRunTimes) times.latest.erase(times.latest.begin());
  tell_engine(history, likeness);
  unsaved_.insert(space);
  trim(history);
}

void Chronicle::tell_engine(const History& history, const std::string& likeness) {
  engine_.set_run_times(history.metadata.space + '/' + likeness,
                        history.run_times.at(likeness).latest);
}

void Chronicle::trim(History& history) {
  const std::string prefix = history.metadata.space + '/';
  const auto worth = [&](const auto& entry) {
    return std::pair(dependencies_.is_awaited(prefix + entry.first), entry.second.created);
  };
  for (const std::string& name : lowest_beyond(kMaxOutcomes, history.outcomes, worth)) {
    history.outcomes.erase(name);
  }
  const auto updated = [](const auto& entry) { return entry.second.updated; };
  for (const std::string& likeness : lowest_beyond(kMaxLikenesses, history.run_times, updated)) {
    history.run_times.erase(likeness);
    engine_.set_run_times(prefix + likeness, {});
  }
}

std::optional<Fate> Chronicle::fate_of(const std::string& space, const std::string& name) const {
  const History* known = history(space);
  if (!known || !known->outcomes.contains(name)) return std::nullopt;
  return known->outcomes.at(name).fate;
}

const History* Chronicle::history(const std::string& space) const {
  const auto entry = histories_.find(space);
  return entry == histories_.end() ? nullptr : &entry->second;
}

}  // namespace muster::assembly
