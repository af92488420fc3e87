#include "cli/policy_flags.h"

#include <fmt/format.h>

#include "cli/flags.h"
#include "dialects/muster/configuration.h"
#include "engine/scoring/scorer.h"

namespace muster::cli {
namespace {

void add_reserving_flags(CLI::App& command, ReservationSettings& reservation_settings) {
  const auto read_after = [&](const std::string& text) {
    reservation_settings.after = parse_duration(text);
    if (reservation_settings.after || CLI::ignore_case(text) == "never") return;
    throw CLI::ValidationError("--reserve-after",
                               fmt::format("\"{}\" is neither never nor a time such as 10m", text));
  };
  command
      .add_option_function<std::string>(
          "--reserve-after", read_after,
          "How long work waits before nodes and quota are reserved for it")
      ->type_name("TIME|never")
      ->default_str(format_duration(*ReservationSettings{}.after));
  add_duration(command, "--reserve-timeout", reservation_settings.timeout,
               "How long a reservation that waits on work with no known end may gain nothing",
               std::chrono::seconds(1))
      ->default_str(format_duration(reservation_settings.timeout));
  command
      .add_option("--reserve-depth", reservation_settings.depth,
                  "How many reservations may stand at once")
      ->check(CLI::Range(1, ReservationSettings::kMaxDepth))
      ->capture_default_str();
  command.add_flag("--defragment", reservation_settings.defragments,
                   "Move restartable Jobs to clear room for a reservation");
}

void add_recovery_flags(CLI::App& command, Settings& settings) {
  add_duration(command, "--gang-timeout", settings.gang_timeout,
               "How long a gang may stay partly placed, or unable to start, before it is released",
               std::chrono::seconds(1))
      ->default_str(format_duration(settings.gang_timeout));
  add_duration(command, "--node-failure-timeout", settings.node_failure_timeout,
               "How long a node may be not ready before the members of gangs on it are replaced")
      ->default_str(format_duration(settings.node_failure_timeout));
  add_duration(command, "--force-delete-after", settings.force_delete_after,
               "End a pod that outstays its grace period by this long on an unreachable node");
}

void add_scaling_flags(CLI::App& command, AutoscalingSettings& scaling) {
  command.add_flag("--autoscale", scaling.is_on,
                   "Buy nodes for whole gangs, and give back those that are idle");
  command.add_flag(
      "--beside-autoscaler", scaling.has_other_autoscaler,
      "Another autoscaler runs: keep reserved nodes from it, and let it buy only what can start");
  add_duration(command, "--scale-down-after", scaling.idle_time,
               "How long a node must be unneeded before it goes", std::chrono::seconds(1))
      ->default_str(format_duration(scaling.idle_time));
  command
      .add_option("--max-nodes", scaling.max_nodes, "Buy no node beyond this many in the cluster")
      ->check(CLI::Range(0, INT32_MAX));
  command.add_option("--max-gpus", scaling.max_gpus, "Buy no GPU beyond this many in the cluster")
      ->check(CLI::Range(0, INT32_MAX));
}

}  // namespace

// Options are read in the order in which they are declared, so the flags override the file.
void add_policy_flags(CLI::App& command, Settings& settings, std::vector<std::string>& notices) {
  const auto read_file = [&](const std::string& file) {
    const std::vector<std::string> ignored = dialects::read_configuration(file, settings);
    notices.clear();
    if (!ignored.empty())
      notices.push_back(
          fmt::format("{}: Muster has no use for {}", file, fmt::join(ignored, ", ")));
  };
  command
      .add_option_function<std::string>("--config", read_file,
                                        "Muster's configuration file, or Kueue's")
      ->type_name("FILE");
  command
      .add_option("--scheduler-names", settings.other_names,
                  "Names to answer to besides muster, as in volcano,yunikorn")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("NAME,...");
  command.add_flag("--fair-sharing", settings.fair_sharing,
                   "Share what a cohort lends by the queues' weights");
  command.add_flag("--require-queue", settings.queue_required, "Start no work that has no queue");
  command.add_flag("--hand-over", settings.hand_over,
                   "Leave the binding of queued work to the scheduler that it names");
  command.add_flag(
      "--extended-resource-toleration", settings.extended_resource_toleration,
      "Pods tolerate the taints of the extended resources that they ask for, as on GKE");
  add_duration(command, "--minimum-run-time", settings.minimum_run_time,
               "How long new work is safe from preemption");
  std::vector<std::string> scorers;
  for (const engine::Scorer& scorer : engine::scorers()) scorers.emplace_back(scorer.name);
  command.add_option("--scorer", settings.scorer, "What chooses among equally close places")
      ->check(CLI::IsMember(scorers))
      ->capture_default_str();
  add_duration(command, "--hold-timeout", settings.hold_timeout,
               "How long room is held for pods that a driver has not yet created",
               std::chrono::seconds(1))
      ->default_str(format_duration(settings.hold_timeout));
  command.add_flag(
      "--dispatch", settings.multikueue.is_on,
      "Be a manager: send the work of queues with a MultiKueue check to other clusters");
  add_duration(command, "--worker-lost-timeout", settings.multikueue.lost_timeout,
               "How long a worker may be out of reach before its work is queued again",
               std::chrono::seconds(1))
      ->default_str(format_duration(settings.multikueue.lost_timeout));
  command
      .add_option("--max-evicted-per-hour", settings.max_evicted,
                  "Evict no more accelerators than this in an hour, for all causes together")
      ->check(CLI::Range(0, INT32_MAX));
  add_recovery_flags(command, settings);
  add_reserving_flags(command, settings.reservations);
  add_scaling_flags(command, settings.autoscaling);
}

}  // namespace muster::cli
