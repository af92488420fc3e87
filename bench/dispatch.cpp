// Choosing a cluster, and the way from a manager to a worker on real API servers.
#include <list>
#include <random>
#include <thread>

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "cluster.h"
#include "harness/api.h"
#include "process_use.h"
#include "scheduler/controllers/multikueue/bid_round.h"
#include "scheduler/loop/bid.h"
#include "support/manifests.h"
#include "tools/sandbox/sandbox.h"
#include "tools/sandbox/workers.h"

namespace muster::test {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point began) {
  return std::chrono::duration<double>(Clock::now() - began).count();
}

// So many percent of its 5,000 nodes, taken at random, have a pod that ends within the day.
void fill_worker(loop::Scheduler& worker, const Objects& cluster, int percent, unsigned seed) {
  std::mt19937 random(seed);
  std::string pods;
  for (const dialects::Object& object : cluster) {
    worker.set(object);
    if (!std::holds_alternative<dialects::NodeObject>(object) ||
        std::cmp_greater_equal(random() % 100, percent))
      continue;
    const std::string& name = dialects::metadata_of(object).name;
    pods += lone_pods(
        {.name = name,
         .spec = fmt::format("schedulerName: muster, nodeName: {}, activeDeadlineSeconds: {}", name,
                             60 + random() % 86'400)});
  }
  for (const dialects::Object& pod : decode(pods)) worker.set(pod);
  worker.apply_changes({});
  worker.engine().decide({}, INT64_MAX);
}

// A gang of 16 nodes in one rack. The time is that of the manager and all 20 workers, one after
// another; `slowest` is the one worker that a real manager would wait for.
void choose_cluster(benchmark::State& state) {
  using controllers::multikueue::BidRound;
  const Objects cluster = cluster_of(5, gpu_queue("team", 40'000));
  std::map<std::string, loop::Scheduler> workers;
  std::vector<BidRound::Bidder> bidders;
  for (unsigned index = 0; index < 20; ++index) {
    const std::string& name = bidders.emplace_back(fmt::format("w{}", index)).cluster;
    const auto added = workers.try_emplace(name, loop::SchedulerOptions{.reports = false});
    fill_worker(added.first->second, cluster, static_cast<int>(state.range(0)), index);
  }
  const dialects::Catalog catalog({.multikueue = {.is_on = true}});
  dialects::Object job;
  formats::read_documents(
      indexed_job({.name = "gang", .pods = 16, .annotations = kRequireRack, .queue = "team"}),
      "bench", [&](const formats::Value& object, const auto&) {
        job = catalog.find(object)->decode(object);
      });
  formats::JsonParser parser;
  double slowest = 0;
  while (state.KeepRunning()) {
    controllers::multikueue::WorkerCache known;
    BidRound bid_round(known, {.json = copy_manifest(*as_owner_object(job), {"team", "bench"})},
                       bidders, false, {});
    double longest = 0;
    while (const std::optional<dialects::WorkerWrite> question = bid_round.next_request({})) {
      const Clock::time_point began = Clock::now();
      const dialects::Bid bid = loop::bid_for(dialects::decode_job(parser.parse(question->json)),
                                              workers.at(question->cluster), {});
      longest = std::max(longest, seconds_since(began));
      if ((bid.kind == dialects::Bid::Kind::Now) == (state.range(0) == 100) ||
          (bid.kind != dialects::Bid::Kind::Now && !bid.wait))
        state.SkipWithError("a worker made the wrong bid");
      bid_round.on_bid(question->cluster, bid, {});
    }
    benchmark::DoNotOptimize(bid_round.close({}));
    slowest += 1000 * longest;
  }
  state.counters["slowest ms"] = benchmark::Counter(slowest, benchmark::Counter::kAvgIterations);
}

double writes_of(const sandbox::SchedulerProcess& scheduler, std::string_view type) {
  const std::string text = scheduler.get("/metrics").body;
  const std::string name = fmt::format(R"(muster_writes_total{{outcome="done",type="{}"}} )", type);
  return std::stod(text.substr(text.find(name) + name.size()));
}

// The argument is the number of workers, all on this machine. Only the last has room.
void dispatch_live(benchmark::State& state) {
  constexpr int kSingles = 21;
  constexpr int kBurst = 200;
  sandbox::Sandbox manager({.cluster = {.blocks = 0}, .muster_binary = MUSTER_BINARY});
  std::list<sandbox::Sandbox> workers;
  std::vector<std::string> names;
  while (std::ssize(workers) < state.range(0)) {
    const bool is_last = std::ssize(workers) + 1 == state.range(0);
    sandbox::Sandbox& worker = workers.emplace_back(
        sandbox::SandboxOptions{.cluster = {.blocks = is_last ? 2 : 0, .racks_per_block = 4},
                                .muster_binary = MUSTER_BINARY});
    worker.start_scheduler(worker.webhook_flags());
    sandbox::join(manager.control_plane(), worker.control_plane(),
                  names.emplace_back(fmt::format("w{}", workers.size())));
  }
  sandbox::create_fleet_queue(manager.control_plane(), names);
  std::vector<std::string> flags = manager.webhook_flags();
  flags.emplace_back("--dispatch");
  sandbox::SchedulerProcess& muster = manager.start_scheduler(flags);
  std::this_thread::sleep_for(std::chrono::seconds(5));
  Api here(manager.control_plane().server());
  Api there(workers.back().control_plane().server());
  auto time_jobs = [&, next = 0](int count) mutable {
    const Clock::time_point began = Clock::now();
    for (const int end = next + count; next < end; ++next)
      here.create(indexed_job({.name = fmt::format("j{:03}", next), .gpus = 1, .queue = "fleet"}));
    for (int job = next - count; job < next; ++job) {
      while (!there.get(kJob, fmt::format("j{:03}", job)))
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return seconds_since(began);
  };
  while (state.KeepRunning()) {
    std::vector<double> times;
    for (; times.size() < kSingles; std::this_thread::sleep_for(std::chrono::milliseconds(300)))
      times.push_back(time_jobs(1));
    std::ranges::sort(times);
    state.SetIterationTime(times[kSingles / 2]);
    state.counters["longest ms"] = 1000 * times.back();
    for (const char* type :
         {"worker", "create_workload", "workload_status", "suspend", "mirror_status"})
      state.counters[type] = writes_of(muster, type) / kSingles;
    const pid_t process = muster.process().pid();
    const double cpu = cpu_seconds(process);
    const double memory = peak_mebibytes(process);
    state.counters["jobs/s"] = kBurst / time_jobs(kBurst);
    state.counters["CPU ms/job"] = 1000 * (cpu_seconds(process) - cpu) / kBurst;
    state.counters["KiB/job"] = 1024 * (peak_mebibytes(process) - memory) / kBurst;
    state.counters["idle MiB"] = memory;
  }
}

BENCHMARK(choose_cluster)
    ->Name("Dispatch/Choose")
    ->Arg(70)
    ->Arg(100)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(dispatch_live)
    ->Name("Live/Dispatch")
    ->Arg(1)
    ->Arg(4)
    ->Iterations(1)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace muster::test
