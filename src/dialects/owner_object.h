#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/core/pod.h"
#include "dialects/object_meta.h"

namespace muster::dialects {

// Written together with a suspension, so that Muster knows which suspensions it may lift.
inline constexpr std::string_view kReleasedAnnotation = "muster.dev/released";

inline constexpr std::string_view kVolcanoCronJobType = "CronJob.batch.volcano.sh";

// The location of a field: the names of the enclosing fields, and the indexes of list items.
using FieldKeys = std::vector<std::string>;

std::string json_pointer(std::span<const std::string> keys);
// The keys must not pass through a list.
formats::Value value_at(formats::Value top, const FieldKeys& keys);

// A kind of owner, and the fields by which its objects are suspended and delegated.
struct ApiResource {
  ApiResource(std::string kind_name, std::string group_name, std::string plural_name,
              std::vector<FieldKeys> suspend = {}, FieldKeys managed_by = {});

  std::string kind;
  std::string group;
  std::string plural;
  std::string type;                   // as in an OwnerReference: "Job.batch"
  std::vector<FieldKeys> suspend_at;  // all are written; any one suspends an object
  FieldKeys managed_by_at;
};

// The resource and version at which an object is written.
struct ApiEndpoint {
  std::shared_ptr<const ApiResource> api = {};
  std::string version = {};

  std::string api_version() const {
    return api->group.empty() ? version : api->group + '/' + version;
  }
  bool operator==(const ApiEndpoint&) const = default;
};

struct DispatchSource;

// What Jobs, FrameworkJobs and PodGroups have in common as the owners of a workload's pods.
struct OwnerObject {
  ObjectMeta metadata = {};
  ApiEndpoint endpoint = {};
  std::optional<OwnerReference> owner = {};
  QueueRequest queue_request = {};
  TimingOptions timing_options = {};  // its own, overriding its template's
  std::optional<Duration> deadline = {};
  int group_min_members = 0;  // of the PodGroup that Volcano would create
  int64_t generation = 0;     // 1 until the spec is edited; 0 if unknown
  bool preemptable = true;
  bool suspendable = false;
  bool suspended = false;
  bool suspended_by_us = false;
  // Becomes Succeeded or Failed as soon as the object's controller has decided the result.
  Phase phase = Phase::Pending;
  std::string error = {};
  Labels labels = {};
  // These two are read only on a MultiKueue manager.
  std::shared_ptr<const DispatchSource> dispatch_source = {};
  bool delegated = false;  // `managedBy` leaves the object to MultiKueue

  const std::string& type() const { return endpoint.api->type; }
  bool ended() const { return phase == Phase::Succeeded || phase == Phase::Failed; }
  // Whether the object has an owner other than a CronJob.
  bool has_parent() const {
    return owner && owner->kind != "CronJob.batch" && owner->kind != kVolcanoCronJobType;
  }
  bool operator==(const OwnerObject&) const = default;
};

// Reads the queue, owner, labels and options from the object's metadata. Throws InputError.
void decode_owner_metadata(const formats::Value& object, const TimingOptions& of_template,
                           OwnerObject& into);

// The version in the object's `apiVersion`. It is empty for the items of some lists.
std::string decode_version(const formats::Value& object);

}  // namespace muster::dialects
