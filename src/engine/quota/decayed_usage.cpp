#include "engine/quota/decayed_usage.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace muster::engine {

void DecayedUsage::open(const std::string& name, double weight, const PastUsage& saved) {
  Account& labelled_lines = decayed_usage_[name];
  labelled_lines.open = true;
  labelled_lines.weight = weight;
  if (saved.as_of > labelled_lines.past.as_of) labelled_lines.past = saved;
}

void DecayedUsage::close(const std::string& name) {
  decayed_usage_[name].open = false;
  changed_.insert(name);
}

void DecayedUsage::change(const std::string& name, const std::string& resource, Amount amount) {
  decayed_usage_[name].changes[resource] += amount;
  changed_.insert(name);
}

void DecayedUsage::apply_changes(Time now) {
  for (const std::string& name : std::exchange(changed_, {})) {
    Account& labelled_lines = decayed_usage_[name];
    labelled_lines.past = advanced(labelled_lines, now);
    for (const auto& [resource, amount] : std::exchange(labelled_lines.changes, {})) {
      if ((labelled_lines.in_use[resource] += amount) == 0) labelled_lines.in_use.erase(resource);
    }
    if (!labelled_lines.open && labelled_lines.in_use.empty()) decayed_usage_.erase(name);
  }
}

void DecayedUsage::add_entry_penalty(const std::string& name, const std::string& resource,
                                     Amount amount, Time now) {
  Account& labelled_lines = decayed_usage_[name];
  labelled_lines.past = advanced(labelled_lines, now);
  labelled_lines.past.amounts[resource] +=
      decay_over(settings_.interval) * to_units(resource, amount);
}

// The fraction of past usage that decays in this time.
double DecayedUsage::decay_over(Duration time) const {
  if (time <= Duration::zero()) return 0;
  return 1 - std::exp2(-std::chrono::duration<double>(time) / settings_.half_life);
}

PastUsage DecayedUsage::advanced(const Account& labelled_lines, Time now) const {
  PastUsage past = labelled_lines.past;
  const double part = decay_over(now - std::exchange(past.as_of, std::max(now, past.as_of)));
  for (auto& [resource, units] : past.amounts) units *= 1 - part;
  for (const auto& [resource, amount] : labelled_lines.in_use) {
    past.amounts[resource] += part * to_units(resource, amount);
  }
  return past;
}

PastUsage DecayedUsage::past_usage(const std::string& name, Time now) const {
  const auto labelled_lines = decayed_usage_.find(name);
  return labelled_lines == decayed_usage_.end() ? PastUsage{.as_of = now}
                                                : advanced(labelled_lines->second, now);
}

double DecayedUsage::score(const std::string& name, Time now) const {
  const auto labelled_lines = decayed_usage_.find(name);
  if (labelled_lines == decayed_usage_.end()) return 0;
  if (labelled_lines->second.weight == 0) return std::numeric_limits<double>::infinity();
  double sum = 0;
  for (const auto& [resource, units] : advanced(labelled_lines->second, now).amounts) {
    const auto weight = settings_.weights.find(resource);
    sum += units * (weight == settings_.weights.end() ? 1 : weight->second);
  }
  return sum / labelled_lines->second.weight;
}

}  // namespace muster::engine
