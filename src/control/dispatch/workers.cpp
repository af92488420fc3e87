#include "control/dispatch/workers.h"

namespace muster::control::dispatch {

void Workers::set(const std::string& cluster, dialects::Object object, bool exists) {
  const dialects::Submission& work = *dialects::submission_in(object);
  const auto identity =
      assembly::Identity::of(work.metadata.space, work.metadata.name, work.type());
  Copies& copies = copies_[identity];
  if (std::optional<dialects::Copy> copy = exists ? dialects::as_copy(object) : std::nullopt) {
    if (copies.insert_or_assign(cluster, std::move(*copy)).second)
      manner(cluster).expects_copy_until = {};
    news_.copies.insert(identity);
  } else if (copies.erase(cluster) > 0) {
    news_.copies.insert(identity);
  }
  if (copies.empty()) copies_.erase(identity);
}

void Workers::set_sight(const std::string& cluster, const std::string& type,
                        const std::optional<std::string>& failure, Time now) {
  std::optional<Outage>& known = outages_[cluster].try_emplace(type, Outage{now}).first->second;
  if (!failure) {
    news_.sight |= std::exchange(known, std::nullopt).has_value();
    return;
  }
  news_.sight |= !known || (known->cause.empty() && !failure->empty());
  if (!known) known = Outage{now};
  if (!failure->empty()) known->cause = *failure;
}

void Workers::forget(const std::string& cluster) {
  for (auto entry = copies_.begin(); entry != copies_.end();) {
    entry->second.erase(cluster);
    entry = entry->second.empty() ? copies_.erase(entry) : std::next(entry);
  }
  outages_.erase(cluster);
  news_.sight = true;
}

const Workers::Copies& Workers::copies_of(const assembly::Identity& work) const {
  static const Copies none;
  const auto entry = copies_.find(work);
  return entry == copies_.end() ? none : entry->second;
}

const Outage* Workers::outage(const std::string& cluster, const std::string& type, Time now) {
  const std::optional<Outage>& known =
      outages_[cluster].try_emplace(type, Outage{now}).first->second;
  return known ? &*known : nullptr;
}

}  // namespace muster::control::dispatch
