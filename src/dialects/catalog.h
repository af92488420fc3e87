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

// An object of any kind that Muster reads. The special members are defined out of line, because
// each has a branch for every kind, which every user would otherwise compile.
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
// The object's decoding error, or an empty string.
const std::string& error_of(const Object& object);

// Null unless the object is a Job, a FrameworkJob or a PodGroup.
OwnerObject* as_owner_object(Object& object);

// Whether a leader stores its decisions in objects of this kind, or beside them. A new leader must
// see the last of those writes before it decides anything.
bool stores_decisions(const Object& object);

// Whether the object is a namespace's work, or an object that only steers such work. A Muster with
// a scope ignores these outside its namespaces.
bool is_namespaced_work(const Object& object);

// A kind that Muster reads.
struct Kind {
  std::string_view group;
  std::string_view name;
  std::string_view plural;
  std::vector<std::string_view> versions;  // the preferred one first
  // Throws InputError only for an object without a name.
  std::function<Object(const formats::Value& object)> decode;
  // Makes an object that has only metadata, to report a deletion.
  std::function<Object(ObjectMeta metadata)> blank;
  std::string_view only_name = {};  // if set, objects of other names are not read
  bool is_optional = false;         // Muster runs without permission to read it
  bool is_add_on = false;           // Muster also runs if its watch fails
  bool is_watched = true;
  bool may_be_missing = true;  // if not served, it counts as empty
  bool reads_any_version = false;
  std::string dispatchable_type = {};  // set if this manager can dispatch it

  // The API server's list path in each version.
  std::vector<std::string> paths() const;
  bool reads(std::string_view version) const;
  // The warning about objects in versions that Muster does not read.
  std::string warning_for(std::span<const std::string> unknown_versions) const;
};

// Every kind that Muster reads, including the JobKinds of the settings.
class Catalog {
 public:
  explicit Catalog(const Settings& settings = {});

  std::span<const Kind> kinds() const { return kinds_; }
  const JobKinds& job_kinds() const { return job_kinds_; }

  // Finds an object's kind by its `kind` field, in any letter case, and by its `apiVersion` if it
  // has one. Null for a kind or a version that Muster does not read. Throws InputError.
  const Kind* find(const formats::Value& object) const;
  // Empty unless Muster reads the object's kind but not its version. Throws InputError.
  std::string version_warning(const formats::Value& object) const;

 private:
  const Kind* find(const formats::Value& object, bool heeds_version) const;

  JobKinds job_kinds_;
  std::vector<Kind> kinds_;
};

// These two use the catalog of the default settings.
std::span<const Kind> kinds();
const Kind* find_kind(const formats::Value& object);

}  // namespace muster::dialects
