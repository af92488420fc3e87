// A restart on 100,000 nodes that run a million pods. Run each case alone, since the peak of memory
// is the process's.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <unistd.h>

#include "cluster.h"
#include "process_use.h"
#include "scheduler/loop/scheduler.h"

namespace muster::test {
namespace {

constexpr int kMillion = 1'000'000;

constexpr std::string_view kPodSpec =
    R"("schedulerName":"muster","restartPolicy":"Never","containers":[{"name":"main",)"
    R"("resources":{"requests":{"cpu":"8","memory":"64Gi"},"limits":{"cpu":"8","memory":"64Gi"}}}])";

std::string uid_of(int number) { return fmt::format("{:08x}-1b2c-4d5e-8f90-a1b2c3d4e5f6", number); }

std::string training_job(int number, int pods) {
  return fmt::format(
      R"({{"apiVersion":"batch/v1","kind":"Job","metadata":{{"namespace":"team-{0}",)"
      R"("name":"training-{1}","uid":"{2}"}},"spec":{{"completionMode":"Indexed",)"
      R"("completions":{3},"parallelism":{3},"template":{{"spec":{{{4}}}}}}}}})",
      number / 1000, number, uid_of(kMillion + number), pods, kPodSpec);
}

// With the labels that the Job controller gives.
std::string metadata_in_job(int job, int index) {
  return fmt::format(
      R"("namespace":"team-{0}","name":"training-{1}-{3}-x7k2p","generateName":"training-{1}-{3}-",)"
      R"("labels":{{"batch.kubernetes.io/controller-uid":"{2}","controller-uid":"{2}",)"
      R"("batch.kubernetes.io/job-name":"training-{1}","job-name":"training-{1}",)"
      R"("batch.kubernetes.io/job-completion-index":"{3}"}},"ownerReferences":[{{)"
      R"("apiVersion":"batch/v1","kind":"Job","name":"training-{1}","uid":"{2}","controller":true}}])",
      job / 1000, job, uid_of(kMillion + job), index);
}

std::string running_pod(int number, const std::string& metadata) {
  const int node = number % 100'000;
  return fmt::format(
      R"({{"apiVersion":"v1","kind":"Pod","metadata":{{{},"uid":"{}","resourceVersion":"{}"}},)"
      R"("spec":{{"nodeName":"b{}-r{}-n{}",{}}},"status":{{"phase":"Running"}}}})",
      metadata, uid_of(number), 7 * number, node / 1000, node / 100 % 10, node % 100, kPodSpec);
}

// Objects come in batches, as they do from the watches. Decoding them is not timed.
class Restart {
 public:
  void add(std::string_view manifest) {
    const formats::Value object = parser_.parse(manifest);
    batch_.push_back(dialects::find_kind(object)->decode(object));
    if (batch_.size() == 256) absorb();
  }

  double seconds_until_decided() {
    absorb();
    timed([&] { scheduler_.decide({}); });
    return spent_.count();
  }

  loop::Scheduler& scheduler() { return scheduler_; }

 private:
  void absorb() {
    timed([&] {
      for (dialects::Object& object : batch_) scheduler_.set(std::move(object));
      scheduler_.apply_changes({});
    });
    batch_.clear();
  }

  void timed(absl::FunctionRef<void()> work) {
    const auto began = std::chrono::steady_clock::now();
    work();
    spent_ += std::chrono::steady_clock::now() - began;
  }

  loop::Scheduler scheduler_{{}};
  formats::JsonParser parser_;
  Objects batch_;
  std::chrono::duration<double> spent_{};
};

// The argument is the number of pods in each Job. With 1 there is no Job.
void restart_with_a_million_pods(benchmark::State& state) {
  const auto each = static_cast<int>(state.range(0));
  while (state.KeepRunning()) {
    Restart restart;
    restart.add(dialects::network_manifest());
    dialects::GpuCluster{100, 10, 100}.for_each_node(
        [&](const std::string& node) { restart.add(node); });
    for (int job = 0; each > 1 && job < kMillion / each; ++job)
      restart.add(training_job(job, each));
    for (int pod = 0; pod < kMillion; ++pod) {
      restart.add(running_pod(
          pod, each > 1
                   ? metadata_in_job(pod / each, pod % each)
                   : fmt::format(R"("namespace":"team-{}","name":"task-{}")", pod / 8000, pod)));
    }
    // The tree is laid out for the first placement.
    restart.add(
        fmt::format(R"({{"kind":"Pod","metadata":{{"name":"new"}},"spec":{{{}}}}})", kPodSpec));
    state.SetIterationTime(restart.seconds_until_decided());
    state.counters["peak MiB"] = peak_mebibytes(getpid());
    const engine::Engine& engine = restart.scheduler().engine();
    if (engine.ledger().slots().size() != kMillion + 1 || engine.ledger().node_limit() != 100'000 ||
        engine.waiting_workloads() > 0)
      state.SkipWithError("not every pod is on its node");
  }
}

BENCHMARK(restart_with_a_million_pods)
    ->Name("Size/MillionPods/pods_each")
    ->Arg(8)
    ->Arg(1)
    ->UseManualTime()
    ->Iterations(1)
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace muster::test
