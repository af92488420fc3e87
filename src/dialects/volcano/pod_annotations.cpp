#include "dialects/volcano/pod_annotations.h"

#include <utility>

#include "dialects/fields.h"

namespace muster::dialects::volcano {

using formats::Value;

bool allows_preemption(const Value& metadata) {
  constexpr std::string_view kKey = "volcano.sh/preemptable";
  const std::string stated =
      first_nonempty({metadata["annotations"][kKey], metadata["labels"][kKey]});
  return stated.empty() || equals_ignoring_case(stated, "true");
}

std::optional<QueueAnnotations> decode_pod_annotations(const Value& metadata,
                                                       const std::string& scheduler,
                                                       Labels& labels) {
  constexpr std::string_view kCooldown = "volcano.sh/cooldown-time";
  const Value annotations = metadata["annotations"];
  std::string group = first_nonempty(
      {annotations[kVolcanoGroupAnnotation], annotations["scheduling.volcano.sh/group-name"]});
  const Value queue = annotations[kVolcanoQueueAnnotation];
  if (scheduler != kVolcano && group.empty() && !queue) return std::nullopt;
  if (const Value task = annotations[kTaskLabel]) labels.set(kTaskLabel, task.text());
  const Value cooldown = metadata["labels"][kCooldown];
  return QueueAnnotations{
      .queue = queue.text(),
      .group = std::move(group),
      .protection =
          decode_duration(cooldown ? cooldown : annotations[kCooldown]).value_or(Duration{})};
}

}  // namespace muster::dialects::volcano
