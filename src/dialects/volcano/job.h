#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dialects/volcano/group.h"

namespace muster::dialects {
struct FrameworkJob;
}

// Volcano's Job, as its controller needs it. The scheduler sees it as a FrameworkJob.
namespace muster::dialects::volcano {

inline constexpr std::string_view kIndexLabel = "volcano.sh/task-index";

// A policy may name the last two events, but they never occur.
enum class JobEvent {
  Any,
  PodFailed,
  PodEvicted,
  PodPending,
  TaskCompleted,
  TaskFailed,
  Unknown,
  JobUpdated,
};
enum class JobAction {
  RestartJob,
  RestartTask,
  RestartPartition,
  RestartPod,
  AbortJob,
  ResumeJob,
  TerminateJob,
  CompleteJob,
};
// A Job is `New` until it has a status.
enum class JobPhase {
  New,
  Pending,
  Running,
  Restarting,
  Aborting,
  Aborted,
  Completing,
  Completed,
  Terminating,
  Terminated,
  Failed,
};

std::string_view name_of(JobEvent event);
std::string_view name_of(JobAction action);
std::string_view name_of(JobPhase phase);
std::optional<JobAction> action_named(std::string_view name);

struct LifecyclePolicy {
  std::vector<JobEvent> events = {};
  int exit_code = 0;
  JobAction action = JobAction::RestartJob;
  Duration timeout = {};
};

struct TaskSpec {
  std::string name;
  int replicas = 0;
  int minimum = 0;
  int max_retry = 3;
  int partition_size = 0;
  std::vector<LifecyclePolicy> policies = {};
  std::vector<std::string> depends_on = {};
  bool needs_all = true;  // of `depends_on`, and not just one
  std::string hostname = {};
  std::string subdomain = {};
};

struct VolcanoJobStatus {
  JobPhase phase = JobPhase::New;
  // During a restart, the reason is the action, and the message is an ActionRecord.
  std::string reason = {};
  std::string message = {};
  Time since = {};
  int version = 0;
  int retries = 0;
  int terminating = 0;
  std::map<std::string, std::map<std::string, int>> counts = {};  // by task and pod phase
  std::vector<std::pair<JobPhase, Time>> history = {};

  bool operator==(const VolcanoJobStatus&) const = default;
};

// The Job's spec and status, with the defaults of Volcano's webhook applied.
struct VolcanoJob {
  int minimum = 0;
  int min_success = 0;
  int max_retry = 3;
  std::optional<Duration> time_to_live = {};
  std::vector<TaskSpec> tasks = {};
  std::vector<LifecyclePolicy> policies = {};
  std::map<std::string, std::vector<std::string>> plugins = {};  // including implied plugins
  std::string source = {};                                       // the whole object, as JSON
  VolcanoJobStatus status = {};

  // Null if there is no such task.
  const TaskSpec* task(const std::string& name) const;
};

// The scheduler that a Job's spec names, which is Volcano by default.
std::string decode_scheduler(const formats::Value& spec);
// Fills in the FrameworkJob, and records any decoding error in it.
void decode_job(const formats::Value& object, FrameworkJob& framework);
void set_status(FrameworkJob& framework, VolcanoJobStatus status);

}  // namespace muster::dialects::volcano
