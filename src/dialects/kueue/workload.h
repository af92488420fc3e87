#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dialects/conditions.h"
#include "dialects/core/pod.h"
#include "model/queue.h"

// Kueue's Workload, in v1beta1 or v1beta2, which records the admission of one Job, group or pod.
namespace muster::dialects {

inline constexpr std::string_view kGroupWorkloadAnnotation = "kueue.x-k8s.io/is-group-workload";

// What an admission adds to pods.
struct PodEdits {
  Labels node_selector = {};
  std::vector<Toleration> tolerations = {};
  Labels labels = {};
  Labels annotations = {};

  void add(const PodEdits& other);
  bool operator==(const PodEdits&) const = default;
};

PodTemplate with_edits(PodTemplate pods, const PodEdits& edits);
// Whether two templates agree in every field that an admission edits and an eviction restores.
bool same_scheduling_directives(const PodTemplate& left, const PodTemplate& right);

struct PodSetSpec {
  std::string name;
  int count = 1;
  std::optional<int> min_count = {};
  PodTemplate pods = {};
};

struct AdmissionCheckState {
  enum class State { Pending, Ready, Retry, Rejected };

  std::string name;
  State state = State::Pending;
  std::string message = {};
  Time since = {};
  Duration requeue_after = {};
  std::map<std::string, PodEdits> edits = {};  // by pod set
  bool operator==(const AdmissionCheckState&) const = default;
};

// Maps the real name of a pod set to the name that it is stored under; see stored_pod_sets.h.
using StoredNames = std::map<std::string, std::string>;

struct WorkloadStatus {
  std::optional<Admission> admission = {};
  Conditions conditions = {};
  std::vector<AdmissionCheckState> checks = {};
  int retries = 0;
  std::optional<Time> requeue_at = {};
  Duration past_run_time = {};
  std::map<std::string, int> reclaimable = {};  // pods, by pod set
  std::map<std::string, int> evictions = {};    // by reason
  std::string cluster = {};  // the worker cluster that has the job, or is about to
  StoredNames stored_names = {};
  bool operator==(const WorkloadStatus&) const = default;
};

struct KueueWorkload {
  // The fields of the spec that may change after creation.
  struct EditableSpec {
    std::string queue = {};
    int32_t priority = 0;
    bool active = true;
    bool operator==(const EditableSpec&) const = default;
  };

  ObjectMeta metadata;
  std::vector<OwnerReference> owners = {};
  std::string owners_api_version = "v1";  // written, and never read
  bool of_group = false;
  EditableSpec spec = {};
  std::string priority_class = {};  // a WorkloadPriorityClass; written, and never read
  std::optional<Duration> time_limit = {};
  std::vector<PodSetSpec> pod_sets = {};
  WorkloadStatus status = {};
  std::vector<std::string> ignored_fields = {};
  std::string error = {};

  bool finished() const { return status.conditions.is_true("Finished"); }
  bool admitted() const { return status.admission && status.conditions.is_true("Admitted"); }
  // Whether all the pods have been ready at some time under the current admission.
  bool has_started() const {
    return status.conditions.is_true("PodsReady") ||
           status.conditions.reason("PodsReady") == "WaitForRecovery";
  }
  bool evicted() const { return status.conditions.is_true("Evicted"); }
};

KueueWorkload decode_workload(const formats::Value& object);

// The `apiVersion` in which one of Kueue's objects was read.
std::string kueue_api_version(const ObjectMeta& object);

// The name that Kueue gives an owner's Workload, so that Muster and Kueue find each other's.
std::string workload_name(const OwnerReference& owner);

}  // namespace muster::dialects
