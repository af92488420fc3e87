#include "dialects/core/pod_status.h"

#include <algorithm>
#include <array>

#include <absl/strings/match.h>

#include "dialects/fields.h"
#include "dialects/volcano/group.h"

namespace muster::dialects {
namespace {

using formats::Value;
using Containers = std::vector<Value>;

// The waiting reasons of a container that more waiting does not usually cure.
constexpr std::array<std::string_view, 9> kStartErrors = {
    "ErrImagePull",         "ImagePullBackOff",          "ErrImageNeverPull",
    "ImageInspectError",    "InvalidImageName",          "RegistryUnavailable",
    "CreateContainerError", "SignatureValidationFailed", "CreateContainerConfigError"};

bool is_start_error(std::string_view reason) {
  return std::ranges::count(kStartErrors, reason) > 0;
}

Value exit_of(const Value& container) { return container["state"]["terminated"]; }

// When the last container ended, or the epoch if none has.
Time last_exit(const Containers& containers) {
  Time last{};
  for (const Value& container : containers)
    last = std::max(last, decode_time(exit_of(container)["finishedAt"]));
  return last;
}

void decode_exits(const Containers& containers, Pod& pod) {
  for (const Value& container : containers) {
    if (pod.exit_code == 0)
      pod.exit_code = static_cast<int>(exit_of(container)["exitCode"].integer().value_or(0));
    pod.restarts =
        std::max(pod.restarts, static_cast<int>(container["restartCount"].integer().value_or(0)));
  }
}

// The runtime reports this for a container that it finds dead after a reboot.
bool was_lost_in_reboot(const Value& container) {
  const Value exit = exit_of(container);
  return exit["reason"].text() == "Unknown" && exit["exitCode"].integer() == 255;
}

bool has_unhealthy_device(const Value& holder) {
  for (const Value& resource : holder["allocatedResourcesStatus"].items()) {
    for (const Value& device : resource["resources"].items()) {
      if (device["health"].text() == "Unhealthy") return true;
    }
  }
  return false;
}

// Kubernetes reports a pod as unready for good once one of its containers has finished.
bool is_ready_but_for_finished(const Containers& containers) {
  const auto is_ready = [](const Value& one) { return one["ready"].boolean().value_or(false); };
  const auto has_finished = [](const Value& one) {
    return exit_of(one)["exitCode"].integer() == 0;
  };
  return std::ranges::any_of(containers, has_finished) &&
         std::ranges::all_of(containers,
                             [&](const Value& one) { return is_ready(one) || has_finished(one); });
}

// A pod whose init containers are running is not delayed, however long they take.
CopyOnWrite<StartDelay> decode_start_delay(const Value& status, const Containers& main,
                                           Time started) {
  Containers all = status["initContainerStatuses"].items();
  std::ranges::copy(main, std::back_inserter(all));
  const bool none_has_run = std::ranges::all_of(all, [](const Value& one) {
    return one["state"]["waiting"] && one["restartCount"].integer().value_or(0) == 0;
  });
  const Time since = started == kNever ? kNever : std::max(started, last_exit(all));
  CopyOnWrite<StartDelay> delay;
  for (const Value& container : all) {
    const Value waiting = container["state"]["waiting"];
    std::string reason = waiting["reason"].text();
    if (is_start_error(reason))
      return CopyOnWrite(StartDelay{std::move(reason), waiting["message"].text(), since});
    if (!delay && (none_has_run || reason == "CrashLoopBackOff"))
      delay = CopyOnWrite(StartDelay{std::move(reason), {}, since});
  }
  return delay;
}

// The kubelet sets a reason when it failed the pod itself, and none when a container failed.
void decode_rejection(const Value& status, Pod& pod) {
  const std::string reason = status["reason"].text();
  pod.rejected = !reason.empty() && reason != "DeadlineExceeded";
  // The same reason covers devices that are all taken, and a plugin that fails to allocate them.
  const bool lacked_device = reason == "UnexpectedAdmissionError";
  pod.rejected_for_capacity = reason.starts_with("OutOf") ||
                              (lacked_device && absl::StrContains(status["message"].text(),
                                                                  "number of devices unavailable"));
  pod.rejected_for_device = lacked_device && !pod.rejected_for_capacity;
}

void decode_disruption(const Value& status, const Containers& containers, Pod& pod) {
  if (has_condition(status, "DisruptionTarget"))
    pod.set_disruption(find_condition(status, "DisruptionTarget")["reason"].text());
  // A pod that is evicted for its own use of memory or disk is likely to be evicted again.
  if (pod.told_to_stop && status["reason"].text() == "Evicted") pod.disrupted = false;
  pod.has_unhealthy_device =
      has_unhealthy_device(status) || std::ranges::any_of(containers, has_unhealthy_device);
  if (pod.phase != Phase::Failed) return;
  pod.was_lost_in_reboot = std::ranges::any_of(containers, was_lost_in_reboot);
  pod.disrupted |= pod.has_unhealthy_device || pod.was_lost_in_reboot;
}

// The API server gives no grace period to a pod that has ended, and the kubelet removes the grace
// period once it has stopped a pod. Only the times then tell whether the exit or the deletion came
// first.
void decode_stop(const Value& object, const Containers& containers, Pod& pod) {
  const Time exited = pod.ended() ? last_exit(containers) : Time{};
  if (exited != Time{}) pod.stopped = exited;
  if (!pod.metadata.deleting) return;
  const Value metadata = object["metadata"];
  const Duration grace =
      decode_seconds(metadata["deletionGracePeriodSeconds"]).value_or(Duration::zero());
  const Time deleted = decode_time(metadata["deletionTimestamp"]) - grace;
  const Time noticed =
      decode_time(find_condition(object["status"], "DisruptionTarget")["lastTransitionTime"]);
  pod.told_to_stop |= !pod.ended() || grace > Duration::zero() || exited == Time{} ||
                      exited > deleted || (pod.disrupted && exited >= noticed);
  pod.was_forced = pod.ended() && grace == Duration::zero();
  pod.stopped = std::min(pod.stopped, deleted);
}

void decode_wait(const Value& status, Pod& pod) {
  pod.nominated_node = CopyOnWrite<std::string>::unless_default(status["nominatedNodeName"].text());
  const Value scheduled = find_condition(status, "PodScheduled");
  pod.condition = CopyOnWrite<WaitCondition>::unless_default(
      {scheduled["reason"].text(), scheduled["message"].text()});
}

}  // namespace

bool StartDelay::is_error() const { return is_start_error(reason); }

void Pod::set_disruption(std::string_view reason) {
  disrupted = true;
  preempted = reason.ends_with("ByScheduler");
  is_being_replaced = reason == kMovedReason || reason == kNodeFailureReason;
  told_to_stop |= reason == "TerminationByKubelet";
}

void decode_pod_status(const Value& object, Pod& pod) {
  const Value status = object["status"];
  pod.phase = decode_choice<Phase>(status, "phase",
                                   {{"", Phase::Pending},
                                    {"Pending", Phase::Pending},
                                    {"Running", Phase::Running},
                                    {"Unknown", Phase::Running},
                                    {"Succeeded", Phase::Succeeded},
                                    {"Failed", Phase::Failed}});
  const Containers containers = status["containerStatuses"].items();
  pod.started = parse_time(status["startTime"].text()).value_or(kNever);
  pod.ready = has_condition(status, "Ready") ||
              (pod.phase == Phase::Running && !pod.spec.common->always_restarts &&
               is_ready_but_for_finished(containers));
  if (pod.phase == Phase::Failed) decode_rejection(status, pod);
  if (pod.ended() || (pod.owner && pod.owner->kind == volcano::kJobType))
    decode_exits(containers, pod);
  decode_disruption(status, containers, pod);
  decode_stop(object, containers, pod);
  if (!pod.bound()) return decode_wait(status, pod);
  if (pod.phase == Phase::Pending)
    pod.start_delay = decode_start_delay(status, containers, pod.started);
}

}  // namespace muster::dialects
