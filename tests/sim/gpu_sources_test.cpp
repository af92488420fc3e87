// Whole GPUs are scheduled and reported alike, whether a device plugin or a DRA driver offers them.
#include <cstdlib>
#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "sim/simulation.h"
#include "support/manifests.h"
#include "support/object.h"
#include "tools/sandbox/temporary_folder.h"

namespace muster::test {
namespace {

enum class GpuSource { DevicePlugin, ClaimTemplate, ExtendedResource };

std::string_view name_of(GpuSource source) {
  return std::array{"a device plugin", "claims from templates", "limits that a class serves"}.at(
      static_cast<size_t>(source));
}

// A random scenario. The draws do not depend on the GPU source, so a seed gives the same Jobs with
// each source.
class GpuScenario {
 public:
  GpuScenario(unsigned seed, GpuSource source) : random_(seed), source_(source) {
    draw_settings();
    add_classes();
    for (int rack = 2; rack > 0; --rack) {
      for (int index = between(1, 2); index > 0; --index) add_node(rack, index);
    }
    for (int queue = 0; queue < queues_; ++queue) add_queue(queue);
    for (int index = between(8, 14); index > 0; --index) add_job(index);
  }

  const std::string& manifests() const { return manifests_; }
  const Settings& settings() const { return settings_; }

  // The flags with which `muster simulate` replays the scenario.
  std::string flags() const {
    std::string flags =
        "--until=12h --reserve-after=" + format_duration(settings_.reservations.after.value());
    if (settings_.reservations.defragments) flags += " --defragment";
    if (settings_.max_evicted)
      flags += fmt::format(" --max-evicted-per-hour={}", *settings_.max_evicted);
    return flags;
  }

 private:
  int between(int least, int most) {
    return least + static_cast<int>(random_() % (most - least + 1));
  }
  bool percent(int chance) { return between(0, 99) < chance; }

  void draw_settings() {
    settings_.reservations.after = std::chrono::minutes(percent(50) ? 1 : 10);
    has_limits_ = percent(40);
    settings_.reservations.defragments = percent(has_limits_ ? 40 : 80);
    if (percent(40)) settings_.max_evicted = between(1, 6);
    queues_ = percent(50) ? between(2, 3) : 0;
  }

  void add_classes() {
    for (const int value : {0, 1, 2}) {
      manifests_ += fmt::format(
          "---\n{{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, "
          "metadata: {{name: p{0}}}, value: {0}}}\n",
          value);
    }
    if (source_ == GpuSource::DevicePlugin) return;
    manifests_ +=
        "---\n{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, "
        "spec: {extendedResourceName: nvidia.com/gpu}}\n";
    for (int gpus = 1; source_ == GpuSource::ClaimTemplate && gpus <= 8; gpus *= 2) {
      manifests_ += fmt::format(R"(---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {{name: gpus-{0}}}
spec: {{spec: {{devices: {{requests: [{{name: gpu, exactly: {{deviceClassName: gpu, count: {0}}}}}]}}}}}}
)",
                                gpus);
    }
  }

  void add_node(int rack, int index) {
    const int gpus = percent(50) ? 4 : 1 << between(1, 3);
    const std::string name = fmt::format("r{}-n{}", rack, index);
    gpus_ += gpus;
    largest_ = std::max(largest_, gpus);
    const bool has_plugin = source_ == GpuSource::DevicePlugin;
    manifests_ +=
        fmt::format(R"(---
apiVersion: v1
kind: Node
metadata: {{name: {}, labels: {{example.com/block: b0, example.com/rack: r{}}}}}
status: {{allocatable: {{cpu: 96, memory: 1Ti, {}}}}}
)",
                    name, rack, has_plugin ? fmt::format("nvidia.com/gpu: {}", gpus) : "");
    if (has_plugin) return;
    std::string devices;
    for (int gpu = 0; gpu < gpus; ++gpu) devices += fmt::format("{{name: gpu-{}}}, ", gpu);
    manifests_ += fmt::format(R"(---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {{name: {0}}}
spec:
  driver: gpu.example.com
  nodeName: {0}
  pool: {{name: {0}, generation: 1, resourceSliceCount: 1}}
  devices: [{1}]
)",
                              name, devices);
  }

  void add_queue(int queue) {
    if (queue == 0) {
      manifests_ +=
          "---\n{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: gpu}, "
          "spec: {nodeLabels: {example.com/block: b0}, topologyName: network}}\n";
    }
    std::string spec = "cohortName: all, ";
    if (percent(75))
      spec += "preemption: {withinClusterQueue: LowerPriority, reclaimWithinCohort: Any}";
    manifests_ += gpu_queue(fmt::format("q{}", queue), gpus_ / queues_ + between(0, 2), spec);
  }

  std::string pod_spec(int gpus, int minutes) {
    std::string spec =
        fmt::format("schedulerName: muster, restartPolicy: Never, priorityClassName: p{}, ",
                    std::max(0, between(-2, 2)));
    spec += fmt::format("terminationGracePeriodSeconds: {}, ", percent(50) ? 30 : between(0, 300));
    if (has_limits_ || (minutes > 0 && percent(30)))
      spec += fmt::format("activeDeadlineSeconds: {}, ", 60 * (minutes + between(1, 20)));
    std::string resources = fmt::format("limits: {{nvidia.com/gpu: {}}}", gpus);
    if (source_ == GpuSource::ClaimTemplate) {
      resources = "claims: [{name: gpu}]";
      spec += fmt::format("resourceClaims: [{{name: gpu, resourceClaimTemplateName: gpus-{}}}], ",
                          gpus);
    }
    return spec + "containers: [{name: main, image: none, resources: {requests: {cpu: 1}, " +
           resources + "}}]";
  }

  // Small Jobs come first and may stay, so that larger ones find the nodes partly used.
  void add_job(int index) {
    const bool is_small = percent(55);
    const int gpus = is_small ? between(1, 2) : std::min(largest_, 1 << between(1, 3));
    const int pods = percent(is_small ? 20 : 50) ? between(2, 3) : 1;
    const int minutes =
        is_small && !has_limits_ && percent(45) ? 0 : between(5, is_small ? 40 : 90);
    std::string annotations = fmt::format("muster.dev/submit-at: {}s, ",
                                          between(0, is_small && !has_limits_ ? 900 : 2400));
    if (minutes > 0) annotations += fmt::format("muster.dev/runs-for: {}m, ", minutes);
    if (is_small && percent(80)) annotations += "muster.dev/restartable: 'true', ";
    if (is_small && percent(15)) annotations += "muster.dev/backfill: 'true', ";
    const std::string queue =
        queues_ > 0 && percent(90)
            ? fmt::format("kueue.x-k8s.io/queue-name: q{}", between(0, queues_ - 1))
            : "";
    const bool is_gang = percent(80);
    const bool needs_rack = is_gang && pods > 1 && percent(40);
    manifests_ += fmt::format(R"(---
apiVersion: batch/v1
kind: Job
metadata: {{name: j{0}, labels: {{{1}}}, annotations: {{{2}}}}}
spec:
  completionMode: {3}
  completions: {4}
  parallelism: {4}
  template:
    metadata: {{annotations: {{{5}}}}}
    spec: {{{6}}}
)",
                              index, queue, annotations, is_gang ? "Indexed" : "NonIndexed", pods,
                              needs_rack ? kRequireRack : "", pod_spec(gpus, minutes));
  }

  std::mt19937 random_;
  GpuSource source_;
  std::string manifests_ = topology();
  Settings settings_;
  bool has_limits_ = false;  // on every Job, which backfill needs
  int queues_ = 0;
  int gpus_ = 0;
  int largest_ = 0;
};

sim::Report play_gpu_scenario(const GpuScenario& scenario, const Settings& settings) {
  const sandbox::TemporaryFolder folder;
  return sim::simulate(
      sim::read_scenario({folder.write("story.yaml", scenario.manifests())}, settings), settings,
      std::chrono::hours(12));
}

// A line for each workload, with every start, eviction and end.
std::string schedule_in(const sim::Report& report) {
  std::map<std::string, std::string> lines;
  for (const sim::Report::Workload& job : report.workloads) {
    lines[job.ns + '/' + job.name] =
        fmt::format("{}, {} evictions:", status::name_of(job.state), job.evictions);
  }
  for (const sim::Report::Event& event : report.events)
    lines[event.workload] += fmt::format(" {} {}", event.type, format_duration(event.time));
  std::string text;
  for (const auto& [name, line] : lines) text += fmt::format("{} {}\n", name, line);
  return text;
}

std::string gpu_figures_in(const sim::Report& report) {
  const Object json(sim::to_json(report));
  std::string text = fmt::format("gpuHours {:.3f}\n", report.costs.gpu_hours);
  for (const char* field : {"gpus", "freeGpus", "use", "idleGpuHours", "lostGpuHours"})
    text += fmt::format("{} {}\n", field, json["summary"][field].json());
  return text;
}

// How many scenarios show each behaviour, with a device plugin.
struct GpuCoverage {
  int evictions = 0;
  int reservations = 0;
  int backfills = 0;
  int moves = 0;
  int caps = 0;

  // A report does not say why a Job was evicted, so the scenario is replayed without the setting.
  void add(const GpuScenario& scenario, const sim::Report& report) {
    const auto has = [&](const auto& test) {
      return std::ranges::any_of(report.workloads, test) ? 1 : 0;
    };
    const int evicts = has([](const auto& job) { return job.evictions > 0; });
    evictions += evicts;
    reservations += has([](const auto& job) { return job.start == StartKind::Reserved; });
    backfills += has([](const auto& job) { return job.start == StartKind::Backfilled; });
    const auto differs = [&](const Settings& other) {
      return schedule_in(play_gpu_scenario(scenario, other)) != schedule_in(report);
    };
    Settings unmoved = scenario.settings();
    if (std::exchange(unmoved.reservations.defragments, false) && evicts > 0 && differs(unmoved))
      ++moves;
    Settings uncapped = scenario.settings();
    if (std::exchange(uncapped.max_evicted, std::nullopt) && differs(uncapped)) ++caps;
  }
};

// Returns whether the two reports agree. The statistics follow from the schedule, so they are
// compared second.
bool expect_alike(unsigned seed, GpuSource source, const sim::Report& expected,
                  bool prints_scenario) {
  const GpuScenario scenario(seed, source);
  const sim::Report report = play_gpu_scenario(scenario, scenario.settings());
  const bool is_same_schedule = schedule_in(report) == schedule_in(expected);
  const auto describe = is_same_schedule ? gpu_figures_in : schedule_in;
  if (describe(report) == describe(expected)) return true;
  const std::string headline =
      fmt::format("seed {}: with {}, {}", seed, name_of(source),
                  is_same_schedule ? "the GPU figures differ" : "the schedule differs");
  if (!prints_scenario) {
    ADD_FAILURE() << headline;
    return false;
  }
  EXPECT_EQ(describe(report), describe(expected))
      << headline << "\n# muster simulate " << scenario.flags() << "\n# With " << name_of(source)
      << ":\n"
      << scenario.manifests() << "# With a device plugin:\n"
      << GpuScenario(seed, GpuSource::DevicePlugin).manifests();
  return false;
}

unsigned number_in_variable(const char* name, unsigned usual) {
  const char* text = std::getenv(name);
  return text ? std::stoul(text) : usual;
}

// MUSTER_FIRST_SEED and MUSTER_SEEDS choose other scenarios. Only the first mismatch is printed in
// full.
TEST(GpuSources, GiveTheSameScheduleAndFigures) {
  constexpr unsigned kUsualSeeds = 200;
  const unsigned first = number_in_variable("MUSTER_FIRST_SEED", 0);
  const unsigned count = number_in_variable("MUSTER_SEEDS", kUsualSeeds);
  GpuCoverage coverage;
  bool all_agree = true;
  for (unsigned seed = first; seed < first + count; ++seed) {
    const GpuScenario scenario(seed, GpuSource::DevicePlugin);
    const sim::Report expected = play_gpu_scenario(scenario, scenario.settings());
    coverage.add(scenario, expected);
    for (const GpuSource source : {GpuSource::ClaimTemplate, GpuSource::ExtendedResource})
      all_agree &= expect_alike(seed, source, expected, all_agree);
  }
  if (count < kUsualSeeds) return;
  EXPECT_GE(coverage.evictions, 40);
  EXPECT_GE(coverage.reservations, 40);
  EXPECT_GE(coverage.backfills, 8);
  EXPECT_GE(coverage.moves, 4);
  EXPECT_GE(coverage.caps, 10);
}

}  // namespace
}  // namespace muster::test
