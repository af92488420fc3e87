#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dialects/core/group_options.h"
#include "dialects/frameworks/exclusive_topology.h"
#include "dialects/frameworks/job_kind.h"
#include "dialects/owner_object.h"

namespace muster::dialects {

namespace volcano {
struct VolcanoJob;
}

inline constexpr size_t kMaxRoles = 64;

// The pods of a FrameworkJob that are made from one template.
struct Role {
  std::string name;
  PodTemplate pods = {};
  int replicas = 1;
  int size = 1;                      // pods in each replica
  int minimum = 1;                   // pods that start with the gang
  bool starts_later = false;         // created only once the other roles run
  bool optional = false;             // the gang runs on if they never appear
  bool is_template_guessed = false;  // the object does not describe them
  bool restarts = false;             // a pod that succeeds is recreated
  int step_size = 1;                 // pods that scale together, if not a replica
  // If the gang has one minimum for all roles together: the pods that must be of this role.
  std::optional<int> own_minimum = {};
  // The earlier roles that must finish before this one has pods, and the completions that finish
  // it.
  std::vector<size_t> depends_on = {};
  int64_t completions = 0;

  Resources budget = {};  // their total requests, if their number is unknown
  // The labels that identify the role's pods.
  Labels labels = {};
  std::string replica_label = {};
  int first_replica = 0;
  std::string index_label = {};  // numbers the pods within a replica
  std::string step_label = {};   // numbers the replicas, if the controller sets it
  std::string error = {};        // in the role's counts or dependencies

  std::vector<std::string> implied_resources = {};  // requested only by the operator's containers
  bool has_default_template = false;                // the operator's, as `template_at` is absent

  ExclusiveTopology exclusive_topology = {};
  FieldKeys template_at = {};  // empty if the pods are not made from one field of the object
  FieldKeys labels_at = {};    // the field whose labels the pods inherit
  // An AppWrapper's templates cannot be changed. Additions to their pods go into the `podSetInfos`
  // item at `info_at`, which is empty if AppWrapper's controller does not know the role.
  bool has_fixed_template = false;
  FieldKeys info_at = {};

  int count() const { return replicas * size; }
  // The number of pods that are added and removed together.
  int step() const;
  // Whether the role's pods can be given a scheduling gate after the object is created.
  bool takes_gate() const {
    return has_fixed_template ? !info_at.empty() : !template_at.empty() && !has_default_template;
  }
  bool is_ranked() const { return !index_label.empty() || (size == 1 && !replica_label.empty()); }
  // These three read a pod's number from its labels. A number without a configured label is 0. They
  // return nothing if the label is missing or invalid.
  std::optional<int> replica_of(const Pod& pod) const;
  std::optional<int> position_of(const Pod& pod) const;
  std::optional<int> step_of(const Pod& pod) const;
  bool operator==(const Role&) const = default;
};

// An object of a kind that a JobKind describes, such as a JobSet or a RayCluster.
struct FrameworkJob : OwnerObject {
  GangMode gang = GangMode::Whole;  // never IfQueued
  int gangs = 1;
  std::string gang_label = {};
  std::string name_label = {};
  std::vector<Role> roles = {};
  bool resizes = false;
  bool has_fixed_pod_names = false;  // so a pod is replaced only once it is gone
  bool resumes_parts = false;        // Muster must resume the objects that it owns
  bool is_service = false;           // its kind cannot succeed
  TopologyRequest topology = {};     // for all roles together
  std::optional<Duration> hold_timeout = {};
  // Set if the object itself names a scheduler, which then counts even if its templates do not.
  std::optional<std::string> scheduler = {};
  // Set if the object is its own group, and so takes nothing from a PodGroup.
  CopyOnWrite<GroupOptions> group_options = {};
  // Its controller leaves a pod that has failed by its own fault in place, unless a policy has the
  // pod deleted first.
  bool keeps_failed_pods = false;
  bool reports_failure = false;  // a phase of Failed is final, though it cannot be suspended
  // The rest of a Volcano Job, which only that kind's controller reads.
  std::shared_ptr<const volcano::VolcanoJob> volcano_job = {};
  bool is_application = false;    // a YuniKorn gang, described by its first pod
  bool fails_on_timeout = false;  // if the gang cannot start in time
  // A TrainJob has no roles until TrainingRuntimes applies its runtime to this manifest.
  std::shared_ptr<const std::string> train_job_json = {};

  bool is_driver() const { return type() == "Pod" && !is_application; }
  // Whether Muster itself is the object's controller, and creates its pods.
  bool is_run_by_us(const Settings& settings) const {
    return volcano_job && settings.volcano.controllers && scheduler &&
           settings.is_own_scheduler_name(*scheduler);
  }
  // The message in the object's status, or null for a kind whose message is not read.
  const std::string* status_message() const;
  // The roles that the pod could belong to, the likeliest first.
  std::vector<size_t> roles_of(const Pod& pod) const;
  // While the object is being deleted, a pod that matches none of its roles is cleaning up. The
  // deletion waits for that pod, so it is scheduled as a separate workload.
  bool is_cleanup_pod(const Labels& of_pod) const;
  // The resources that only the operator's containers request, and none of the templates.
  std::vector<std::string> implied_resources() const;
  // A pod as the controller would create it, without its name, its numbers and the name label.
  Pod new_pod(const Role& role) const;
  // Adds the label with the object's name, which the pods' affinity terms may select.
  void add_name_label(Pod& pod) const;
  bool operator==(const FrameworkJob&) const = default;
};

// Throws InputError only for an object without a name.
FrameworkJob decode_framework(const JobKind& kind, const JobKinds& others,
                              const formats::Value& object);

// `object` may be nested in another object. Throws InputError.
std::vector<Role> decode_roles(const JobKind& kind, const FieldRef& object);
void check_roles(const std::vector<Role>& roles);

// Raises or lowers the roles' minimums until they add up to `minimum`. Roles that start later are
// lowered first, each group from the last role backwards. Pods of any role may fill a lowered sum,
// once each role has its `own_minimum`.
void set_minimum(std::vector<Role>& roles, int minimum);

// A FrameworkJob with the pod's metadata and queue, and no roles yet.
FrameworkJob pod_as_framework(const Pod& pod);
// A driver pod and its executors, as a FrameworkJob of two roles.
FrameworkJob driver_as_framework(const Pod& driver);
// The application that a pod describes, with a role for each of its task groups. It is no gang if
// the pod describes none. Defined in yunikorn/application.cpp.
FrameworkJob application_as_framework(const Pod& first);

}  // namespace muster::dialects
