#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dialects/conditions.h"
#include "dialects/kueue/queue_objects.h"
#include "dialects/kueue/workload.h"
#include "dialects/object_meta.h"
#include "dialects/write_context.h"

// Writes to Kueue's kinds, each in the API version in which its object was read. dialects/writes.h
// has the rules that all writes follow.
namespace muster::dialects {

struct CreateWorkload {
  static constexpr std::string_view kMetricLabel = "create_workload";

  ObjectMeta object;
  KueueWorkload workload;
  size_t max_pod_sets = SIZE_MAX;  // the CRD's limit; the pod sets beyond it are merged into one
};

// Sets a Workload's queue, priority and `active`.
struct PatchWorkloadSpec {
  static constexpr std::string_view kMetricLabel = "edit_workload";

  ObjectMeta object;
  KueueWorkload::EditableSpec spec;
};

// How many of a pod set's pods are in each topology domain.
struct TopologyAssignment {
  std::vector<std::string> levels = {};
  std::vector<std::pair<std::vector<std::string>, int>> domains = {};  // a value for each level
};

struct SetWorkloadStatus {
  static constexpr std::string_view kMetricLabel = "workload_status";

  ObjectMeta object;
  WorkloadStatus status;
  // The admission and the admission checks hold more than Muster decodes, so they are written only
  // when they change.
  bool sets_admission = false;
  bool sets_checks = false;
  std::map<std::string, TopologyAssignment> topology_assignments = {};  // by pod set
  bool sets_cluster = false;
  std::vector<std::string> conditions_made_true = {};  // only for the metrics
};

// Deletes a Workload, after removing its finalizers: Kueue's would keep it for ever.
struct DeleteWorkload {
  static constexpr std::string_view kMetricLabel = "delete_workload";

  ObjectMeta object;
};

// Sets the status of a queue, or of an ElasticQuota that stands for one, at any version.
struct SetQueueStatus {
  enum class Kind { ClusterQueue, LocalQueue, Cohort, ElasticQuota };

  static constexpr std::string_view kMetricLabel = "queue_status";

  ObjectMeta object;
  Kind kind = Kind::ClusterQueue;
  QueueStatus status;
};

// Sets the status conditions of an AdmissionCheck, or of another of Kueue's kinds.
struct SetConditions {
  static constexpr std::string_view kMetricLabel = "check_status";

  ObjectMeta object;
  Conditions conditions;
  std::string_view plural = "admissionchecks";
};

Requests encode(const CreateWorkload& create, const WriteContext& context);
Requests encode(const PatchWorkloadSpec& change, const WriteContext& context);
Requests encode(const SetWorkloadStatus& change, const WriteContext& context);
Requests encode(const DeleteWorkload& deletion, const WriteContext& context);
Requests encode(const SetQueueStatus& change, const WriteContext& context);
Requests encode(const SetConditions& change, const WriteContext& context);

}  // namespace muster::dialects
