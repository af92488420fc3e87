#include "service/views/snapshot_publisher.h"

#include <condition_variable>

#include "scheduler/status/node_summary.h"
#include "service/views/json.h"

namespace muster::views {
namespace {

using namespace std::chrono_literals;

constexpr Duration kSlice = 5ms;
constexpr Duration kFresh = 1s;
constexpr Duration kMaxStaleness = 30s;
constexpr Duration kSampleInterval = 10s;
constexpr size_t kMaxSamples = 720;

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
  std::unique_lock building(build_mutex_, std::try_to_lock);
  if (auto last = published_within(building ? kFresh : kMaxStaleness)) return last;
  if (!building) building.lock();
  if (auto last = published_within(kFresh)) return last;
  auto snapshot = std::make_shared<const StatusSnapshot>(build());
  const std::scoped_lock lock(mutex_);
  published_ = Clock::now();
  return snapshot_ = std::move(snapshot);
}

StatusSnapshot SnapshotPublisher::build() const {
  SnapshotBuilder builder;
  for (bool is_complete = false; !is_complete;) {
    run_on_loop_([&](loop::Scheduler& scheduler, Time now) {
      is_complete = builder.add_slice(scheduler, now, Clock::now() + kSlice);
    });
  }
  return std::move(builder).finish();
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
      sample.free_gpus += status::free_gpus_of(id, ledger);
    }
  });
  const std::scoped_lock lock(mutex_);
  samples_.push_back(sample);
  if (samples_.size() < kMaxSamples) return;
  // Drops every other sample of the older half, so that the history reaches ever further back.
  std::erase_if(samples_, [index = size_t{0}](const Sample&) mutable {
    ++index;
    return index < kMaxSamples / 2 && index % 2 == 1;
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
