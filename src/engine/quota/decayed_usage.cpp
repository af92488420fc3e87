#include "engine/quota/decayed_usage.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace muster::engine {

void DecayedUsage::open(const std::string& name, double weight, const PastUsage& saved) {
  Account& account = accounts_[name];
  account.open = true;
  account.weight = weight;
  if (saved.as_of > account.past.as_of) account.past = saved;
}

void DecayedUsage::close(const std::string& name) {
  accounts_[name].open = false;
  changed_.insert(name);
}

void DecayedUsage::change(const std::string& name, const std::string& resource, Amount amount) {
  accounts_[name].changes[resource] += amount;
  changed_.insert(name);
}

void DecayedUsage::apply_changes(Time now) {
  for (const std::string& name : std::exchange(changed_, {})) {
    Account& account = accounts_[name];
    account.past = advanced(account, now);
    for (const auto& [resource, amount] : std::exchange(account.changes, {})) {
      if ((account.in_use[resource] += amount) == 0) account.in_use.erase(resource);
    }
    if (!account.open && account.in_use.empty()) accounts_.erase(name);
  }
}

void DecayedUsage::add_entry_penalty(const std::string& name, const std::string& resource,
                                     Amount amount, Time now) {
  Account& account = accounts_[name];
  account.past = advanced(account, now);
  account.past.amounts[resource] += decay_over(settings_.interval) * to_units(resource, amount);
}

// The fraction of past usage that decays in this time.
double DecayedUsage::decay_over(Duration time) const {
  if (time <= Duration::zero()) return 0;
  return 1 - std::exp2(-std::chrono::duration<double>(time) / settings_.half_life);
}

PastUsage DecayedUsage::advanced(const Account& account, Time now) const {
  PastUsage past = account.past;
  const double part = decay_over(now - std::exchange(past.as_of, std::max(now, past.as_of)));
  for (auto& [resource, units] : past.amounts) units *= 1 - part;
  for (const auto& [resource, amount] : account.in_use) {
    past.amounts[resource] += part * to_units(resource, amount);
  }
  return past;
}

PastUsage DecayedUsage::past_usage(const std::string& name, Time now) const {
  const auto account = accounts_.find(name);
  return account == accounts_.end() ? PastUsage{.as_of = now} : advanced(account->second, now);
}

double DecayedUsage::score(const std::string& name, Time now) const {
  const auto account = accounts_.find(name);
  if (account == accounts_.end()) return 0;
  if (account->second.weight == 0) return std::numeric_limits<double>::infinity();
  double sum = 0;
  for (const auto& [resource, units] : advanced(account->second, now).amounts) {
    const auto weight = settings_.weights.find(resource);
    sum += units * (weight == settings_.weights.end() ? 1 : weight->second);
  }
  return sum / account->second.weight;
}

}  // namespace muster::engine
