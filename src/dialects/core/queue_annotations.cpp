#include "dialects/core/queue_annotations.h"

#include <algorithm>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

using formats::Value;

constexpr std::string_view kPrefix = "yunikorn.apache.org/";

// The first value that is present and not empty.
std::string first_of(std::initializer_list<Value> choices) {
  for (const Value& choice : choices) {
    if (std::string text = choice.text(); !text.empty()) return text;
  }
  return {};
}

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

QueueAnnotations decode_for_volcano(const Value& annotations, const Value& labels,
                                    std::string group) {
  const Value cooldown = labels["volcano.sh/cooldown-time"];
  return {
      .queue = annotations[kVolcanoQueueAnnotation].text(),
      .group = std::move(group),
      .protection = decode_duration(cooldown ? cooldown : annotations["volcano.sh/cooldown-time"])
                        .value_or(Duration{})};
}

QueueAnnotations decode_for_yunikorn(const Value& annotations, const Value& labels) {
  const auto key = [](std::string_view name) { return std::string(kPrefix).append(name); };
  return {.system = QueueAnnotations::System::YuniKorn,
          .queue = first_of({labels[key("queue")], annotations[key("queue")], labels["queue"]}),
          .group = first_of({labels[key("app-id")], annotations[key("app-id")],
                             labels["applicationId"], labels["spark-app-selector"]}),
          .user = decode_user(annotations[kUserAnnotation]),
          .task_groups = annotations[key("task-groups")].text(),
          .gang_policy = annotations[key("schedulingPolicyParameters")].text()};
}

bool has_yunikorn_key(const Value& map) {
  return std::ranges::any_of(map.fields(),
                             [](const Value& field) { return field.key().starts_with(kPrefix); });
}

}  // namespace

bool is_preemptable(const Value& metadata) {
  const Value annotations = metadata["annotations"];
  const std::string volcano = first_of(
      {annotations["volcano.sh/preemptable"], metadata["labels"]["volcano.sh/preemptable"]});
  return (volcano.empty() || equals_ignoring_case(volcano, "true")) &&
         !equals_ignoring_case(annotations["yunikorn.apache.org/allow-preemption"].text(), "false");
}

CopyOnWrite<QueueAnnotations> decode_queue_annotations(const Value& metadata,
                                                       const std::string& scheduler,
                                                       Labels& labels) {
  const Value annotations = metadata["annotations"];
  const auto copy_to_labels = [&](std::string_view key) {
    if (const Value value = annotations[key]) labels.set(key, value.text());
  };
  std::string group = first_of(
      {annotations[kVolcanoGroupAnnotation], annotations["scheduling.volcano.sh/group-name"]});
  if (scheduler != kYuniKorn &&
      (scheduler == kVolcano || !group.empty() || annotations[kVolcanoQueueAnnotation])) {
    copy_to_labels(kTaskLabel);
    return CopyOnWrite(decode_for_volcano(annotations, metadata["labels"], std::move(group)));
  }
  if (scheduler != kYuniKorn && !has_yunikorn_key(annotations) &&
      !has_yunikorn_key(metadata["labels"])) {
    return {};
  }
  copy_to_labels(kTaskGroupLabel);
  return CopyOnWrite(decode_for_yunikorn(annotations, metadata["labels"]));
}

}  // namespace muster::dialects
