#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "dialects/autoscaling/node_group.h"
#include "dialects/autoscaling/provisioning.h"
#include "dialects/core/classes.h"
#include "dialects/core/cron_job.h"
#include "dialects/core/job.h"
#include "dialects/core/namespace.h"
#include "dialects/core/node.h"
#include "dialects/core/pod.h"
#include "dialects/core/pod_group.h"
#include "dialects/core/policies.h"
#include "dialects/core/storage.h"
#include "dialects/devices/mig.h"
#include "dialects/frameworks/training_runtimes.h"
#include "dialects/kueue/annotations.h"
#include "dialects/kueue/queue_objects.h"
#include "dialects/kueue/workload.h"
#include "dialects/multikueue/objects.h"
#include "dialects/muster/brake.h"
#include "dialects/muster/history.h"
#include "dialects/telemetry/policy.h"
#include "dialects/volcano/cron_job.h"
#include "dialects/volcano/objects.h"
#include "dialects/yunikorn/config.h"

namespace muster::dialects {

using AnyKind = std::variant<
    Pod, Job, NodeObject, TopologyObject, Namespace, PersistentVolumeClaim, PersistentVolume,
    PriorityClass, RuntimeClass, LimitRange, ResourceQuota, PodDisruptionBudget, ResourceFlavor,
    ClusterQueue, Cohort, LocalQueue, WorkloadPriorityClass, AdmissionCheck, KueueWorkload,
    HistoryObject, FrameworkJob, PodGroup, ElasticQuota, TrainingRuntime, CronJob,
    volcano::VolcanoQueue, volcano::HyperNode, volcano::VolcanoCommand, volcano::JobTemplate,
    volcano::JobFlow, volcano::VolcanoCronJob, yunikorn::YuniKornConfigMap, DeviceClass,
    ResourceSlice, ResourceClaim, ResourceClaimTemplate, StorageRule, MigConfig, TelemetryPolicy,
    NodeGroupObject, DaemonSet, ProvisioningRequest, ProvisioningRequestConfig, DeviceTaintRule,
    MultiKueueCluster, MultiKueueConfig, BrakeObject>;

// An object of any kind that Muster reads. Copying, moving and destroying one are defined out of
// line, since each has a branch for every kind, which every user would otherwise compile.
struct Object : AnyKind {
  using AnyKind::AnyKind;
  Object();
  Object(const Object& other);
  Object(Object&& other) noexcept;
  Object& operator=(const Object& other);
  Object& operator=(Object&& other) noexcept;
  ~Object();
};

const ObjectMeta& metadata_of(const Object& object);
// What could not be read of it; empty if all could.
const std::string& error_of(const Object& object);

// Null for an object that does not stand for a workload of several pods.
OwnerObject* as_owner_object(Object& object);

// Whether a leader keeps its decisions in such objects, or next to them. Its successor must have
// seen the last of those before it decides.
bool stores_decisions(const Object& object);

// A kind that Muster reads.
struct Kind {
  std::string_view group;
  std::string_view name;
  std::string_view plural;
  std::vector<std::string_view> versions;  // the preferred one first
  // Throws InputError only for an object without a name.
  std::function<Object(const formats::Value& object)> decode;
  // An object of this type that holds nothing else, to say which one is gone.
  std::function<Object(ObjectMeta metadata)> blank;
  std::string_view only_name = {};  // the objects of any other name are not read
  bool is_optional = false;         // an account that may not read it schedules all the same
  bool is_add_on = false;           // and so does one whose watch of it fails
  bool is_watched = true;
  bool may_be_missing = true;  // it then counts as empty
  bool reads_any_version = false;
  std::string dispatchable_type = {};  // its type, if this is a manager that can send it to workers

  // Where the API server lists it, in each version.
  std::vector<std::string> paths() const;
  bool reads(std::string_view version) const;
  // What to tell people of objects in versions that it does not read.
  std::string warning_for(std::span<const std::string> unknown_versions) const;
};

// Every kind, with those that the settings describe.
class Catalog {
 public:
  explicit Catalog(const Settings& settings = {});

  std::span<const Kind> kinds() const { return kinds_; }
  const JobKinds& job_kinds() const { return job_kinds_; }

  // By the object's `kind`, in any letter case, and by its `apiVersion` if it has one.
  // Null for a kind or a version that Muster does not read. Throws InputError.
  const Kind* find(const formats::Value& object) const;
  // Empty unless Muster reads its kind, but not its version. Throws InputError.
  std::string version_warning(const formats::Value& object) const;

 private:
  const Kind* find(const formats::Value& object, bool heeds_version) const;

  JobKinds job_kinds_;
  std::vector<Kind> kinds_;
};

// Of the catalog with no settings.
std::span<const Kind> kinds();
const Kind* find_kind(const formats::Value& object);

}  // namespace muster::dialects
