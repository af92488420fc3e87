#include "service/usage_meter.h"

#include <algorithm>

namespace muster::service {
namespace {

double metered_seconds(Time from, Time to) {
  return from < to ? std::chrono::duration<double>(to - from).count() : 0;
}

// The fraction of a queue's accelerators that is borrowed. No single workload is the borrower, so
// the same fraction applies to all the workloads of the queue.
double borrowed_fraction(const std::string& name, const engine::QuotaForest& quotas) {
  const engine::QueueId queue = quotas.find(name);
  if (queue == engine::kNone || quotas.parent(queue) == engine::kNone) return 0;
  double used = 0;
  double borrowed = 0;
  for (const engine::CellId id : quotas.cells_of(queue)) {
    if (!is_accelerator(quotas.resource_of(id))) continue;
    const Amount use = quotas.cell(id).use(engine::UsageView::Current);
    const auto scale = static_cast<double>(quotas.scale(id));
    used += static_cast<double>(use) / scale;
    borrowed += static_cast<double>(std::max<Amount>(0, use - quotas.cell(id).nominal)) / scale;
  }
  return used > 0 ? borrowed / used : 0;
}

// Terminating pods count, since they still keep other pods from their accelerators.
double accelerators_in_use(const cache::WorkloadEntry& entry) {
  AcceleratorCount held;
  for (const auto& [id, record] : entry.pods) {
    if (record->pod.bound() && !record->pod.ended()) held.add(record->shape());
  }
  return held.accelerators();
}

}  // namespace

UsageMeter::AccountKey UsageMeter::key_of(const cache::WorkloadEntry& entry,
                                          const cache::CacheView& cache,
                                          const engine::Engine& engine) {
  const std::string* user = entry.user();
  const cache::WorkloadEntry* parent =
      entry.as_child ? cache.workload(entry.as_child->parent) : nullptr;
  if (!user && parent) user = parent->user();
  AccountKey key{{}, entry.key->ns, user ? *user : entry.key->ns};
  const Workload* workload = engine.workload(entry.id);
  if (const Admission* admission = entry.recorded_admission()) {
    key.queue = admission->queue;
  } else if (workload && workload->queue_binding) {
    key.queue = workload->queue_binding->queue;
  }
  return key;
}

UsageMeter::Account& UsageMeter::account_of(AccountKey key, Time now) {
  if (accounts_.size() >= kMostAccounts && !accounts_.contains(key)) key.user = "(others)";
  Account& account = accounts_.try_emplace(std::move(key), Account{now}).first->second;
  account.last_used = now;
  return account;
}

void UsageMeter::sample(const cache::CacheView& cache, const engine::Engine& engine, Time now) {
  // The time before the first sample is counted by the previous leader.
  if (sampled_at_ == kNever) sampled_at_ = now;
  if (now < sampled_at_ + kInterval) return;
  const double seconds = metered_seconds(std::exchange(sampled_at_, now), now);
  std::map<AccountKey, double> held;
  for (const auto& [workload_key, assembly] : cache.workloads()) {
    if (!assembly.is_ours || std::ssize(assembly.pods) == assembly.waiting_pods) continue;
    if (const double accelerators = accelerators_in_use(assembly); accelerators > 0)
      held[key_of(assembly, cache, engine)] += accelerators;
  }
  const std::scoped_lock lock(mutex_);
  std::erase_if(accounts_,
                [&](const auto& entry) { return entry.second.last_used + kLongestIdle < now; });
  for (const auto& [key, accelerators] : held) {
    const double borrowing = borrowed_fraction(key.queue, engine.quotas());
    Account& account = account_of(key, now);
    account.owned += accelerators * seconds * (1 - borrowing);
    account.borrowed += accelerators * seconds * borrowing;
  }
}

// The start time comes from the pod, so a run that began under another leader counts in full.
void UsageMeter::on_write_sent(const controllers::Write& write, const cache::CacheView& cache,
                               const engine::Engine& engine, Time now) {
  const auto* evict = std::get_if<dialects::Evict>(&write.action);
  const cache::PodRecord* record = evict ? cache.pod(evict->object.key()) : nullptr;
  if (!record || !record->running() || !record->entry || !record->entry->is_ours) return;
  const Time started = std::min(now, record->pod.started);
  const Workload* workload = engine.workload(record->entry->id);
  const Time saved = workload ? workload->timing.checkpoints.last(started, now) : started;
  const double loss = cache.accelerators_of(*record) * metered_seconds(saved, now);
  if (loss > 0) losses_[evict->object.uid] = {key_of(*record->entry, cache, engine), loss};
}

void UsageMeter::on_outcome(const controllers::Write& write, const controllers::Outcome& outcome,
                            Time now) {
  const auto* evict = std::get_if<dialects::Evict>(&write.action);
  if (!evict) return;
  const auto loss = losses_.extract(evict->object.uid);
  // A failed deletion is retried, and counted then. A pod that could not be marked as disrupted is
  // stopped regardless, so that loss counts.
  if (!loss || (evict->deletes && outcome.kind != controllers::Outcome::Kind::Done)) return;
  const std::scoped_lock lock(mutex_);
  account_of(loss.mapped().first, now).lost += loss.mapped().second;
}

std::vector<prometheus::MetricFamily> UsageMeter::collect() const {
  std::unique_lock lock(mutex_);
  const std::map<AccountKey, Account> accounts = accounts_;
  lock.unlock();
  std::vector<prometheus::MetricFamily> families;
  if (accounts.empty()) return families;
  families.push_back({std::string(kUsageMetric),
                      "Time that pods held accelerators, owned or borrowed; and of that, lost.",
                      prometheus::MetricType::Counter,
                      {}});
  for (const auto& [key, account] : accounts) {
    const std::string since = std::to_string(account.since.time_since_epoch().count());
    for (const auto& [use, seconds] :
         {std::pair("owned", account.owned), std::pair("borrowed", account.borrowed),
          std::pair("lost", account.lost)}) {
      prometheus::ClientMetric& series = families[0].metric.emplace_back();
      series.label = {{"queue", key.queue},
                      {"namespace", key.ns},
                      {"user", key.user},
                      {"use", use},
                      {"since", since}};
      series.counter.value = seconds;
    }
  }
  return families;
}

}  // namespace muster::service
