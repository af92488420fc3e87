#include "dialects/yunikorn/pod_annotations.h"

#include <algorithm>

#include "dialects/fields.h"

namespace muster::dialects::yunikorn {
namespace {

using formats::Value;

constexpr std::string_view kKeyPrefix = "yunikorn.apache.org/";

// An unreadable annotation gives the unknown user.
User decode_user(const Value& annotation) {
  if (!annotation) return {};
  try {
    formats::JsonParser parser;
    const Value info = parser.parse(annotation.text());
    if (info["user"]) return {info["user"].text(), info["groups"].texts(), true};
    return {};
  } catch (const formats::InputError&) {
    return {};
  }
}

bool has_own_key(const Value& map) {
  return std::ranges::any_of(
      map.fields(), [](const Value& field) { return field.key().starts_with(kKeyPrefix); });
}

}  // namespace

bool allows_preemption(const Value& metadata) {
  return !equals_ignoring_case(
      metadata["annotations"]["yunikorn.apache.org/allow-preemption"].text(), "false");
}

std::optional<QueueAnnotations> decode_pod_annotations(const Value& metadata,
                                                       const std::string& scheduler,
                                                       Labels& labels) {
  const Value annotations = metadata["annotations"];
  const Value stated = metadata["labels"];
  if (scheduler != kYuniKorn && !has_own_key(annotations) && !has_own_key(stated))
    return std::nullopt;
  if (const Value group = annotations[kTaskGroupLabel]) labels.set(kTaskGroupLabel, group.text());
  const auto key = [](std::string_view name) { return std::string(kKeyPrefix).append(name); };
  return QueueAnnotations{
      .system = QueueAnnotations::System::YuniKorn,
      .queue = first_nonempty({stated[key("queue")], annotations[key("queue")], stated["queue"]}),
      .group = first_nonempty({stated[key("app-id")], annotations[key("app-id")],
                               stated["applicationId"], stated["spark-app-selector"]}),
      .user = decode_user(annotations[kUserAnnotation]),
      .task_groups = annotations[key("task-groups")].text(),
      .gang_policy = annotations[key("schedulingPolicyParameters")].text()};
}

}  // namespace muster::dialects::yunikorn
