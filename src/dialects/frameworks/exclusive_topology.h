#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "dialects/frameworks/job_kind.h"
#include "model/pod.h"

// The effect of the exclusive-topology annotation on the pods of a JobSet or a LeaderWorkerSet. The
// templates do not show it, because a webhook adds the labels and affinity terms to each pod.
namespace muster::dialects {

struct FrameworkJob;
struct Role;

// The label keys with which an operator identifies one kind of group.
struct GroupLabels {
  std::string_view key;           // a hash, which the webhook's terms select
  std::string_view owner;         // the name of the JobSet or the LeaderWorkerSet
  std::string_view part;          // the part of the owner with the group
  std::string_view index;         // the group's index within that part
  bool spans_namespaces = false;  // the terms apply in all namespaces
};

inline constexpr GroupLabels kJobOfSet{
    "jobset.sigs.k8s.io/job-key", "jobset.sigs.k8s.io/jobset-name",
    "jobset.sigs.k8s.io/replicatedjob-name", "jobset.sigs.k8s.io/job-index", true};
inline constexpr GroupLabels kLeaderWorkerGroup{"leaderworkerset.sigs.k8s.io/group-key",
                                                "leaderworkerset.sigs.k8s.io/name", "",
                                                "leaderworkerset.sigs.k8s.io/group-index"};
inline constexpr GroupLabels kLeaderWorkerSubGroup{
    "leaderworkerset.sigs.k8s.io/subgroup-key", kLeaderWorkerGroup.owner, kLeaderWorkerGroup.index,
    "leaderworkerset.sigs.k8s.io/subgroup-index"};

inline constexpr std::string_view kJobSetPriorityLabel = "jobset.sigs.k8s.io/priority";

// How the pods of one role are grouped, and which domains each group has to itself.
struct ExclusiveTopology {
  enum class OwnerKind { Other, JobSet, LeaderWorkerSet };

  OwnerKind owner = OwnerKind::Other;
  std::string level = {};         // of a Job or a replica
  bool selects_nodes = false;     // each Job has nodes that were labelled for it
  int sub_group_size = 0;         // 0 if there are no sub-groups
  bool has_extra_leader = false;  // on top of the first sub-group's size
  std::string sub_group_level = {};

  // Whether the role's pods may differ from one group to the next.
  bool is_set() const { return !level.empty() || !sub_group_level.empty() || selects_nodes; }
  bool operator==(const ExclusiveTopology&) const = default;
};

// The role must already have its counts and its template. Throws InputError.
void read_exclusive_topology(const JobKind& kind, const PathContext& context, Role& role);

// Whether the API server refuses this pod until the first pod of its Job has a node.
bool awaits_first_pod(const Role& role, int position);
// The number of consecutive positions that form one exclusive group.
int exclusive_group_size(const Role& role);

// These three add to a planned pod what its operator will add to the real one. `sibling` has the
// labels of any pod of the same JobSet or replica, and may be empty.
void add_group_labels(const FrameworkJob& framework, const Role& role, int position,
                      const Labels& sibling, Labels& labels);
void add_node_selector_of_job(const std::string& ns, const Labels& labels, PodShape& shape);
void add_exclusive_terms(const ExclusiveTopology& exclusive, PodShape& shape);

// Returns a real pod's shape with the webhook's affinity and anti-affinity replaced by the single
// term that the pod was planned with. Returns nothing if the pod has no such pair.
std::optional<PodShape> fold_exclusive_terms(const PodProfile& pod);

}  // namespace muster::dialects
