#include "dialects/volcano/job.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "dialects/fields.h"
#include "dialects/frameworks/framework_job.h"
#include "dialects/volcano/job_status.h"
#include "dialects/volcano/job_validation.h"

namespace muster::dialects::volcano {
namespace {

using formats::InputError;
using formats::Value;

int decode_count(const Value& value, int absent) {
  return decode_int32(value, 0, kMaxWorkloadPods, absent);
}

// Zero stands for the default.
int decode_retries(const Value& value) {
  const int retries = decode_int32(value, -1, INT32_MAX, 0);
  return retries == 0 ? 3 : retries;
}

JobEvent decode_event(const Value& word) {
  for (int event = 0; event <= static_cast<int>(JobEvent::JobUpdated); ++event) {
    if (equals_ignoring_case(word.text(), name_of(JobEvent{event}))) return JobEvent{event};
  }
  word.reject(fmt::format("\"{}\" is not known", word.text()));
}

std::vector<LifecyclePolicy> decode_policies(const Value& list) {
  std::vector<LifecyclePolicy> policies;
  for (const Value& fields : list.items()) {
    const std::optional<JobAction> action = action_named(fields["action"].text());
    if (!action) fields.reject(fmt::format("\"{}\" is not an action", fields["action"].text()));
    LifecyclePolicy policy{.exit_code = decode_int32(fields["exitCode"], INT32_MIN, INT32_MAX, 0),
                           .action = *action,
                           .timeout = decode_duration(fields["timeout"]).value_or(Duration{})};
    if (!fields["event"].text().empty()) policy.events.push_back(decode_event(fields["event"]));
    for (const Value& event : fields["events"].items())
      policy.events.push_back(decode_event(event));
    if (policy.events.empty() == (policy.exit_code == 0))
      fields.reject("each needs either events or an exitCode other than 0");
    policies.push_back(std::move(policy));
  }
  return policies;
}

void decode_partitions(const Value& fields, TaskSpec& task, Role& role) {
  const Value policy = fields["partitionPolicy"];
  task.partition_size = decode_count(policy["partitionSize"], 0);
  if (int64_t{task.partition_size} * decode_count(policy["totalPartitions"], 0) != task.replicas ||
      task.replicas == 0) {
    policy.reject("totalPartitions times partitionSize must be the task's replicas");
  }
  role.step_size = task.partition_size;
  if (const int64_t least = decode_count(policy["minPartitions"], 0); least > 0) {
    if (least * task.partition_size > task.replicas)
      policy.reject("minPartitions is above totalPartitions");
    if (fields["minAvailable"] && task.minimum != least * task.partition_size)
      policy.reject("minPartitions times partitionSize must be the task's minAvailable");
    role.own_minimum = task.minimum = static_cast<int>(least * task.partition_size);
  }
  const TopologyRequest topology = decode_topology(policy["networkTopology"]);
  if (topology.kind == TopologyRequest::Kind::Required)
    role.pods.common.edit().network.topology.slices = {{topology.level, task.partition_size}};
}

void add_task(const Value& fields, const Value& spec, VolcanoJob& job, FrameworkJob& framework) {
  const std::string name = fields["name"].text();
  TaskSpec task{.name = !name.empty() ? name : fmt::format("default{}", job.tasks.size()),
                .replicas = decode_count(fields["replicas"], 0),
                .max_retry = decode_retries(fields["maxRetry"]),
                .policies = decode_policies(fields["policies"]),
                .depends_on = fields["dependsOn"]["name"].texts(),
                .needs_all = decode_choice<bool>(fields["dependsOn"], "iteration",
                                                 {{"", true}, {"all", true}, {"any", false}}),
                .hostname = fields["template"]["spec"]["hostname"].text(),
                .subdomain = fields["template"]["spec"]["subdomain"].text()};
  task.minimum = decode_count(fields["minAvailable"], task.replicas);
  if (task.minimum > task.replicas)
    throw InputError(fmt::format("the minAvailable of {} is above its replicas", task.name));
  Role role{.name = task.name,
            .pods = decode_pod_template(fields["template"]),
            .replicas = task.replicas,
            .starts_later = !task.depends_on.empty(),
            .labels = {{std::string(kTaskLabel), task.name}},
            .replica_label = std::string(kIndexLabel)};
  if (fields["partitionPolicy"]) decode_partitions(fields, task, role);
  role.minimum = (task.minimum + role.step() - 1) / role.step() * role.step();
  role.minimum = std::min(role.minimum, role.replicas);
  PodTemplate& pods = role.pods;
  pods.common.edit().link.reset();
  pods.labels.set("volcano.sh/job-name", framework.metadata.name);
  if (pods.common->scheduler.empty())
    pods.common.edit().scheduler = framework.scheduler.value_or("");
  if (pods.common->priority_class.empty())
    pods.common.edit().priority_class = spec["priorityClassName"].text();
  for (const Value& volume : spec["volumes"].items()) {
    if (std::string claim = volume["volumeClaimName"].text(); !claim.empty())
      pods.common.edit().claims.push_back({std::move(claim)});
  }
  job.tasks.push_back(std::move(task));
  framework.roles.push_back(std::move(role));
}

void check_dependencies(const VolcanoJob& job) {
  std::set<std::string> startable;
  const auto is_startable = [&](const std::string& name) { return startable.contains(name); };
  for (size_t round = 0; round < job.tasks.size(); ++round) {
    for (const TaskSpec& task : job.tasks) {
      if (std::ranges::all_of(task.depends_on, is_startable)) startable.insert(task.name);
    }
  }
  for (const TaskSpec& task : job.tasks) {
    for (const std::string& name : task.depends_on) {
      if (!job.task(name))
        throw InputError(fmt::format("{} depends on {}, which is no task", task.name, name));
    }
  }
  for (const TaskSpec& task : job.tasks) {
    if (!is_startable(task.name))
      throw InputError(fmt::format("{} depends on tasks that form a cycle", task.name));
  }
}

void decode_plugins(const Value& map, VolcanoJob& job) {
  static const std::set<std::string_view> known = {"env",     "svc",        "ssh", "mpi",
                                                   "pytorch", "tensorflow", "ray", "hcclrank"};
  for (const Value& plugin : map.fields()) {
    if (!known.contains(plugin.key())) plugin.reject("Muster has no such plugin");
    job.plugins[std::string(plugin.key())] = plugin.texts();
  }
  for (const char* name : {"mpi", "pytorch", "tensorflow", "ray"}) {
    if (job.plugins.contains(name)) job.plugins.try_emplace("svc");
  }
  if (job.plugins.contains("mpi")) job.plugins.try_emplace("ssh");
}

void decode_minimum(const Value& spec, VolcanoJob& job, FrameworkJob& framework) {
  int replicas = 0;
  for (const TaskSpec& task : job.tasks) {
    replicas += task.replicas;
    job.minimum += task.minimum;
  }
  if (const int stated = decode_count(spec["minAvailable"], 0); stated > 0) job.minimum = stated;
  if (job.minimum > replicas) throw InputError("minAvailable is above the number of replicas");
  set_minimum(framework.roles, job.minimum);
}

void decode_spec(const Value& object, VolcanoJob& job, FrameworkJob& framework) {
  const Value spec = object["spec"];
  job.time_to_live = decode_seconds(spec["ttlSecondsAfterFinished"]);
  framework.group_options.edit() = decode_group_options(object);
  job.min_success = decode_count(spec["minSuccess"], 0);
  job.max_retry = decode_retries(spec["maxRetry"]);
  job.policies = decode_policies(spec["policies"]);
  decode_plugins(spec["plugins"], job);
  for (const Value& task : spec["tasks"].items()) {
    if (job.tasks.size() <= kMaxRoles) add_task(task, spec, job, framework);
  }
  check_roles(framework.roles);
  check_dependencies(job);
  decode_minimum(spec, job, framework);
  framework.topology = framework.group_options->topology;
  decode_owner_metadata(object, framework.roles[0].pods.common->timing_options, framework);
  if (!framework.timing_options.expected)
    framework.timing_options.expected = decode_duration(spec["runningEstimate"]);
}

}  // namespace

const TaskSpec* VolcanoJob::task(const std::string& name) const {
  const auto found = std::ranges::find(tasks, name, &TaskSpec::name);
  return found == tasks.end() ? nullptr : &*found;
}

std::string decode_scheduler(const Value& spec) {
  const std::string name = spec["schedulerName"].text();
  return name.empty() ? std::string(kVolcano) : name;
}

void decode_job(const Value& object, FrameworkJob& framework) {
  VolcanoJob job{.source = object.json()};
  framework.scheduler = kVolcano;
  framework.group_options = CopyOnWrite(GroupOptions{});
  framework.keeps_failed_pods = true;
  framework.reports_failure = true;
  VolcanoJobStatus status;
  capture_error(framework.error, [&] {
    framework.scheduler = decode_scheduler(object["spec"]);
    capture_error(framework.error, [&] { status = decode_status(object["status"]); });
    decode_owner_metadata(object, {}, framework);
    decode_spec(object, job, framework);
    if (status.phase == JobPhase::New)
      validate_new_job(framework.metadata.name, object["spec"], job);
  });
  framework.volcano_job = std::make_shared<VolcanoJob>(std::move(job));
  set_status(framework, std::move(status));
}

void set_status(FrameworkJob& framework, VolcanoJobStatus status) {
  using enum JobPhase;
  const JobPhase phase = status.phase;
  framework.suspended = phase == Aborting || phase == Aborted;
  framework.phase = Phase::Pending;
  if (phase == Completing || phase == Completed) framework.phase = Phase::Succeeded;
  if (phase == Terminating || phase == Terminated || phase == Failed)
    framework.phase = Phase::Failed;
  auto job = std::make_shared<VolcanoJob>(*framework.volcano_job);
  job->status = std::move(status);
  framework.volcano_job = std::move(job);
}

}  // namespace muster::dialects::volcano
