#include "inspect/gazette.h"

#include <condition_variable>

#include "inspect/rows.h"

namespace muster::inspect {
namespace {

using namespace std::chrono_literals;

constexpr Duration kSlice = 5ms;
constexpr Duration kFresh = 1s;
constexpr Duration kStillOfUse = 30s;
constexpr Duration kSampleInterval = 10s;
constexpr size_t kMostSamples = 720;

// An increment is a part of its gang's row.
void add_row(const assembly::Assembly& assembly, runtime::Scheduler& scheduler, Time now,
             Edition& edition) {
  if (assembly.is_increment()) return;
  if (std::optional<WorkloadRow> row = workload_row(assembly, scheduler, now))
    edition.workloads.push_back(std::move(*row));
}

}  // namespace

Gazette::Gazette(Consult consult)
    : consult_(std::move(consult)),
      historian_([this](const std::stop_token& stop) { keep_history(stop); }) {}

std::shared_ptr<const Edition> Gazette::younger_than(Duration age) const {
  const std::scoped_lock lock(mutex_);
  return Clock::now() < published_ + age ? edition_ : nullptr;
}

// While one caller gathers, the others make do with the last edition.
std::shared_ptr<const Edition> Gazette::latest() {
  std::unique_lock gathering(gathering_, std::try_to_lock);
  if (auto last = younger_than(gathering ? kFresh : kStillOfUse)) return last;
  if (!gathering) gathering.lock();
  if (auto last = younger_than(kFresh)) return last;
  auto edition = std::make_shared<const Edition>(gather());
  const std::scoped_lock lock(mutex_);
  published_ = Clock::now();
  return edition_ = std::move(edition);
}

Edition Gazette::gather() const {
  Edition edition;
  assembly::Identity next_workload;
  engine::NodeId next_node = 0;
  for (bool is_whole = false; !is_whole;) {
    consult_([&](runtime::Scheduler& scheduler, Time now) {
      const Clock::time_point end = Clock::now() + kSlice;
      const auto& all = scheduler.cache().assemblies();
      auto entry = all.lower_bound(next_workload);
      for (; entry != all.end() && Clock::now() < end; ++entry) {
        add_row(entry->second, scheduler, now, edition);
      }
      // No namespace sorts after this one.
      next_workload = entry == all.end() ? assembly::Identity{"\xff"} : entry->first;
      const engine::Ledger& ledger = scheduler.engine().ledger();
      for (; next_node < ledger.node_limit() && Clock::now() < end; ++next_node) {
        if (ledger.exists(next_node)) edition.nodes.push_back(node_row(next_node, scheduler));
      }
      is_whole = entry == all.end() && next_node >= ledger.node_limit();
      if (is_whole) add_short_lists(scheduler, edition);
      edition.time = now;
    });
  }
  edition.arrange();
  return edition;
}

void Gazette::keep_history(const std::stop_token& stop) {
  std::condition_variable_any stopped;
  for (std::unique_lock lock(mutex_); !stop.stop_requested();) {
    // The first sample comes soon, so that a new dashboard has something to draw.
    stopped.wait_for(lock, stop, samples_.empty() ? kFresh : kSampleInterval, [] { return false; });
    // An edition that nobody reads any more is only memory.
    if (Clock::now() > published_ + kStillOfUse) edition_.reset();
    lock.unlock();
    if (!stop.stop_requested()) add_sample();
    lock.lock();
  }
}

void Gazette::add_sample() try {
  Sample sample;
  consult_([&](runtime::Scheduler& scheduler, Time now) {
    const engine::Ledger& ledger = scheduler.engine().ledger();
    sample = {.time = now, .pending = scheduler.engine().waiting_workloads()};
    for (engine::NodeId id = 0; id < ledger.node_limit(); ++id) {
      if (!ledger.exists(id)) continue;
      sample.gpus += ledger.node(id).accelerators();
      sample.free_gpus += std::max<Amount>(0, ledger.columns().free_accelerators(id));
    }
  });
  const std::scoped_lock lock(mutex_);
  samples_.push_back(sample);
  if (samples_.size() < kMostSamples) return;
  std::erase_if(samples_, [index = size_t{0}](const Sample&) mutable {
    ++index;
    return index < kMostSamples / 2 && index % 2 == 1;
  });
} catch (const std::runtime_error&) {
  return;  // a standby keeps no history
}

boost::json::array Gazette::history() const {
  const std::scoped_lock lock(mutex_);
  boost::json::array list;
  for (const auto& [time, gpus, free_gpus, pending] : samples_) {
    list.push_back({{"time", encode_time(time)},
                    {"gpus", gpus},
                    {"freeGpus", free_gpus},
                    {"pending", pending}});
  }
  return list;
}

}  // namespace muster::inspect
