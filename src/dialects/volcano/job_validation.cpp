#include "dialects/volcano/job_validation.h"

#include <set>

#include <fmt/format.h>

#include "dialects/fields.h"
#include "dialects/names.h"
#include "dialects/volcano/job_children.h"
#include "dialects/volcano/plugins.h"

namespace muster::dialects::volcano {
namespace {

using formats::InputError;
using formats::Value;

void validate_label(const Value& name) {
  const std::string text = name.text();
  if (text.empty() || is_dns_label(text)) return;
  name.reject(fmt::format("\"{}\" is not a DNS label, of up to {} of a-z, 0-9 and -", text,
                          kMaxDnsLabelLength));
}

void validate_subdomain(const Value& name) {
  const std::string text = name.text();
  if (text.empty() || is_dns_subdomain(text)) return;
  name.reject(fmt::format("\"{}\" cannot be the name of an object", text));
}

void validate_at_least(const Value& number, int least) {
  decode_int32(number, least, INT32_MAX, least);
}

void validate_policies(const Value& list, const std::vector<LifecyclePolicy>& policies) {
  std::set<JobEvent> events;
  std::set<int> exit_codes;
  for (const LifecyclePolicy& policy : policies) {
    for (const JobEvent event : std::set(policy.events.begin(), policy.events.end())) {
      if (!events.insert(event).second)
        list.reject(fmt::format("two are for the event {}", name_of(event)));
    }
    if (policy.exit_code != 0 && !exit_codes.insert(policy.exit_code).second)
      list.reject(fmt::format("two are for the exitCode {}", policy.exit_code));
  }
  if (events.contains(JobEvent::Any) && events.size() > 1)
    list.reject("the event * cannot stand beside another");
  for (const Value& policy : list.items()) {
    if (policy["exitCode"].integer() == 0) list.reject("an exitCode cannot be 0");
  }
}

void validate_volumes(const Value& list) {
  std::set<std::string> paths;
  for (const Value& volume : list.items()) {
    const std::string path = volume["mountPath"].text();
    if (path.empty() || path.find(':') != std::string::npos)
      list.reject("each needs a mountPath, with no colon");
    if (!paths.insert(path).second) list.reject(fmt::format("two have the mountPath {}", path));
    if (volume["volumeClaimName"].text().empty() == !volume["volumeClaim"])
      list.reject("each needs either a volumeClaimName or a volumeClaim");
    validate_subdomain(volume["volumeClaimName"]);
  }
}

void validate_resources(const Value& resources, bool needs_whole_cpus) {
  const Amounts limits = decode_any_amounts(resources["limits"]);
  const Amounts requests = decode_any_amounts(resources["requests"]);
  for (const auto& [resource, amount] : requests) {
    if (limits.contains(resource) && amount > limits.at(resource))
      resources.reject(fmt::format("the request of {} is above its limit", resource));
  }
  if (!needs_whole_cpus) return;
  const Amounts& wanted = requests.empty() ? limits : requests;
  const auto cpus = wanted.find(std::string(kCpu));
  if (cpus == wanted.end() || cpus->second == 0 || cpus->second % from_units(kCpu, 1) != 0)
    throw InputError("with a topologyPolicy, each container must ask for whole CPUs");
}

// Checks only for common mistakes. The API server finds the others when the first pod is created.
void validate_pod(const Value& spec, bool needs_whole_cpus) {
  if (spec["containers"].items().empty()) throw InputError("its template has no containers");
  decode_choice<bool>(spec, "restartPolicy",
                      {{"", true}, {"Always", true}, {"OnFailure", true}, {"Never", true}});
  std::set<std::string> volumes;
  for (const Value& volume : spec["volumes"].items()) volumes.insert(volume["name"].text());
  std::set<std::string> names;
  for (const char* list : {"containers", "initContainers"}) {
    for (const Value& container : spec[list].items()) {
      validate_label(container["name"]);
      if (const std::string name = container["name"].text();
          !name.empty() && !names.insert(name).second)
        throw InputError(fmt::format("two containers are named {}", name));
      validate_resources(container["resources"], needs_whole_cpus);
      for (const Value& mount : container["volumeMounts"].items()) {
        if (!volumes.contains(mount["name"].text()))
          mount.reject(fmt::format("its template has no volume {}", mount["name"].text()));
      }
    }
  }
}

void validate_task(const Value& fields, const TaskSpec& task, const std::string& pod) try {
  validate_label(fields["name"]);
  if (pod.size() > kMaxDnsLabelLength)
    throw InputError(
        fmt::format("the pod name {} has over {} characters", pod, kMaxDnsLabelLength));
  validate_policies(fields["policies"], task.policies);
  const bool needs_whole_cpus = decode_choice<bool>(fields, "topologyPolicy",
                                                    {{"", false},
                                                     {"none", false},
                                                     {"best-effort", true},
                                                     {"restricted", true},
                                                     {"single-numa-node", true}});
  validate_pod(fields["template"]["spec"], needs_whole_cpus);
} catch (const InputError& error) {
  throw InputError(fmt::format("task {}: {}", task.name, error.what()));
}

}  // namespace

void validate_new_job(const std::string& name, const Value& spec, const VolcanoJob& job) {
  validate_at_least(spec["maxRetry"], 0);
  validate_at_least(spec["ttlSecondsAfterFinished"], 0);
  validate_at_least(spec["minSuccess"], 1);
  validate_subdomain(spec["queue"]);
  validate_subdomain(spec["priorityClassName"]);
  validate_policies(spec["policies"], job.policies);
  validate_volumes(spec["volumes"]);
  if (job.plugins.contains("mpi")) {
    const std::string master = plugin_argument(job, "mpi", "master", "master");
    if (!job.task(master)) throw InputError(fmt::format("the plugin mpi needs a task {}", master));
  }
  int index = 0;
  for (const Value& fields : spec["tasks"].items()) {
    const TaskSpec& task = job.tasks[index];
    validate_task(fields, task, pod_name(name, task.name, index++));
  }
}

}  // namespace muster::dialects::volcano
