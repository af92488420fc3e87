// YuniKorn's gangs, which a pod's task-groups annotation describes.

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "dialects/fields.h"
#include "dialects/frameworks/builders.h"
#include "dialects/frameworks/framework_job.h"
#include "dialects/json_edits.h"

namespace muster::dialects {
namespace {

using formats::InputError;
using formats::Value;

Role decode_task_group(const Value& group, const Pod& first) {
  for (const char* key : {"name", "minMember", "minResource"}) {
    if (!group[key]) throw InputError(fmt::format("{} is missing", key));
  }
  boost::json::value pods;
  mapping_at(container_in(pods, "main"), {"resources"})["requests"] = copy_of(group["minResource"]);
  for (const char* key : {"labels", "annotations"})
    mapping_at(pods, {"metadata"})[key] = copy_of(group[key]);
  for (const char* key : {"nodeSelector", "tolerations", "affinity", "topologySpreadConstraints"})
    mapping_at(pods, {"spec"})[key] = copy_of(group[key]);
  const int count = decode_int32(group["minMember"], 1, kMaxWorkloadPods, 1);
  Role role{.name = group["name"].text(),
            .pods = decode_built(pods),
            .replicas = count,
            .minimum = count,
            .starts_later = true,
            .optional = true,
            .labels = {{std::string(kTaskGroupLabel), group["name"].text()}}};
  if (!role.pods.common->error.empty()) throw InputError(role.pods.common->error);
  const std::string* own = first.spec.labels.find(kTaskGroupLabel);
  if (own && *own == role.name && role.pods.common->network == PodSetTopology{})
    role.pods.common.edit().network = first.spec.common->network;
  role.pods.common.edit().scheduler = first.spec.common->scheduler;
  role.pods.common.edit().priority = first.spec.common->priority;
  return role;
}

void decode_gang_policy(const std::string& text, FrameworkJob& application) {
  application.hold_timeout = std::chrono::minutes(15);
  const std::vector<std::string> words =
      absl::StrSplit(text, absl::ByAnyChar(" \t\r\n,;="), absl::SkipEmpty());
  for (size_t at = 0; at + 1 < words.size(); at += 2) {
    int seconds = 0;
    if (equals_ignoring_case(words[at], "gangSchedulingStyle")) {
      application.fails_on_timeout = equals_ignoring_case(words[at + 1], "Hard");
    } else if (equals_ignoring_case(words[at], "placeholderTimeoutInSeconds") &&
               absl::SimpleAtoi(words[at + 1], &seconds) && seconds > 0) {
      application.hold_timeout = std::chrono::seconds(seconds);
    }
  }
}

}  // namespace

FrameworkJob application_as_framework(const Pod& first) {
  FrameworkJob application = pod_as_framework(first);
  application.is_application = true;
  const QueueAnnotations& queue_annotations = *first.spec.common->queue_annotations;
  decode_gang_policy(queue_annotations.gang_policy, application);
  capture_error(application.error, [&] {
    if (queue_annotations.task_groups.empty()) return;
    formats::JsonParser parser;
    for (const Value& group : parser.parse(queue_annotations.task_groups).items()) {
      if (application.roles.size() <= kMaxRoles)
        application.roles.push_back(decode_task_group(group, first));
    }
    if (!application.roles.empty()) check_roles(application.roles);
  });
  if (!application.error.empty()) {
    application.error.insert(0, "its task groups cannot be read: ");
    application.roles.clear();
  } else if (application.roles.empty()) {
    application.gang = GangMode::None;
  }
  return application;
}

}  // namespace muster::dialects
