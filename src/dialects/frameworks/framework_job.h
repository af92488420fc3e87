#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dialects/frameworks/exclusive_topology.h"
#include "dialects/frameworks/job_kind.h"
#include "dialects/owner_object.h"

namespace muster::dialects {

namespace volcano {
struct VolcanoJob;
}

inline constexpr size_t kMaxRoles = 64;

// Pods of one template.
struct Role {
  std::string name;
  PodTemplate pods = {};
  int replicas = 1;
  int size = 1;                      // pods in each replica
  int minimum = 1;                   // pods that start with the gang
  bool starts_later = false;         // they are created only once the others run
  bool optional = false;             // the gang goes on without those that never come
  bool is_template_guessed = false;  // nothing says what they will be like
  bool restarts = false;             // one that succeeds is made again
  int step_size = 1;  // of the pods that come and go together, where replicas do not say it
  // Where the minimum is one for all roles together: the pods that must be of this one.
  std::optional<int> own_minimum = {};
  // The earlier roles that must have finished before it has pods, and how many pods finish it.
  std::vector<size_t> depends_on = {};
  int64_t completions = 0;

  Resources budget = {};  // of all of them, where that is known and their number is not
  // How its pods are known.
  Labels labels = {};
  std::string replica_label = {};
  int first_replica = 0;
  std::string index_label = {};  // within a replica
  std::string step_label = {};   // numbers the replicas, if the controller sets it
  std::string error = {};        // in its numbers, or in its order among the others

  std::vector<std::string> implied_resources = {};  // that only its operator's containers ask for
  bool has_default_template = false;  // its operator's, since the object has none at `template_at`

  ExclusiveTopology exclusive_topology = {};
  FieldKeys template_at = {};  // empty if the pods are not made from one field of the object
  FieldKeys labels_at = {};    // whose content the pods get
  // An AppWrapper's templates cannot be changed. What is added to their pods goes in an item of
  // `podSetInfos`, if its controller knows of them.
  bool has_fixed_template = false;
  FieldKeys info_at = {};

  int count() const { return replicas * size; }
  // The pods that come and go together.
  int step() const;
  // Whether its pods can be given a scheduling gate once the object exists.
  bool takes_gate() const {
    return has_fixed_template ? !info_at.empty() : !template_at.empty() && !has_default_template;
  }
  bool is_ranked() const { return !index_label.empty() || (size == 1 && !replica_label.empty()); }
  // A number that is not described counts as 0. Nothing if its label is missing or makes no sense.
  std::optional<int> replica_of(const Pod& pod) const;
  std::optional<int> position_of(const Pod& pod) const;
  std::optional<int> step_of(const Pod& pod) const;
  bool operator==(const Role&) const = default;
};

// An object of a described kind, such as a JobSet or a RayCluster.
struct FrameworkJob : OwnerObject {
  GangMode gang = GangMode::Whole;  // never IfQueued
  int gangs = 1;
  std::string gang_label = {};
  std::string name_label = {};
  std::vector<Role> roles = {};
  bool resizes = false;
  bool has_fixed_pod_names = false;  // so a pod is replaced only once it is gone
  bool resumes_parts = false;        // its controller leaves it to Muster to resume what it owns
  bool is_service = false;           // its kind cannot succeed
  TopologyRequest topology = {};     // for all roles together
  std::optional<Duration> hold_timeout = {};
  std::shared_ptr<const volcano::VolcanoJob> volcano_job = {};
  bool is_application = false;    // YuniKorn's, which goes by its first pod
  bool fails_on_timeout = false;  // if it cannot start whole in time, it fails
  // A TrainJob as JSON. It has no roles until its runtime is applied.
  std::shared_ptr<const std::string> train_job_json = {};

  bool is_driver() const { return type() == "Pod" && !is_application; }
  // The roles that the pod could be of, the likeliest first.
  std::vector<size_t> roles_of(const Pod& pod) const;
  // Once it is being deleted, a pod that is of none of its roles cleans up after it. The deletion
  // waits for such a helper, which therefore is a workload of its own.
  bool is_cleanup_pod(const Labels& of_pod) const;
  // Those that its operator's containers ask for, and none of its templates.
  std::vector<std::string> implied_resources() const;
  // As its controller would make it, but for its name, its numbers and the label below.
  Pod new_pod(const Role& role) const;
  // The terms of its pods may select by that.
  void add_name_label(Pod& pod) const;
  bool operator==(const FrameworkJob&) const = default;
};

// Throws InputError only for an object without a name.
FrameworkJob decode_framework(const JobKind& kind, const JobKinds& others,
                              const formats::Value& object);

// `object` may lie inside another. Throws InputError.
std::vector<Role> decode_roles(const JobKind& kind, const FieldRef& object);
void check_roles(const std::vector<Role>& roles);

// Raises or lowers the roles' minimums until they add up to this. Those that come later give way
// first, and then the last. A sum that is lowered may be made up from any role, beyond the
// `own_minimum` that a role has.
void set_minimum(std::vector<Role>& roles, int minimum);

// With no roles yet.
FrameworkJob pod_as_framework(const Pod& pod);
// A pod with followers, as a framework of two roles.
FrameworkJob driver_as_framework(const Pod& driver);

}  // namespace muster::dialects
