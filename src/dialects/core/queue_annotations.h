#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/value.h"
#include "model/copy_on_write.h"
#include "model/labels.h"
#include "model/time.h"

// The labels and annotations with which a pod or a template asks for a Volcano or YuniKorn queue.
namespace muster::dialects {

inline constexpr std::string_view kVolcano = "volcano";
inline constexpr std::string_view kYuniKorn = "yunikorn";
inline constexpr std::string_view kVolcanoGroupAnnotation = "scheduling.k8s.io/group-name";
inline constexpr std::string_view kVolcanoQueueAnnotation = "scheduling.volcano.sh/queue-name";
inline constexpr std::string_view kUserAnnotation = "yunikorn.apache.org/user.info";
// These two annotations are copied into the labels, so that they can select a role's pods.
inline constexpr std::string_view kTaskLabel = "volcano.sh/task-spec";
inline constexpr std::string_view kTaskGroupLabel = "yunikorn.apache.org/task-group-name";

// The user who submitted a pod, as the webhook recorded it.
struct User {
  std::string name = "nobody";
  std::vector<std::string> groups = {};
  bool is_known = false;

  bool operator==(const User&) const = default;
};

struct QueueAnnotations {
  enum class System { Volcano, YuniKorn };

  System system = System::Volcano;
  std::string queue = {};
  std::string group = {};    // Volcano's PodGroup, or YuniKorn's application
  Duration protection = {};  // from preemption, after the pod starts
  User user = {};
  std::string task_groups = {};  // as JSON
  std::string gang_policy = {};  // YuniKorn's schedulingPolicyParameters

  bool operator==(const QueueAnnotations&) const = default;
};

// Either system's annotation protects a pod, whichever system queues it.
bool is_preemptable(const formats::Value& metadata);
// Empty for a pod that addresses neither system. Adds to `labels`. Throws InputError.
CopyOnWrite<QueueAnnotations> decode_queue_annotations(const formats::Value& metadata,
                                                       const std::string& scheduler,
                                                       Labels& labels);

}  // namespace muster::dialects
