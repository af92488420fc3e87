#include "nodes/shell_work.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "dialects/muster/simulation_annotations.h"

namespace muster::test {
namespace {

// A container's first process ignores SIGTERM without a handler, and a shell runs its handler only
// between commands or in `wait`.
std::string quoted_script(const ShellWork& work) {
  return boost::json::serialize(boost::json::value(fmt::format(
      "trap 'exit {}' TERM\n{}\nsleep inf & wait", work.exit_code_on_stop, work.script)));
}

std::string pod_spec(const ShellWork& work) {
  return fmt::format(
      "{{schedulerName: muster, restartPolicy: Never, containers: [{{name: main, image: '{}', "
      "command: [sh, -c, {}], resources: {{limits: {{nvidia.com/gpu: {}, {}}}, {}}}, {}}}], {}}}",
      work.image, quoted_script(work), work.gpus, work.limits, work.resources, work.container,
      work.spec);
}

std::string pod_annotations(const ShellWork& work) {
  return fmt::format("{{{}: '{}', {}}}", dialects::kExitCodeOnStop, work.exit_code_on_stop,
                     work.annotations);
}

std::string queue_label(const ShellWork& work) {
  return work.queue.empty() ? "" : "kueue.x-k8s.io/queue-name: " + work.queue;
}

}  // namespace

std::string shell_job(const ShellWork& work) {
  return fmt::format(R"(---
apiVersion: batch/v1
kind: Job
metadata: {{name: {0}, labels: {{{1}}}}}
spec: {{
  completionMode: Indexed, completions: {2}, parallelism: {2}, suspend: {3},
  template: {{metadata: {{labels: {{app: {0}}}, annotations: {4}}}, spec: {5}}},
  {6}}}
)",
                     work.name, queue_label(work), work.pods, !work.queue.empty(),
                     pod_annotations(work), pod_spec(work), work.job_spec);
}

std::string shell_pod(const ShellWork& work) {
  return fmt::format(R"(---
apiVersion: v1
kind: Pod
metadata: {{name: {0}, labels: {{app: {0}, {1}}}, annotations: {2}}}
spec: {3}
)",
                     work.name, queue_label(work), pod_annotations(work), pod_spec(work));
}

}  // namespace muster::test
