#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "dialects/catalog.h"
#include "dialects/writes.h"
#include "model/settings.h"
#include "model/workload.h"
#include "scheduler/cache/pod_record.h"

namespace muster::cache {

struct GangSplit;
struct PositionRange;
struct SplitContext;
struct WorkloadEntry;

// The name of a workload's pod set, if it has only one and its owner gives it no name.
inline constexpr std::string_view kOnlyPodSet = "main";

// The facts about an owner that follow from its object alone. The defaults describe bare pods.
struct OwnerTraits {
  // How the owner's pods form gangs. IfQueued for a batch Job, and nothing without templates.
  std::optional<dialects::GangMode> gang_mode = {};
  std::optional<int> min_pods = {};          // the fewest pods that partial admission may give
  std::optional<int> service_replicas = {};  // how many replicas a service wants
  int min_successes = 0;                     // the pods that must succeed for a group to succeed

  // The object.
  bool has_templates = false;  // the owner creates its pods from templates
  bool is_pod_group = false;   // the owner only groups pods that others create
  bool is_driver = false;      // the owner is itself a pod, which creates the other pods
  bool is_service = false;     // the owner runs until it is deleted, and cannot succeed
  bool is_scaled_to_zero = false;
  bool reports_failure = false;   // a failure is final, though the owner cannot be suspended
  bool joins_pod_group = false;   // the pods carry Kueue's group label, and are scheduled by that
  bool is_own_pod_group = false;  // the object has group options itself, so no PodGroup adds any

  // Starting.
  bool edits_template = false;  // an admission is written into the template, not into each pod
  bool stores_ranks = false;    // a bind records the pod's rank, for use after a restart
  bool resumes_parts = false;   // Muster must also resume the objects that the owner owns
  bool has_late_pods = true;    // a late placeholder is a pod still to come, and not a lost one

  // Losing and replacing pods.
  bool recreates_pods = false;        // even pods that have lost their owner reference
  bool needs_all_pods = false;        // no pod can work without all the others
  bool is_sweep = false;              // a queue starts the pods together, but they may end apart
  bool has_independent_pods = false;  // the pods are known to need nothing from each other
  bool runs_pods_in_turn = false;     // further pods follow those that succeed
  bool has_fixed_pod_names = false;   // so a pod is replaced only after it is gone
};

struct PodsOfShape {
  const PodShape* shape;
  int count;
};

// The object at the top of a workload, whatever its kind: the counterpart of Kueue's GenericJob.
// There is one implementation each for a batch Job, a framework job (JobSet, RayJob and so on), a
// PodGroup, and bare pods, which have no such object. An owner never changes: each version of the
// object gets its own. Methods that take an entry expect the entry that has this owner.
class WorkloadOwner {
 public:
  // Whether a node with the owner's pods may be drained for a scale-down.
  enum class Drain { Safe, IfPodAllows, Never };

  WorkloadOwner(const WorkloadOwner&) = delete;
  WorkloadOwner& operator=(const WorkloadOwner&) = delete;
  virtual ~WorkloadOwner() = default;

  // The object.

  // The metadata, phase and suspension that all kinds have. Null for bare pods.
  virtual const dialects::OwnerObject* object() const = 0;
  // The object if it is of this kind, and otherwise null. Only for code that is about that one API.
  template <typename Kind>
  const Kind* as() const {
    const TypedObject typed = typed_object();
    const Kind* const* own = std::get_if<const Kind*>(&typed);
    return own ? *own : nullptr;
  }
  const OwnerTraits& traits() const { return traits_; }
  bool is_suspendable() const;
  bool is_suspended() const;
  // What the owner's controller says about its end. Null if it says nothing.
  virtual const std::string* status_message() const { return nullptr; }
  // Whether Muster itself is the owner's controller.
  virtual bool is_run_by_us(const Settings& /*settings*/) const { return false; }

  // The pod templates.

  // One role for each template. A batch Job has one; a PodGroup and bare pods have none.
  virtual std::span<const dialects::Role> roles() const { return {}; }
  // A pod of one of `roles()` as the owner's controller would create it, but for its name, its
  // index and the label that `add_name_label` adds.
  virtual dialects::Pod new_pod(const dialects::Role& role) const = 0;
  virtual void add_name_label(dialects::Pod& /*pod*/) const {}
  // The labels of the first role's pods.
  virtual Labels pod_labels() const { return {}; }
  // The templates, as a user wrote them, that the pod may have been created from.
  virtual std::vector<const dialects::PodTemplate*> templates_of(
      const dialects::Pod& pod) const = 0;
  // Whether a pod with these labels cleans up after the deleted owner, and is no member of it.
  virtual bool is_helper(const Labels& /*pod_labels*/) const { return false; }
  // Whether the object or any template names one of Muster's scheduler names.
  virtual bool names_scheduler(const Settings& settings) const;
  bool names_another_scheduler(const Settings& settings) const;
  bool names_pod_group() const;
  // Whether the owner has no queue and all its pods name a PodGroup, which is then their workload.
  virtual bool defers_to_pod_group() const;

  // The size and duration of the work.

  // The pods that the owner asks for, or for bare pods those that exist.
  virtual std::vector<PodsOfShape> declared_pods(const WorkloadEntry& entry) const = 0;
  // A short text that is the same for work of the same size. Run times are stored under it.
  virtual std::string describe_size(const WorkloadEntry& entry) const = 0;
  // The time after which Kubernetes or the owner's controller stops the work.
  virtual std::optional<Duration> deadline(const WorkloadEntry& entry) const = 0;

  // Gangs.

  // Whether the pods start together. Ask only about an entry that is not split.
  virtual bool starts_whole(const WorkloadEntry& entry) const;
  // Whether the pods must be split between a gang and child workloads.
  virtual bool needs_split(const WorkloadEntry& entry) const = 0;
  virtual GangSplit split(WorkloadEntry& entry, const PodRecords& pods,
                          const SplitContext& context) const = 0;
  // The positions that the pod may take in a stable gang. Nothing if only a split can tell.
  virtual std::optional<PositionRange> positions_of(const WorkloadEntry& entry,
                                                    const dialects::Pod& pod) const = 0;
  // Whether `next`, another version of the object, leaves a running gang's quorum as it is.
  virtual bool keeps_quorum(const dialects::Object& next) const = 0;

  // Admission.

  // Whether the owner may be put in a queue if it names none.
  virtual bool may_get_default_queue(const Settings& /*settings*/) const { return true; }
  // The resources that the pods request though no user wrote them, so that the queue need not cover
  // them.
  virtual std::vector<std::string> waived_resources(const WorkloadEntry& entry) const;
  // The pod sets that the Kueue Workload should have. `workload` is the engine's.
  virtual std::vector<dialects::PodSetSpec> pod_sets(const WorkloadEntry& entry,
                                                     const Workload& workload) const = 0;
  // Whether the owner asks for another number of pods than were admitted, and is not elastic.
  virtual bool is_resized(const dialects::KueueWorkload& /*admitted*/) const { return false; }

  // Suspending and resuming. Only for an owner that is suspendable.

  // The write that changes nothing but the suspension.
  dialects::SetSuspended set_suspended(bool suspended) const;
  // The write that starts the owner on its admission. `edits` has what the admission adds to the
  // pods of each of its pod sets, in order.
  virtual dialects::AnyWrite resume(const dialects::KueueWorkload& admitted,
                                    std::span<const dialects::PodEdits> edits,
                                    const Settings& settings) const;
  // The write that undoes `resume`'s edits once the owner has stopped. Nothing if none are left.
  virtual std::optional<dialects::AnyWrite> restore(
      const dialects::KueueWorkload& /*evicted*/) const {
    return std::nullopt;
  }
  // A resume may reach the API server after the eviction is over, and would leave a flavor's node
  // selector in the template for good. This gives the next write that repairs that, if any.
  virtual std::optional<dialects::AnyWrite> undo_late_resume(
      const dialects::KueueWorkload& /*pending*/) const {
    return std::nullopt;
  }

  // Evictions.

  // Whether the work goes on after this many of its pods are evicted.
  virtual bool survives_evictions(size_t /*pods*/) const { return !is_suspendable(); }
  virtual Drain drain_safety(const WorkloadEntry& /*entry*/) const { return Drain::Safe; }

 protected:
  using TypedObject = std::variant<std::monostate, const dialects::Job*,
                                   const dialects::FrameworkJob*, const dialects::PodGroup*>;

  explicit WorkloadOwner(const OwnerTraits& traits) : traits_(traits) {}

  virtual TypedObject typed_object() const = 0;

 private:
  OwnerTraits traits_;
};

std::shared_ptr<const WorkloadOwner> make_owner(dialects::Job job);
std::shared_ptr<const WorkloadOwner> make_owner(dialects::FrameworkJob framework);
std::shared_ptr<const WorkloadOwner> make_owner(dialects::PodGroup group);
// The owner of bare pods, and of pods whose owner has not been seen.
std::shared_ptr<const WorkloadOwner> no_owner();

}  // namespace muster::cache
