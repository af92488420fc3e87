#include "admin/holds.h"

#include <algorithm>
#include <set>
#include <thread>

#include <fmt/format.h>

#include "admin/volcano_command.h"
#include "dialects/frameworks/json_edits.h"
#include "dialects/volcano/job.h"

namespace muster::admin {
namespace {

using dialects::Framework;
using dialects::Submission;
using dialects::WorkloadObject;

constexpr const char* kHeldAlready = "is held already";
constexpr const char* kNotHeld = "is not held";
constexpr const char* kWaitsAlready = "is waiting already";
constexpr const char* kReleaseFirst = "it is held; `muster release` queues it again";
// Owners can form a loop.
constexpr int kMostOwners = 8;

std::vector<const dialects::Kind*> kinds_of_work(const dialects::Catalog& catalog) {
  std::vector<const dialects::Kind*> kinds = {&kind_named(catalog, "batch", "Job")};
  for (const auto& described : catalog.job_kinds())
    kinds.push_back(&kind_named(catalog, described->api->group, described->api->kind));
  kinds.push_back(&kind_named(catalog, "", "Pod"));
  kinds.push_back(&kind_named(catalog, kKueueGroup, "Workload"));
  return kinds;
}

// Null for a pod or a Workload.
const Submission* submission_of(const Entry& work) {
  if (const auto* job = std::get_if<dialects::Job>(&work.object)) return job;
  return std::get_if<Framework>(&work.object);
}

const dialects::volcano::Job* volcano_job_in(const dialects::Object& work) {
  const auto* framework = std::get_if<Framework>(&work);
  return framework ? framework->volcano_job.get() : nullptr;
}

const WorkloadObject& record_in(const Entry* entry) {
  return std::get<WorkloadObject>(entry->object);
}

bool is_active(const Entry* record) { return record_in(record).terms.active; }
bool holds_quota(const WorkloadObject& record) {
  return record.status.admission && !record.evicted();
}
bool is_admitted(const Entry* record) {
  return record_in(record).admitted() && !record_in(record).evicted();
}
bool is_of_bare_pods(const Entry* record) {
  return std::ranges::count(record_in(record).owners, "Pod", &dialects::Owner::kind) > 0;
}

bool has_ended(const Entry& work) {
  if (const Submission* submission = submission_of(work)) return submission->ended();
  const auto* pod = std::get_if<dialects::Pod>(&work.object);
  return pod ? pod->ended() : record_in(&work).finished();
}

// Muster's own suspensions have a mark, and end by themselves.
bool is_held(const Submission& work) { return work.suspended && !work.released; }

bool is_left_to_default_scheduler(const Entry& work) {
  const auto is_left = [](const dialects::PodTemplate& pods) {
    return pods.common->scheduler.empty() || pods.common->scheduler == "default-scheduler";
  };
  if (const auto* job = std::get_if<dialects::Job>(&work.object)) return is_left(job->pods);
  const std::vector<dialects::Role>& roles = std::get<Framework>(work.object).roles;
  return !roles.empty() && std::ranges::all_of(roles, is_left, &dialects::Role::pods);
}

void set_active(net::Client& client, const std::vector<const Entry*>& records, bool active) {
  for (const Entry* record : records) patch(client, *record, {{"spec", {{"active", active}}}});
}

enum class Suspension { None, Held, UntilPodsAreGone };

void set_suspension(net::Client& client, const Entry& work, Suspension suspension) {
  boost::json::value changes;
  boost::json::value& mark =
      dialects::mapping_at(changes, {"metadata", "annotations"})[dialects::kReleasedAnnotation];
  if (suspension == Suspension::UntilPodsAreGone)
    mark = format_time(std::chrono::floor<Duration>(std::chrono::system_clock::now()));
  for (const dialects::Keys& field : submission_of(work)->endpoint.api->suspend_at)
    dialects::field_at(changes, field) = suspension != Suspension::None;
  patch(client, work, std::move(changes));
}

// Tries for longer than the client does, since work that is left held never runs.
void undo_hold(absl::FunctionRef<void()> undo) {
  constexpr int kAttempts = 5;
  for (int attempt = 1;; ++attempt) {
    try {
      return undo();
    } catch (const net::ApiError& error) {
      if (attempt == kAttempts)
        throw std::runtime_error(
            fmt::format("{}; if it is still held, run `muster release`", error.what()));
    }
    std::this_thread::sleep_for(attempt * std::chrono::milliseconds(200));
  }
}

// As in Volcano, a Job fails when it is started again with no retry left.
void command_job(net::Client& client, const Entry& work, dialects::volcano::Action action,
                 const Patience& patience) {
  const dialects::volcano::Job& job = *volcano_job_in(work.object);
  if (job.max_retry >= 0 && job.status.retries + 1 >= job.max_retry)
    throw std::runtime_error("starting it again would spend its last retry; raise its maxRetry");
  give_command(client, work, name_of(action), patience, [&](const dialects::Object& now) {
    return action == dialects::volcano::Action::AbortJob
               ? std::get<Framework>(now).suspended
               : volcano_job_in(now)->status.retries > job.status.retries;
  });
}

std::string describe_hold(std::optional<bool> runs) {
  if (!runs) return "held; any running pods are evicted";
  return *runs ? "held; its running pods are evicted" : "held";
}

}  // namespace

Holds::Holds(net::Client& client, const dialects::Catalog& catalog, std::string space)
    : client_(client),
      pods_(kind_named(catalog, "", "Pod")),
      workloads_(kind_named(catalog, kKueueGroup, "Workload")),
      directory_(client, std::move(space), "work", kinds_of_work(catalog)) {}

std::vector<const Entry*> Holds::select(const std::string& labels) {
  std::vector<const Entry*> selected = directory_.select(labels);
  std::set<std::string> groups;
  std::erase_if(selected, [&](const Entry* work) {
    if (has_ended(*work)) return true;
    if (const Submission* submission = submission_of(*work)) return submission->managed();
    const auto* pod = std::get_if<dialects::Pod>(&work->object);
    if (!pod || pod->owner) return true;
    // One pod stands for its group.
    return !pod->membership->group.empty() && !groups.insert(pod->membership->group).second;
  });
  return selected;
}

std::string Holds::hold(const Entry& work, const Patience& patience) {
  if (const std::vector<const Entry*> records = records_of(work); !records.empty()) {
    if (std::ranges::none_of(records, is_active)) return kHeldAlready;
    set_active(client_, records, false);
    const bool evicts = std::ranges::any_of(records, is_admitted);
    if (evicts && is_of_bare_pods(records[0])) return "held; its running pods are deleted for good";
    return describe_hold(evicts);
  }
  if (is_held(*submission_of(work))) return kHeldAlready;
  const std::optional<bool> evicts = runs(work);
  if (volcano_job_in(work.object)) {
    command_job(client_, work, dialects::volcano::Action::AbortJob, patience);
  } else {
    set_suspension(client_, work, Suspension::Held);
  }
  return describe_hold(evicts);
}

std::string Holds::release(const Entry& work, const Patience& patience) {
  if (const std::vector<const Entry*> records = records_of(work); !records.empty()) {
    if (std::ranges::all_of(records, is_active)) return kNotHeld;
    set_active(client_, records, true);
  } else if (!is_held(*submission_of(work))) {
    return kNotHeld;
  } else if (volcano_job_in(work.object)) {
    command_job(client_, work, dialects::volcano::Action::ResumeJob, patience);
  } else {
    set_suspension(client_, work, Suspension::None);
  }
  return "released";
}

std::string Holds::requeue(const Entry& work, const Patience& patience) {
  if (const std::vector<const Entry*> records = records_of(work); !records.empty())
    return requeue_records(records, patience);
  if (is_held(*submission_of(work))) throw std::runtime_error(kReleaseFirst);
  if (runs(work) == false) return kWaitsAlready;
  if (!volcano_job_in(work.object)) return requeue_suspendable(work, patience);
  command_job(client_, work, dialects::volcano::Action::RestartJob, patience);
  return "requeued";
}

// Once an eviction is recorded it runs its course, so the hold need last no longer.
std::string Holds::requeue_records(const std::vector<const Entry*>& records,
                                   const Patience& patience) {
  if (!std::ranges::all_of(records, is_active)) throw std::runtime_error(kReleaseFirst);
  if (std::ranges::none_of(records, holds_quota, record_in)) return kWaitsAlready;
  if (is_of_bare_pods(records[0]))
    throw std::runtime_error("evicting bare pods deletes them, and nothing would be left to queue");
  const auto reactivate = [&] { set_active(client_, records, true); };
  try {
    set_active(client_, records, false);
    patience.wait_for("Muster to evict it", [&] {
      return std::ranges::none_of(records, [&](const Entry* record) {
        return holds_quota(std::get<WorkloadObject>(read_again(client_, *record)));
      });
    });
  } catch (const std::exception&) {
    undo_hold(reactivate);
    throw;
  }
  undo_hold(reactivate);
  return "requeued";
}

// This is how Muster itself evicts such work, so it resumes it even if we are killed.
std::string Holds::requeue_suspendable(const Entry& work, const Patience& patience) {
  if (is_left_to_default_scheduler(work))
    throw std::runtime_error("it has no queue, and Muster is not its scheduler");
  try {
    set_suspension(client_, work, Suspension::UntilPodsAreGone);
    patience.wait_for("Muster to resume it", [&] {
      dialects::Object now = read_again(client_, work);
      return !dialects::submission_in(now)->released;
    });
  } catch (const std::exception&) {
    undo_hold([&] { set_suspension(client_, work, Suspension::None); });
    throw;
  }
  return "requeued";
}

std::vector<const Entry*> Holds::records_of(const Entry& work) {
  if (has_ended(work)) throw std::runtime_error("it has ended");
  if (work.kind == &workloads_) return {&work};
  const std::vector<Entry>* all = directory_.entries_of(workloads_);
  if (!all) throw std::runtime_error("you may not list workloads.kueue.x-k8s.io");
  std::vector<const Entry*> records;
  for (const Entry& entry : *all) {
    const WorkloadObject& record = record_in(&entry);
    if (!record.finished() && !record.metadata.deleting &&
        std::ranges::count(record.owners, work.metadata().uid, &dialects::Owner::uid) > 0)
      records.push_back(&entry);
  }
  if (records.empty()) require_own_switch(work);
  return records;
}

void Holds::require_own_switch(const Entry& work) {
  if (const Entry* whole = directory_.controller_of(work))
    throw std::runtime_error(fmt::format("it is a part of {}; name that", whole->label));
  const Submission* submission = submission_of(work);
  if (submission && !submission->suspendable && !volcano_job_in(work.object))
    throw std::runtime_error("it has no Workload of its own, and cannot be suspended");
  const dialects::Queueing& queueing =
      submission ? submission->queueing : *std::get<dialects::Pod>(work.object).queueing;
  if (!queueing.queue.empty())
    throw std::runtime_error("it is queued, but Muster has made no Workload for it yet");
  if (!submission) throw std::runtime_error("it has no queue, and a pod cannot be suspended");
}

std::optional<bool> Holds::runs(const Entry& work) {
  const std::vector<Entry>* pods = directory_.entries_of(pods_);
  if (!pods) return std::nullopt;
  return std::ranges::any_of(*pods, [&](const Entry& entry) {
    const auto& pod = std::get<dialects::Pod>(entry.object);
    if (!pod.live() || !pod.bound()) return false;
    const Entry* owner = &entry;
    for (int step = 0; owner && owner != &work && step < kMostOwners; ++step)
      owner = directory_.controller_of(*owner);
    return owner == &work;
  });
}

}  // namespace muster::admin
