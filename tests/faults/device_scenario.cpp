// Draws the devices of a scenario, which replace the whole GPUs and constraints of the other
// families.
#include <fmt/format.h>

#include "faults/fault_scenario.h"

namespace muster::faults {
namespace {

using namespace std::chrono_literals;

// Most scenarios have only some of these features, so that a failure points to its cause.
struct Features {
  bool plugins = false;
  bool dra = false;
  bool volumes = false;
  bool groups = false;
};

void equip(Random& random, const Features& features, Machine& machine) {
  machine = {.name = machine.name, .rack = machine.rack, .gpus = random.one_of({1, 2, 2, 4})};
  machine.has_dra_gpus = features.dra && (!features.plugins || random.percent(50));
  if (!machine.has_dra_gpus) machine.sharers = random.one_of({2, 3, 10});
  if (!features.volumes) return;
  machine.local_volumes = random.between(0, 2);
  if (random.percent(70)) machine.attach_limit = random.between(1, 3);
}

void draw_groups(Random& random, const Features& features, FaultScenario& scenario) {
  scenario.settings.autoscaling.is_on = true;
  scenario.settings.autoscaling.idle_time = random.one_of<Duration>({20s, 10min});
  for (int index = random.between(1, 2); index-- > 0;) {
    MachineGroup group{{.name = fmt::format("group{}", index), .rack = 10 + index}};
    equip(random, features, group.machine);
    group.machine.local_volumes = 0;
    // A group does not state its limit, so every pod's volumes are within it.
    if (group.machine.attach_limit) group.machine.attach_limit = random.between(2, 3);
    // Only a node can show a group's DRA devices.
    group.least = group.machine.has_dra_gpus ? 1 : 0;
    group.most = group.least + random.between(1, 3);
    group.replicas = group.least + random.one_of({0, 0, 1});
    group.boot_time = random.one_of<Duration>({5s, 1min, 3min});
    scenario.groups.push_back(std::move(group));
  }
  for (int count = random.one_of({0, 0, 1, 2}); count-- > 0;)
    scenario.machine_losses.push_back(kBeginning + random.up_to(7 * scenario.pace));
}

void draw_request(Random& random, const Features& features, const FaultScenario& scenario,
                  Task& task) {
  using enum Task::Request;
  task.request = features.dra && (!features.plugins || random.percent(50))
                     ? random.one_of({Limit, ClaimTemplate, NamedClaim})
                     : random.one_of({Limit, Fraction, Vgpu});
  task.gpus = random.one_of({1, 1, 2, 4});
  if (task.request == NamedClaim) {
    task.named_claim = random.below(scenario.named_claims.size());
    task.gpus = scenario.named_claims[task.named_claim].gpus;
  }
  if (task.shares_cards()) {
    task.gpus = random.percent(15) ? 2 : 1;
    task.percent = random.one_of({10, 25, 30, 50, 75});
  }
  if (task.request == Vgpu) task.cores = random.one_of({0, 0, 30, 60});
  for (int count = features.volumes ? random.one_of({0, 1, 1, 2}) : 0; count-- > 0;) {
    const size_t claim = random.below(scenario.volume_claims.size());
    if (std::ranges::count(task.volume_claims, claim) == 0) task.volume_claims.push_back(claim);
  }
}

// The other families have the constraints that are left out here.
Task without_constraints(const Task& task) {
  return {.name = task.name,
          .kind = task.kind == Task::Kind::Foreign ? Task::Kind::Pod : task.kind,
          .pods = task.pods,
          .priority = task.priority,
          .team = task.team,
          .in_one_rack = task.in_one_rack,
          .states_limit = task.states_limit,
          .is_protected = task.is_protected,
          .never_preempts = task.never_preempts,
          .submitted = task.submitted,
          .deleted = task.deleted,
          .runs_for = task.runs_for};
}

}  // namespace

void draw_devices(Random& random, FaultScenario& scenario) {
  Features features{.plugins = random.percent(65)};
  features.dra = !features.plugins || random.percent(40);
  features.volumes = random.percent(35);
  features.groups = random.percent(35);

  // Few nodes make work compete.
  scenario.machines.resize(std::min<size_t>(scenario.machines.size(), features.groups ? 2 : 4));
  std::erase_if(scenario.node_faults,
                [&](const NodeFault& one) { return one.machine >= scenario.machines.size(); });
  for (Machine& machine : scenario.machines) equip(random, features, machine);
  if (features.groups) draw_groups(random, features, scenario);

  scenario.flavors = 1;
  for (Team& team : scenario.teams)
    team = {.name = team.name, .nominal = {random.between(2, 10)}, .preempts = team.preempts};
  for (int index = features.dra ? random.between(1, 3) : 0; index-- > 0;)
    scenario.named_claims.push_back({fmt::format("named{}", index), random.between(1, 2)});
  for (int index = features.volumes ? random.between(2, 6) : 0; index-- > 0;)
    scenario.volume_claims.push_back({fmt::format("data{}", index), random.percent(40)});
  for (Task& task : scenario.tasks) {
    task = without_constraints(task);
    draw_request(random, features, scenario, task);
  }
}

}  // namespace muster::faults
