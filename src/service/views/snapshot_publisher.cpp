#include "service/views/snapshot_publisher.h"

#include <condition_variable>

#include "service/views/rows.h"

namespace muster::views {
namespace {

using namespace std::chrono_literals;

constexpr Duration kSlice = 5ms;
constexpr Duration kFresh = 1s;
constexpr Duration kMaxStaleness = 30s;
constexpr Duration kSampleInterval = 10s;
constexpr size_t kMostSamples = 720;

// An increment is a part of its gang's row.
void add_row(const cache::WorkloadEntry& entry, loop::Scheduler& scheduler, Time now,
             StatusSnapshot& snapshot) {
  if (entry.is_increment()) return;
  if (std::optional<WorkloadRow> row = workload_row(entry, scheduler, now))
    snapshot.workloads.push_back(std::move(*row));
}

}  // namespace

SnapshotPublisher::SnapshotPublisher(RunOnLoop run_on_loop)
    : run_on_loop_(std::move(run_on_loop)),
      sampler_([this](const std::stop_token& stop) { sample_until_stopped(stop); }) {}

std::shared_ptr<const StatusSnapshot> SnapshotPublisher::published_within(Duration age) const {
  const std::scoped_lock lock(mutex_);
  return Clock::now() < published_ + age ? snapshot_ : nullptr;
}

// While one caller builds a snapshot, the others get the previous one unless it is too old.
std::shared_ptr<const StatusSnapshot> SnapshotPublisher::latest() {
  std::unique_lock gathering(build_mutex_, std::try_to_lock);
  if (auto last = published_within(gathering ? kFresh : kMaxStaleness)) return last;
  if (!gathering) gathering.lock();
  if (auto last = published_within(kFresh)) return last;
  auto snapshot = std::make_shared<const StatusSnapshot>(build());
  const std::scoped_lock lock(mutex_);
  published_ = Clock::now();
  return snapshot_ = std::move(snapshot);
}

StatusSnapshot SnapshotPublisher::build() const {
  StatusSnapshot snapshot;
  cache::WorkloadKey next_workload;
  engine::NodeId next_node = 0;
  for (bool is_whole = false; !is_whole;) {
    run_on_loop_([&](loop::Scheduler& scheduler, Time now) {
      const Clock::time_point end = Clock::now() + kSlice;
      const auto& all = scheduler.cache().workloads();
      auto entry = all.lower_bound(next_workload);
      for (; entry != all.end() && Clock::now() < end; ++entry) {
        add_row(entry->second, scheduler, now, snapshot);
      }
      // "\xff" sorts after every namespace, so later slices find no more workloads.
      next_workload = entry == all.end() ? cache::WorkloadKey{"\xff"} : entry->first;
      const engine::Ledger& ledger = scheduler.engine().ledger();
      for (; next_node < ledger.node_limit() && Clock::now() < end; ++next_node) {
        if (ledger.exists(next_node)) snapshot.nodes.push_back(node_row(next_node, scheduler));
      }
      is_whole = entry == all.end() && next_node >= ledger.node_limit();
      if (is_whole) add_short_lists(scheduler, snapshot);
      snapshot.time = now;
    });
  }
  snapshot.sort();
  return snapshot;
}

void SnapshotPublisher::sample_until_stopped(const std::stop_token& stop) {
  std::condition_variable_any stopped;
  for (std::unique_lock lock(mutex_); !stop.stop_requested();) {
    // The first sample is taken early, so that a dashboard has something to draw soon after a
    // start.
    stopped.wait_for(lock, stop, samples_.empty() ? kFresh : kSampleInterval, [] { return false; });
    // Frees a snapshot that is too old to be served again.
    if (Clock::now() > published_ + kMaxStaleness) snapshot_.reset();
    lock.unlock();
    if (!stop.stop_requested()) add_sample();
    lock.lock();
  }
}

void SnapshotPublisher::add_sample() try {
  Sample sample;
  run_on_loop_([&](loop::Scheduler& scheduler, Time now) {
    const engine::Ledger& ledger = scheduler.engine().ledger();
    sample = {.time = now, .pending = scheduler.engine().waiting_workloads()};
    for (engine::NodeId id = 0; id < ledger.node_limit(); ++id) {
      if (!ledger.exists(id)) continue;
      sample.gpus += ledger.node(id).accelerators();
      sample.free_gpus += std::max<Amount>(0, ledger.free_resources().free_accelerators(id));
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
  return;  // a standby replica cannot be asked, and keeps no history
}

boost::json::array SnapshotPublisher::history() const {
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

}  // namespace muster::views
