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

// Written together with a suspension, so that Muster knows what is its own to resume.
inline constexpr std::string_view kReleasedAnnotation = "muster.dev/released";

inline constexpr std::string_view kVolcanoCronJobType = "CronJob.batch.volcano.sh";

// The way to a field: the names of the fields above it, and the numbers of list items.
using FieldKeys = std::vector<std::string>;

std::string json_pointer(std::span<const std::string> keys);
// The way must pass through no list.
formats::Value value_at(formats::Value top, const FieldKeys& keys);

struct ApiResource {
  ApiResource(std::string kind_name, std::string group_name, std::string plural_name,
              std::vector<FieldKeys> suspend = {}, FieldKeys managed_by = {});

  std::string kind;
  std::string group;
  std::string plural;
  std::string type;                   // as an OwnerReference names it: "Job.batch"
  std::vector<FieldKeys> suspend_at;  // all are written, and any one suspends it
  FieldKeys managed_by_at;
};

// How to write to an object.
struct ApiEndpoint {
  std::shared_ptr<const ApiResource> api = {};
  std::string version = {};

  std::string api_version() const {
    return api->group.empty() ? version : api->group + '/' + version;
  }
  bool operator==(const ApiEndpoint&) const = default;
};

struct DispatchSource;

// What all objects that stand for a workload have in common.
struct OwnerObject {
  ObjectMeta metadata = {};
  ApiEndpoint endpoint = {};
  std::optional<OwnerReference> owner = {};
  QueueRequest queue_request = {};
  TimingOptions timing_options = {};  // its own, over its template's
  std::optional<Duration> deadline = {};
  int group_min_members = 0;  // of the group that Volcano would make for it
  int64_t generation = 0;     // 1 until its spec is edited; 0 if that is not known
  bool preemptable = true;
  bool suspendable = false;
  bool suspended = false;
  bool suspended_by_us = false;
  // Succeeded or Failed as soon as its controller has made up its mind.
  Phase phase = Phase::Pending;
  std::string error = {};
  Labels labels = {};
  // These two are read only by a manager of other clusters.
  std::shared_ptr<const DispatchSource> dispatch_source = {};
  bool delegated = false;  // its own controller leaves it to that manager

  const std::string& type() const { return endpoint.api->type; }
  bool ended() const { return phase == Phase::Succeeded || phase == Phase::Failed; }
  // Whether it is a part of something larger, other than a CronJob.
  bool has_parent() const {
    return owner && owner->kind != "CronJob.batch" && owner->kind != kVolcanoCronJobType;
  }
  bool operator==(const OwnerObject&) const = default;
};

// Reads what its metadata says. Throws InputError.
void decode_owner_metadata(const formats::Value& object, const TimingOptions& of_template,
                           OwnerObject& into);

// The version in its `apiVersion`, which the items of some lists lack.
std::string decode_version(const formats::Value& object);

}  // namespace muster::dialects
