#include "tools/admin/holds.h"

#include <algorithm>
#include <set>
#include <thread>

#include <fmt/format.h>

#include "dialects/json_edits.h"
#include "dialects/volcano/job.h"
#include "tools/admin/volcano_command.h"

namespace muster::admin {
namespace {

using dialects::FrameworkJob;
using dialects::KueueWorkload;
using dialects::OwnerObject;

constexpr const char* kHeldAlready = "is held already";
constexpr const char* kNotHeld = "is not held";
constexpr const char* kWaitsAlready = "is waiting already";
constexpr const char* kReleaseFirst = "it is held; `muster release` queues it again";
// The walk up the owners is bounded, because owner references can form a cycle.
constexpr int kMostOwners = 8;

std::vector<const dialects::Kind*> kinds_of_work(const dialects::Catalog& catalog) {
  std::vector<const dialects::Kind*> kinds = {&kind_named(catalog, "batch", "Job")};
  for (const auto& described : catalog.job_kinds())
    kinds.push_back(&kind_named(catalog, described->api->group, described->api->kind));
  kinds.push_back(&kind_named(catalog, "", "Pod"));
  kinds.push_back(&kind_named(catalog, kKueueGroup, "Workload"));
  return kinds;
}

// Returns null for a pod or a Workload.
const OwnerObject* owner_object_of(const FoundObject& work) {
  if (const auto* job = std::get_if<dialects::Job>(&work.object)) return job;
  return std::get_if<FrameworkJob>(&work.object);
}

const dialects::volcano::VolcanoJob* volcano_job_in(const dialects::Object& work) {
  const auto* framework = std::get_if<FrameworkJob>(&work);
  return framework ? framework->volcano_job.get() : nullptr;
}

const KueueWorkload& kueue_workload_in(const FoundObject* entry) {
  return std::get<KueueWorkload>(entry->object);
}

bool is_active(const FoundObject* record) { return kueue_workload_in(record).spec.active; }
bool holds_quota(const KueueWorkload& record) {
  return record.status.admission && !record.evicted();
}
bool is_admitted(const FoundObject* record) {
  return kueue_workload_in(record).admitted() && !kueue_workload_in(record).evicted();
}
bool is_of_bare_pods(const FoundObject* record) {
  return std::ranges::count(kueue_workload_in(record).owners, "Pod",
                            &dialects::OwnerReference::kind) > 0;
}

bool has_ended(const FoundObject& work) {
  if (const OwnerObject* owner_object = owner_object_of(work)) return owner_object->ended();
  const auto* pod = std::get_if<dialects::Pod>(&work.object);
  return pod ? pod->ended() : kueue_workload_in(&work).finished();
}

// A suspension by Muster itself is not a hold: it is marked, and ends by itself.
bool is_held(const OwnerObject& work) { return work.suspended && !work.suspended_by_us; }

bool is_left_to_default_scheduler(const FoundObject& work) {
  const auto is_left = [](const dialects::PodTemplate& pods) {
    return pods.common->scheduler.empty() || pods.common->scheduler == "default-scheduler";
  };
  if (const auto* job = std::get_if<dialects::Job>(&work.object)) return is_left(job->pods);
  const std::vector<dialects::Role>& roles = std::get<FrameworkJob>(work.object).roles;
  return !roles.empty() && std::ranges::all_of(roles, is_left, &dialects::Role::pods);
}

void set_active(http::Client& client, const std::vector<const FoundObject*>& workloads,
                bool active) {
  for (const FoundObject* record : workloads)
    patch(client, *record, {{"spec", {{"active", active}}}});
}

enum class Suspension { None, Held, UntilPodsAreGone };

void set_suspension(http::Client& client, const FoundObject& work, Suspension suspension) {
  boost::json::value changes;
  boost::json::value& mark =
      dialects::mapping_at(changes, {"metadata", "annotations"})[dialects::kReleasedAnnotation];
  if (suspension == Suspension::UntilPodsAreGone)
    mark = format_time(std::chrono::floor<Duration>(std::chrono::system_clock::now()));
  for (const dialects::FieldKeys& field : owner_object_of(work)->endpoint.api->suspend_at)
    dialects::field_at(changes, field) = suspension != Suspension::None;
  patch(client, work, std::move(changes));
}

// Retries for longer than the client does, because work that is left held never runs.
void undo_hold(absl::FunctionRef<void()> undo) {
  constexpr int kAttempts = 5;
  for (int attempt = 1;; ++attempt) {
    try {
      return undo();
    } catch (const http::ApiError& error) {
      if (attempt == kAttempts)
        throw std::runtime_error(
            fmt::format("{}; if it is still held, run `muster release`", error.what()));
    }
    std::this_thread::sleep_for(attempt * std::chrono::milliseconds(200));
  }
}

// The command is refused if it would use the Job's last retry, because Volcano then fails the Job.
void command_job(http::Client& client, const FoundObject& work, dialects::volcano::JobAction action,
                 const WaitOptions& wait) {
  const dialects::volcano::VolcanoJob& job = *volcano_job_in(work.object);
  if (job.max_retry >= 0 && job.status.retries + 1 >= job.max_retry)
    throw std::runtime_error("starting it again would spend its last retry; raise its maxRetry");
  give_command(client, work, name_of(action), wait, [&](const dialects::Object& now) {
    return action == dialects::volcano::JobAction::AbortJob
               ? std::get<FrameworkJob>(now).suspended
               : volcano_job_in(now)->status.retries > job.status.retries;
  });
}

std::string describe_hold(std::optional<bool> runs) {
  if (!runs) return "held; any running pods are evicted";
  return *runs ? "held; its running pods are evicted" : "held";
}

}  // namespace

Holds::Holds(http::Client& client, const dialects::Catalog& catalog, std::string ns)
    : client_(client),
      pods_(kind_named(catalog, "", "Pod")),
      workloads_(kind_named(catalog, kKueueGroup, "Workload")),
      finder_(client, std::move(ns), "work", kinds_of_work(catalog)) {}

std::vector<const FoundObject*> Holds::select(const std::string& labels) {
  std::vector<const FoundObject*> selected = finder_.select(labels);
  std::set<std::string> groups;
  std::erase_if(selected, [&](const FoundObject* work) {
    if (has_ended(*work)) return true;
    if (const OwnerObject* owner_object = owner_object_of(*work)) return owner_object->has_parent();
    const auto* pod = std::get_if<dialects::Pod>(&work->object);
    if (!pod || pod->owner) return true;
    // Only one pod of each group is selected, since an action on it applies to the group.
    return !pod->membership->group.empty() && !groups.insert(pod->membership->group).second;
  });
  return selected;
}

std::string Holds::hold(const FoundObject& work, const WaitOptions& wait) {
  if (const std::vector<const FoundObject*> workloads = kueue_workloads_of(work);
      !workloads.empty()) {
    if (std::ranges::none_of(workloads, is_active)) return kHeldAlready;
    set_active(client_, workloads, false);
    const bool evicts = std::ranges::any_of(workloads, is_admitted);
    if (evicts && is_of_bare_pods(workloads[0]))
      return "held; its running pods are deleted for good";
    return describe_hold(evicts);
  }
  if (is_held(*owner_object_of(work))) return kHeldAlready;
  const std::optional<bool> evicts = runs(work);
  if (volcano_job_in(work.object)) {
    command_job(client_, work, dialects::volcano::JobAction::AbortJob, wait);
  } else {
    set_suspension(client_, work, Suspension::Held);
  }
  return describe_hold(evicts);
}

std::string Holds::release(const FoundObject& work, const WaitOptions& wait) {
  if (const std::vector<const FoundObject*> workloads = kueue_workloads_of(work);
      !workloads.empty()) {
    if (std::ranges::all_of(workloads, is_active)) return kNotHeld;
    set_active(client_, workloads, true);
  } else if (!is_held(*owner_object_of(work))) {
    return kNotHeld;
  } else if (volcano_job_in(work.object)) {
    command_job(client_, work, dialects::volcano::JobAction::ResumeJob, wait);
  } else {
    set_suspension(client_, work, Suspension::None);
  }
  return "released";
}

std::string Holds::requeue(const FoundObject& work, const WaitOptions& wait) {
  if (const std::vector<const FoundObject*> workloads = kueue_workloads_of(work);
      !workloads.empty())
    return requeue_kueue_workloads(workloads, wait);
  if (is_held(*owner_object_of(work))) throw std::runtime_error(kReleaseFirst);
  if (runs(work) == false) return kWaitsAlready;
  if (!volcano_job_in(work.object)) return requeue_suspendable(work, wait);
  command_job(client_, work, dialects::volcano::JobAction::RestartJob, wait);
  return "requeued";
}

// Requeues by deactivating the Workloads only until their eviction is recorded, since a recorded
// eviction always completes.
std::string Holds::requeue_kueue_workloads(const std::vector<const FoundObject*>& workloads,
                                           const WaitOptions& wait) {
  if (!std::ranges::all_of(workloads, is_active)) throw std::runtime_error(kReleaseFirst);
  if (std::ranges::none_of(workloads, holds_quota, kueue_workload_in)) return kWaitsAlready;
  if (is_of_bare_pods(workloads[0]))
    throw std::runtime_error("evicting bare pods deletes them, and nothing would be left to queue");
  const auto reactivate = [&] { set_active(client_, workloads, true); };
  try {
    set_active(client_, workloads, false);
    wait.wait_for("Muster to evict it", [&] {
      return std::ranges::none_of(workloads, [&](const FoundObject* record) {
        return holds_quota(std::get<KueueWorkload>(read_again(client_, *record)));
      });
    });
  } catch (const std::exception&) {
    undo_hold(reactivate);
    throw;
  }
  undo_hold(reactivate);
  return "requeued";
}

// Suspends the work in the way that Muster's own evictions do, so that Muster resumes it even if
// this command is killed.
std::string Holds::requeue_suspendable(const FoundObject& work, const WaitOptions& wait) {
  if (is_left_to_default_scheduler(work))
    throw std::runtime_error("it has no queue, and Muster is not its scheduler");
  try {
    set_suspension(client_, work, Suspension::UntilPodsAreGone);
    wait.wait_for("Muster to resume it", [&] {
      dialects::Object now = read_again(client_, work);
      return !dialects::as_owner_object(now)->suspended_by_us;
    });
  } catch (const std::exception&) {
    undo_hold([&] { set_suspension(client_, work, Suspension::None); });
    throw;
  }
  return "requeued";
}

std::vector<const FoundObject*> Holds::kueue_workloads_of(const FoundObject& work) {
  if (has_ended(work)) throw std::runtime_error("it has ended");
  if (work.kind == &workloads_) return {&work};
  const std::vector<FoundObject>* all = finder_.entries_of(workloads_);
  if (!all) throw std::runtime_error("you may not list workloads.kueue.x-k8s.io");
  std::vector<const FoundObject*> workloads;
  for (const FoundObject& entry : *all) {
    const KueueWorkload& record = kueue_workload_in(&entry);
    if (!record.finished() && !record.metadata.deleting &&
        std::ranges::count(record.owners, work.metadata().uid, &dialects::OwnerReference::uid) > 0)
      workloads.push_back(&entry);
  }
  if (workloads.empty()) require_own_switch(work);
  return workloads;
}

void Holds::require_own_switch(const FoundObject& work) {
  if (const FoundObject* whole = finder_.controller_of(work))
    throw std::runtime_error(fmt::format("it is a part of {}; name that", whole->label));
  const OwnerObject* owner_object = owner_object_of(work);
  if (owner_object && !owner_object->suspendable && !volcano_job_in(work.object))
    throw std::runtime_error("it has no Workload of its own, and cannot be suspended");
  const dialects::QueueRequest& queue_request =
      owner_object ? owner_object->queue_request
                   : *std::get<dialects::Pod>(work.object).queue_request;
  if (!queue_request.queue.empty())
    throw std::runtime_error("it is queued, but Muster has made no Workload for it yet");
  if (!owner_object) throw std::runtime_error("it has no queue, and a pod cannot be suspended");
}

std::optional<bool> Holds::runs(const FoundObject& work) {
  const std::vector<FoundObject>* pods = finder_.entries_of(pods_);
  if (!pods) return std::nullopt;
  return std::ranges::any_of(*pods, [&](const FoundObject& entry) {
    const auto& pod = std::get<dialects::Pod>(entry.object);
    if (!pod.live() || !pod.bound()) return false;
    const FoundObject* owner = &entry;
    for (int step = 0; owner && owner != &work && step < kMostOwners; ++step)
      owner = finder_.controller_of(*owner);
    return owner == &work;
  });
}

}  // namespace muster::admin
