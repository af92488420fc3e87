// What a story of devices has in place of the whole GPUs and the constraints of the others.
#include <fmt/format.h>

#include "faults/story.h"

namespace muster::faults {
namespace {

using namespace std::chrono_literals;

// Most stories have only some of these, so that a failure points to its cause.
struct Features {
  bool plugins = false;
  bool dra = false;
  bool volumes = false;
  bool groups = false;
};

void equip(Dice& dice, const Features& features, Machine& machine) {
  machine = {.name = machine.name, .rack = machine.rack, .gpus = dice.one_of({1, 2, 2, 4})};
  machine.has_dra_gpus = features.dra && (!features.plugins || dice.percent(50));
  if (!machine.has_dra_gpus) machine.sharers = dice.one_of({2, 3, 10});
  if (!features.volumes) return;
  machine.local_volumes = dice.between(0, 2);
  if (dice.percent(70)) machine.attach_limit = dice.between(1, 3);
}

void draw_groups(Dice& dice, const Features& features, Story& story) {
  story.settings.autoscaling.is_on = true;
  story.settings.autoscaling.idle_time = dice.one_of<Duration>({20s, 10min});
  for (int index = dice.between(1, 2); index-- > 0;) {
    MachineGroup group{{.name = fmt::format("group{}", index), .rack = 10 + index}};
    equip(dice, features, group.machine);
    group.machine.local_volumes = 0;
    // A group does not state its limit, so every pod's volumes are within it.
    if (group.machine.attach_limit) group.machine.attach_limit = dice.between(2, 3);
    // Only a node can show a group's DRA devices.
    group.least = group.machine.has_dra_gpus ? 1 : 0;
    group.most = group.least + dice.between(1, 3);
    group.replicas = group.least + dice.one_of({0, 0, 1});
    group.boot_time = dice.one_of<Duration>({5s, 1min, 3min});
    story.groups.push_back(std::move(group));
  }
  for (int count = dice.one_of({0, 0, 1, 2}); count-- > 0;)
    story.machine_losses.push_back(kBeginning + dice.up_to(7 * story.pace));
}

void draw_request(Dice& dice, const Features& features, const Story& story, Task& task) {
  using enum Task::Request;
  task.request = features.dra && (!features.plugins || dice.percent(50))
                     ? dice.one_of({Limit, ClaimTemplate, NamedClaim})
                     : dice.one_of({Limit, Fraction, Vgpu});
  task.gpus = dice.one_of({1, 1, 2, 4});
  if (task.request == NamedClaim) {
    task.named_claim = dice.below(story.named_claims.size());
    task.gpus = story.named_claims[task.named_claim].gpus;
  }
  if (task.shares_cards()) {
    task.gpus = dice.percent(15) ? 2 : 1;
    task.percent = dice.one_of({10, 25, 30, 50, 75});
  }
  if (task.request == Vgpu) task.cores = dice.one_of({0, 0, 30, 60});
  for (int count = features.volumes ? dice.one_of({0, 1, 1, 2}) : 0; count-- > 0;) {
    const size_t claim = dice.below(story.volume_claims.size());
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

void draw_devices(Dice& dice, Story& story) {
  Features features{.plugins = dice.percent(65)};
  features.dra = !features.plugins || dice.percent(40);
  features.volumes = dice.percent(35);
  features.groups = dice.percent(35);

  // Few nodes make work compete.
  story.machines.resize(std::min<size_t>(story.machines.size(), features.groups ? 2 : 4));
  std::erase_if(story.mishaps,
                [&](const Mishap& one) { return one.machine >= story.machines.size(); });
  for (Machine& machine : story.machines) equip(dice, features, machine);
  if (features.groups) draw_groups(dice, features, story);

  story.flavors = 1;
  for (Team& team : story.teams)
    team = {.name = team.name, .nominal = {dice.between(2, 10)}, .preempts = team.preempts};
  for (int index = features.dra ? dice.between(1, 3) : 0; index-- > 0;)
    story.named_claims.push_back({fmt::format("named{}", index), dice.between(1, 2)});
  for (int index = features.volumes ? dice.between(2, 6) : 0; index-- > 0;)
    story.volume_claims.push_back({fmt::format("data{}", index), dice.percent(40)});
  for (Task& task : story.tasks) {
    task = without_constraints(task);
    draw_request(dice, features, story, task);
  }
}

}  // namespace muster::faults
