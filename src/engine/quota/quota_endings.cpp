#include "engine/quota/quota_endings.h"

#include <algorithm>
#include <array>

namespace muster::engine {
namespace {

constexpr size_t kMaxTotals = 256;
constexpr std::array kUsageViews = {UsageView::Current, UsageView::AfterPreemption};

bool is_returned(const QuotaUsage& usage, UsageView view) {
  return usage.ends != kEndsOnDemand &&
         (view == UsageView::Current ? usage.is_current : usage.is_after_preemption);
}

}  // namespace

void QuotaEndings::Total::count(const QuotaForest& quotas, const Charges& charges, int sign) {
  for (auto [id, amount] : charges) {
    for (; quotas.cell(id).passes_on(); id = quotas.cell(id).parent) passing_[id] += sign * amount;
    arriving_[id] += sign * amount;
  }
}

// Giving an amount back to a cell, and taking it from the parent again, changes that cell alone.
void QuotaEndings::Total::append(const QuotaForest& quotas, const Charges& charges, int sign,
                                 std::vector<Charge>& returned) const {
  for (const auto& [id, amount] : arriving_) returned.push_back({id, sign * amount});
  for (const Charge& charge : charges) {
    for (CellId id = charge.cell; id != kNone; id = quotas.cell(id).parent) {
      const auto passing = passing_.find(id);
      if (passing == passing_.end()) continue;
      returned.push_back({id, sign * passing->second});
      returned.push_back({quotas.cell(id).parent, -sign * passing->second});
    }
  }
}

void QuotaEndings::count(const QuotaUsage& usage, int sign) {
  if (usage.ends == kNever || usage.charges.empty()) return;
  if (sign > 0) {
    usages_.emplace(usage.ends, &usage);
  } else {
    usages_.erase({usage.ends, &usage});
  }
  const QueueId root = quotas_.root_of(usage.charges);
  for (const UsageView view : kUsageViews) {
    if (!is_returned(usage, view)) continue;
    const auto end = totals_.upper_bound({root, view, kNever});
    for (auto later = totals_.lower_bound({root, view, usage.ends}); later != end; ++later)
      later->second.count(quotas_, usage.charges, sign);
  }
}

void QuotaEndings::go_to(std::optional<Time> time,
                         absl::FunctionRef<void(const QuotaUsage&, int)> charge) {
  const auto first_after = [&](std::optional<Time> until) {
    return until ? usages_.lower_bound({*until + Duration(1), nullptr}) : usages_.begin();
  };
  const std::optional<Time> before = std::exchange(ended_until_, time);
  const int sign = before < time ? -1 : 1;
  const auto last = first_after(std::max(before, time));
  for (auto next = first_after(std::min(before, time)); next != last; ++next) {
    charge(*next->second, sign);
    if (time) count_ended(*next->second, -sign);
  }
  if (!time) ended_.clear();
}

void QuotaEndings::count_ended(const QuotaUsage& usage, int sign) {
  for (const UsageView view : kUsageViews) {
    if (is_returned(usage, view))
      ended_[{quotas_.root_of(usage.charges), view}].count(quotas_, usage.charges, sign);
  }
}

std::vector<Charge> QuotaEndings::returned_by(Time time, UsageView view, const Charges& charges) {
  if (charges.empty() || time <= ended_until_) return {};
  if (totals_.size() > kMaxTotals) forget_all();
  const QueueId root = quotas_.root_of(charges);
  const auto [entry, added] = totals_.try_emplace({root, view, time});
  Total& total = entry->second;
  total.is_used = true;
  for (auto next = usages_.begin(); added && next != usages_.end() && next->first <= time; ++next) {
    const QuotaUsage& usage = *next->second;
    if (is_returned(usage, view) && quotas_.root_of(usage.charges) == root)
      total.count(quotas_, usage.charges, 1);
  }
  std::vector<Charge> returned;
  total.append(quotas_, charges, 1, returned);
  if (const auto ended = ended_.find({root, view}); ended != ended_.end())
    ended->second.append(quotas_, charges, -1, returned);
  return returned;
}

void QuotaEndings::forget_unused() {
  std::erase_if(totals_, [](const auto& entry) { return !entry.second.is_used; });
  for (auto& [key, total] : totals_) total.is_used = false;
}

}  // namespace muster::engine
