#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "dialects/frameworks/job_kind.h"
#include "model/pod.h"

// What the annotation exclusive-topology makes of the pods of a JobSet or a LeaderWorkerSet. Their
// templates show none of it: it is a webhook that gives each group's pods their labels and terms.
namespace muster::dialects {

struct FrameworkJob;
struct Role;

// How an operator labels one sort of group.
struct GroupLabels {
  std::string_view key;           // a hash, which its terms go by
  std::string_view owner;         // the name of the JobSet or the LeaderWorkerSet
  std::string_view part;          // of that, which has the group
  std::string_view index;         // within that part
  bool spans_namespaces = false;  // its terms do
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

// How the pods of one role are grouped, and which domains their groups have to themselves.
struct ExclusiveTopology {
  enum class OwnerKind { Other, JobSet, LeaderWorkerSet };

  OwnerKind owner = OwnerKind::Other;
  std::string level = {};         // of a Job or a replica
  bool selects_nodes = false;     // each Job has nodes that were labelled for it
  int sub_group_size = 0;         // 0: its pods are in no sub-group
  bool has_extra_leader = false;  // on top of the first sub-group's size
  std::string sub_group_level = {};

  // Whether its pods may differ from one group to the next.
  bool is_set() const { return !level.empty() || !sub_group_level.empty() || selects_nodes; }
  bool operator==(const ExclusiveTopology&) const = default;
};

// Takes a role that has its counts and its template. Throws InputError.
void read_exclusive_topology(const JobKind& kind, const PathContext& context, Role& role);

// Whether the API server refuses this pod of a Job until the Job's first has a node.
bool awaits_first_pod(const Role& role, int position);
// How many positions in a row are of one exclusive group.
int exclusive_group_size(const Role& role);

// Each of these adds to a pod of the role what its operator will.
// `sibling` has the labels of any pod of the same JobSet or replica, and may be empty.
void add_group_labels(const FrameworkJob& framework, const Role& role, int position,
                      const Labels& sibling, Labels& labels);
void add_node_selector_of_job(const std::string& ns, const Labels& labels, PodShape& shape);
void add_exclusive_terms(const ExclusiveTopology& exclusive, PodShape& shape);

// The shape of a real pod, with the webhook's affinity and anti-affinity as the one term that it
// was planned with. Nothing if it has none.
std::optional<PodShape> fold_exclusive_terms(const PodProfile& pod);

}  // namespace muster::dialects
