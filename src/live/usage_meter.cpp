#include "live/usage_meter.h"

#include <algorithm>

namespace muster::live {
namespace {

double metered_seconds(Time from, Time to) {
  return from < to ? std::chrono::duration<double>(to - from).count() : 0;
}

// No workload is the one that borrows, so all of a queue's bear this part alike.
double metered_borrowing(const std::string& name, const engine::QuotaForest& quotas) {
  const engine::QueueId queue = quotas.find(name);
  if (queue == engine::kNone || quotas.parent(queue) == engine::kNone) return 0;
  double used = 0;
  double borrowed = 0;
  for (const engine::CellId id : quotas.cells_of(queue)) {
    if (!is_accelerator(quotas.resource_of(id))) continue;
    const Amount use = quotas.cell(id).use(engine::Tense::Present);
    const auto grain = static_cast<double>(quotas.grain(id));
    used += static_cast<double>(use) / grain;
    borrowed += static_cast<double>(std::max<Amount>(0, use - quotas.cell(id).entitled)) / grain;
  }
  return used > 0 ? borrowed / used : 0;
}

// A pod that is on its way out still keeps others from its accelerators.
double metered_accelerators(const assembly::Assembly& assembly) {
  AcceleratorCount held;
  for (const auto& [id, record] : assembly.pods) {
    if (record->pod.bound() && !record->pod.ended()) held.add(record->shape());
  }
  return held.accelerators();
}

}  // namespace

UsageMeter::Payer UsageMeter::payer_of(const assembly::Assembly& assembly,
                                       const assembly::Assembler& cache,
                                       const engine::Engine& engine) {
  const std::string* user = assembly.user();
  const assembly::Assembly* parent =
      assembly.annex ? cache.assembly(assembly.annex->parent) : nullptr;
  if (!user && parent) user = parent->user();
  Payer payer{{}, assembly.identity->space, user ? *user : assembly.identity->space};
  const Workload* workload = engine.workload(assembly.id);
  if (const Admission* admission = assembly.recorded_admission()) {
    payer.queue = admission->queue;
  } else if (workload && workload->enrolment) {
    payer.queue = workload->enrolment->queue;
  }
  return payer;
}

UsageMeter::Account& UsageMeter::account_of(Payer payer, Time now) {
  if (accounts_.size() >= kMostAccounts && !accounts_.contains(payer)) payer.user = "(others)";
  Account& account = accounts_.try_emplace(std::move(payer), Account{now}).first->second;
  account.last_used = now;
  return account;
}

void UsageMeter::sample(const assembly::Assembler& cache, const engine::Engine& engine, Time now) {
  // What came before is the last leader's to count.
  if (sampled_at_ == kNever) sampled_at_ = now;
  if (now < sampled_at_ + kInterval) return;
  const double seconds = metered_seconds(std::exchange(sampled_at_, now), now);
  std::map<Payer, double> held;
  for (const auto& [identity, assembly] : cache.assemblies()) {
    if (!assembly.ours || std::ssize(assembly.pods) == assembly.waiting_pods) continue;
    if (const double accelerators = metered_accelerators(assembly); accelerators > 0)
      held[payer_of(assembly, cache, engine)] += accelerators;
  }
  const std::scoped_lock lock(mutex_);
  std::erase_if(accounts_,
                [&](const auto& entry) { return entry.second.last_used + kLongestIdle < now; });
  for (const auto& [payer, accelerators] : held) {
    const double borrowing = metered_borrowing(payer.queue, engine.quotas());
    Account& account = account_of(payer, now);
    account.owned += accelerators * seconds * (1 - borrowing);
    account.borrowed += accelerators * seconds * borrowing;
  }
}

// The pod says when it started, so a run that began under another leader counts too.
void UsageMeter::note_sent(const control::Write& write, const assembly::Assembler& cache,
                           const engine::Engine& engine, Time now) {
  const auto* evict = std::get_if<control::Evict>(&write.action);
  const assembly::PodRecord* record = evict ? cache.pod(evict->object.key()) : nullptr;
  if (!record || !record->running() || !record->assembly || !record->assembly->ours) return;
  const Time started = std::min(now, record->pod.started);
  const Workload* workload = engine.workload(record->assembly->id);
  const Time saved = workload ? workload->timing.checkpoints.last(started, now) : started;
  const double loss = cache.accelerators_of(*record) * metered_seconds(saved, now);
  if (loss > 0) losses_[evict->object.uid] = {payer_of(*record->assembly, cache, engine), loss};
}

void UsageMeter::note_finished(const control::Write& write, const control::Outcome& outcome,
                               Time now) {
  const auto* evict = std::get_if<control::Evict>(&write.action);
  if (!evict) return;
  const auto loss = losses_.extract(evict->object.uid);
  // A deletion that fails is tried again. A pod that could not be told goes all the same.
  if (!loss || (evict->deletes && outcome.kind != control::Outcome::Kind::Done)) return;
  const std::scoped_lock lock(mutex_);
  account_of(loss.mapped().first, now).lost += loss.mapped().second;
}

std::vector<prometheus::MetricFamily> UsageMeter::collect() const {
  std::unique_lock lock(mutex_);
  const std::map<Payer, Account> accounts = accounts_;
  lock.unlock();
  std::vector<prometheus::MetricFamily> families;
  if (accounts.empty()) return families;
  families.push_back({std::string(kUsageMetric),
                      "Time that pods held accelerators, owned or borrowed; and of that, lost.",
                      prometheus::MetricType::Counter,
                      {}});
  for (const auto& [payer, account] : accounts) {
    const std::string since = std::to_string(account.since.time_since_epoch().count());
    for (const auto& [use, seconds] :
         {std::pair("owned", account.owned), std::pair("borrowed", account.borrowed),
          std::pair("lost", account.lost)}) {
      prometheus::ClientMetric& series = families[0].metric.emplace_back();
      series.label = {{"queue", payer.queue},
                      {"namespace", payer.space},
                      {"user", payer.user},
                      {"use", use},
                      {"since", since}};
      series.counter.value = seconds;
    }
  }
  return families;
}

}  // namespace muster::live
