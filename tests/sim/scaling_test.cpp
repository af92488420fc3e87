#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "sim/simulation.h"
#include "support/manifests.h"
#include "tools/sandbox/temporary_folder.h"

namespace muster::test {
namespace {

struct ScalingScenario {
  std::string manifests = topology();
  std::map<std::string, int> most_by_group;
  std::map<std::string, bool> fits_by_job;
};

ScalingScenario random_scaling_scenario(unsigned seed) {
  std::mt19937 random(seed);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  ScalingScenario scenario;
  int all = 0;
  int largest = 0;
  for (int index = up_to(3); index > 0; --index) {
    const Machines group{
        fmt::format("g{}", index), up_to(6),
        fmt::format("muster.dev/boot-time: {}m, muster.dev/price: '{}'", up_to(9), index)};
    scenario.manifests += node_group(group);
    scenario.most_by_group[group.name] = group.most;
    all += group.most;
    largest = std::max(largest, group.most);
  }
  for (int index = up_to(12); index > 0; --index) {
    const bool needs_rack = up_to(3) == 1;
    const std::string annotations =
        fmt::format("muster.dev/runs-for: {}m, {}", up_to(60), needs_rack ? kRequireRack : "");
    const Work job{.name = fmt::format("j{}", index),
                   .pods = up_to(8),
                   .gpus = 1 << up_to(3),
                   .annotations = annotations,
                   .submitted = std::chrono::minutes(up_to(90))};
    scenario.manifests += indexed_job(job);
    scenario.fits_by_job[job.name] = job.pods * job.gpus <= 8 * (needs_rack ? largest : all);
  }
  return scenario;
}

TEST(Scaling, AllThatCanFitRunsNoGangIsBrokenAndEveryNodeIsGivenBack) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    const ScalingScenario scenario = random_scaling_scenario(seed);
    const sandbox::TemporaryFolder folder;
    const Settings settings{.autoscaling = {.is_on = true}};
    const sim::Report report = sim::simulate(
        sim::read_scenario({folder.write("scenario.yaml", scenario.manifests)}, settings), settings,
        std::nullopt);

    bool any_fits = false;
    for (const sim::Report::Workload& job : report.workloads) {
      any_fits |= scenario.fits_by_job.at(job.name);
      EXPECT_EQ(job.finished.has_value(), scenario.fits_by_job.at(job.name)) << job.name;
      EXPECT_TRUE(job.evictions == 0 || job.pods.size() == 1) << job.name;
    }
    std::map<std::string, int> sizes;
    for (const sim::Report::Event& event : report.events) {
      if (event.group.empty()) continue;
      sizes[event.group] += event.type == "ScaleUp" ? event.nodes : -event.nodes;
      EXPECT_LE(sizes[event.group], scenario.most_by_group.at(event.group));
    }
    EXPECT_EQ(!sizes.empty(), any_fits);
    for (const auto& [group, size] : sizes) EXPECT_EQ(size, 0) << group;
  }
}

}  // namespace
}  // namespace muster::test
