#include "scheduler/cache/gangs/role_splitter.h"

#include <algorithm>

#include <fmt/format.h>

#include "scheduler/cache/blockers.h"
#include "scheduler/cache/gangs/increments.h"
#include "scheduler/cache/gangs/rank_assignment.h"
#include "scheduler/cache/gangs/role_placeholders.h"
#include "scheduler/cache/gangs/role_steps.h"
#include "scheduler/cache/group_ranks.h"
#include "scheduler/cache/pod_sets.h"

namespace muster::cache {
namespace {

using dialects::Phase;
using dialects::Role;

bool asks_more_accelerators(const Resources& pod, const Resources& planned) {
  return std::ranges::any_of(pod, [&](const Resources::Entry& entry) {
    return is_accelerator(entry.name) && entry.amount > planned[entry.name];
  });
}

// Whether the pod has ended and its controller will not replace it. Volcano replaces a pod that
// failed by its own fault only if a policy says so, and then deletes the pod first.
bool is_done(const dialects::FrameworkJob& framework, const dialects::Pod& pod) {
  if (pod.metadata.created < framework.metadata.created) return false;
  if (!framework.keeps_failed_pods) return pod.phase == Phase::Succeeded;
  return pod.ended() && !pod.metadata.deleting && !pod.rejected_for_capacity &&
         !pod.failed_by_disruption();
}

// Builds the gang tree of one framework job from its roles and pods, and splits the tree at its
// quorum.
class RoleSplitter {
 public:
  RoleSplitter(WorkloadEntry& entry, const SplitContext& context)
      : entry_(entry),
        gang_state_(*entry.gang_state),
        framework_(*gang_state_.framework),
        context_(context),
        is_queued_(!entry.queue.empty()),
        by_role_(framework_.roles.size()),
        lost_(framework_.roles.size()) {}

  GangSplit run(const PodRecords& pods) {
    gang().created = framework_.metadata.created;
    gang().priority = INT32_MIN;
    if (!pods.empty()) any_pod_ = pods[0];
    sort_by_role(pods);
    const RoleSteps steps(gang_state_, by_role_);
    gang().keeps_place = gang().is_under_way = steps.is_under_way();
    gang_state_.has_outrun_admission = gang_state_.has_larger_revision = false;
    if (const Admission* admission = entry_.recorded_admission())
      gang_state_.has_outrun_admission = steps.has_outrun(*admission);
    if (!runs_) gang_state_.ranks = {};

    std::vector<PodSetDraft> sets;
    for (size_t index = 0; index < by_role_.size(); ++index) {
      const Role& role = framework_.roles[index];
      raise_priority(role, by_role_[index]);
      if (steps.is_later(index)) continue;
      sets.push_back(steps.is_due(index) ? build_pod_set(role, by_role_[index], lost_[index])
                                         : blank_set(role));
    }
    tree_.root = arrange_pod_sets(std::move(sets), gang());
    tree_.root.quorum.edit().pods = std::max(tree_.root.quorum->pods, pooled_pods_);
    confine(tree_.root, framework_.topology);
    split_at_quorum(entry_, std::move(tree_), context_, split_);
    check_pods();
    if (!runs_) add_later_steps(steps);
    return std::move(split_);
  }

 private:
  Workload& gang() { return split_.gang; }
  RoleState& state_of(const Role& role) const { return gang_state_.roles[role.name]; }
  bool has_begun() const { return runs_ || split_.gang.is_under_way; }

  static PodSetDraft blank_set(const Role& role) {
    const dialects::PodSetTopology& network = role.pods.common->network;
    return {{role.name, network.topology}, network.pod_set_group};
  }

  void sort_by_role(const PodRecords& pods) {
    for (PodRecord* record : pods) {
      const dialects::Pod& pod = record->pod;
      const std::vector<size_t> roles = framework_.roles_of(pod);
      if (pod.live()) first_start_ = std::min(first_start_, pod.started);
      runs_ |= record->running();
      is_starting_ |=
          entry_.queue_placement && record->waiting() && context_.engine.is_placed(record->id);
      if (roles.empty()) {
        if (pod.live()) tree_.unplanned.emplace_back(record, "");
      } else if (pod.live() || (is_done(framework_, pod) && !framework_.roles[roles[0]].restarts)) {
        const auto open = std::ranges::find_if(roles, [&](size_t index) {
          return std::ssize(by_role_[index]) < framework_.roles[index].count();
        });
        by_role_[open == roles.end() ? roles[0] : *open].push_back(record);
      } else {
        lost_[roles[0]].push_back(record);
      }
    }
  }

  void raise_priority(const Role& role, const PodRecords& pods) {
    const dialects::PodCommon& planned = *state_of(role).template_pod.pod.spec.common;
    const auto live =
        std::ranges::find_if(pods, [](const PodRecord* one) { return one->pod.live(); });
    const dialects::PodCommon& real = live == pods.end() ? planned : *(*live)->pod.spec.common;
    gang().priority = std::max(
        {gang().priority, real.priority.value_or(0), planned.priority.value_or(INT32_MIN)});
    gang().preempts = gang().preempts && real.preempts;
    gang().evictable = gang().evictable && real.preemptable;
  }

  PodSetDraft build_pod_set(const Role& role, const PodRecords& pods, const PodRecords& lost) {
    RoleState::Run& run = state_of(role).run;
    const bool is_new = !run.minimum;
    const bool resizes = framework_.resizes || role.minimum < role.count();
    const int wanted = joins_apart(role, pods) ? 0 : places_for(role, pods);
    const int minimum =
        minimum_of_run(entry_, run, role.name,
                       {wanted, resizes, has_begun() || is_starting_, role.starts_later}, pods);
    PodRecords live;
    bool has_oversized = false;
    int successors = 0;  // larger pods of an upgraded service, which run on quota of their own
    for (PodRecord* record : pods) {
      if (!record->pod.live()) {
        record_end(role, *record);
      } else if (exceeds_quota(role, *record)) {
        has_oversized = true;
        successors += framework_.is_service && !role.is_ranked() && record->running() ? 1 : 0;
        gang_state_.has_larger_revision |= is_of_larger_revision(role, *record);
        add_unplanned(role, *record);
      } else {
        live.push_back(record);
      }
    }
    sort_by_seniority(live);
    RankAssignment assignment(role, live, run.done);
    int needed = std::min(pods_needed(role, minimum, assignment), run.limit.value_or(INT32_MAX));
    if (has_hold_lapsed(role, needed, assignment.present(), is_new, has_oversized)) {
      needed = assignment.present();
      if (role.optional) run.limit = needed;
    }
    if ((role.starts_later && minimum > 0) || successors > 0)
      assignment.trim_to(needed - successors);
    // Pods that succeeded may have been garbage-collected before a restart.
    if (entry_.recorded_admission() &&
        entry_.kueue_workload->status.reclaimable.contains(role.name))
      assignment.trim_to(admitted_pods(entry_, role.name));

    PodSetDraft set = fill(role, assignment, lost);
    set.group.headroom = std::max(0, role.count() - minimum);
    set_quorum(role, minimum, needed, set.group);
    if (!runs_) check_slices(gang(), set.group.topology_request, role.count());
    return set;
  }

  // Whether the role became due while other roles run. It is then added whole, as one increment.
  bool joins_apart(const Role& role, const PodRecords& pods) const {
    if (role.depends_on.empty()) return false;
    if (const Admission* admission = entry_.recorded_admission())
      return !admission->find(role.name) || admission->find(role.name)->pods == 0;
    return runs_ && state_of(role).run.minimum.value_or(0) == 0 &&
           std::ranges::none_of(pods, &PodRecord::running);
  }

  static int places_for(const Role& role, const PodRecords& pods) {
    Amount places = role.minimum;
    for (const auto& [resource, amount] : role.budget) {
      const Amount each = pods.empty() ? 0 : pods[0]->pod.spec.shape->requests[resource];
      if (each > 0) places = std::min(places, (amount + each / 2) / each);
    }
    return static_cast<int>(places);
  }

  // Succeeded pods count toward the minimum. A pod that failed for good leaves no gap in the gang,
  // but another running pod takes its place in the quorum.
  int pods_needed(const Role& role, int minimum, const RankAssignment& assignment) const {
    const RoleState::Run& run = state_of(role).run;
    const auto running = std::ranges::count_if(
        assignment.places,
        [](const RankAssignment::Place& place) { return place.holder && place.holder->running(); });
    const auto has_come_again = std::ranges::count_if(
        assignment.places,
        [&](const RankAssignment::Place& place) { return run.done.contains(place.position); });
    const int64_t left = minimum - run.done.size() + has_come_again;
    return static_cast<int>(std::clamp(std::min(running, left + run.failed.size()),
                                       std::max<int64_t>(0, left), kMaxWorkloadPods));
  }

  // If the minimum applies to all roles together, the pods that this role does not need itself
  // count toward the root's quorum.
  void set_quorum(const Role& role, int minimum, int needed, Group& pod_set) {
    const bool is_pooled =
        role.own_minimum && std::ranges::none_of(framework_.roles, &Role::starts_later);
    const int done = static_cast<int>(state_of(role).run.done.size());
    const int own = is_pooled ? std::clamp(*role.own_minimum - done, 0, needed) : needed;
    pod_set.quorum = CopyOnWrite(Quorum{
        .pods = std::min(own, static_cast<int>(pod_set.members.size())), .step = role.step()});
    if (is_pooled) pooled_pods_ += needed > 0 ? needed : minimum - done;
  }

  // Whether the gang's quota does not cover the pod, which then needs an admission of its own.
  bool exceeds_quota(const Role& role, const PodRecord& record) {
    const std::optional<int> position =
        role.is_ranked() ? role.position_of(record.pod) : std::nullopt;
    if (entry_.queue_placement && position && state_of(role).run.done.contains(*position))
      return true;
    if (!is_queued_ && !(entry_.queue_placement && role.budget == Resources{} && role.optional))
      return false;
    const Resources& asked = record.pod.spec.shape->requests;
    const Resources& planned = planned_requests(role);
    return role.is_template_guessed ? !planned.covers(asked)
                                    : asks_more_accelerators(asked, planned);
  }

  bool is_of_larger_revision(const Role& role, const PodRecord& record) const {
    return framework_.gang == dialects::GangMode::PerReplica && record.waiting() &&
           !asks_more_accelerators(record.pod.spec.shape->requests,
                                   state_of(role).template_pod.pod.spec.shape->requests);
  }

  // The requests that the role was admitted with. Pods of an earlier template keep running on that
  // quota after an edit.
  const Resources& planned_requests(const Role& role) const {
    if (entry_.recorded_admission()) {
      const std::vector<dialects::PodSetSpec>& sets = entry_.kueue_workload->pod_sets;
      const auto own = std::ranges::find(sets, role.name, &dialects::PodSetSpec::name);
      if (own != sets.end()) return own->pods.shape->requests;
    }
    return state_of(role).template_pod.pod.spec.shape->requests;
  }

  void add_unplanned(const Role& role, PodRecord& record) {
    record.rank.reset();
    record.first_rank = 0;
    tree_.unplanned.emplace_back(&record, role.name);
  }

  void record_end(const Role& role, const PodRecord& record) {
    std::optional<int> position = record.rank ? record.rank : record.pod.bound_rank;
    if (role.is_ranked()) position = role.position_of(record.pod);
    if (!position || role.optional) return;
    RoleState::Run& run = state_of(role).run;
    run.done.add(*position, *position);
    if (record.pod.phase != Phase::Succeeded) run.failed.add(*position, *position);
  }

  // Whether to stop holding capacity for the role's missing pods. A required role gets its places
  // back with its first pod, so in a queue, where the places stand for quota, it keeps them.
  bool has_hold_lapsed(const Role& role, int needed, int present, bool is_new, bool is_useless) {
    RoleState::Run& run = state_of(role).run;
    const bool may_lapse = role.optional || (role.starts_later && !is_queued_ && present == 0);
    if (!may_lapse || !has_begun() || present >= needed) {
      run.vacant_since = kNever;
      return false;
    }
    run.vacant_since = std::min(run.vacant_since, context_.now);
    // After a restart, a role without pods is taken to have lacked them since the other roles
    // started.
    if (is_new && present == 0) run.vacant_since = std::min(run.vacant_since, first_start_);
    const Time end =
        run.vacant_since + framework_.hold_timeout.value_or(context_.settings.hold_timeout);
    if (end <= context_.now || is_useless) return true;
    split_.next_deadline = std::min(split_.next_deadline, end);
    return false;
  }

  PodSetDraft fill(const Role& role, const RankAssignment& assignment, const PodRecords& lost) {
    gang_state_.ranks.cover(role.name, assignment.positions());
    const auto give_rank = [&](PodRecord& record, int position) {
      record.rank = position;
      record.first_rank = gang_state_.ranks.offset(role.name, position);
      tree_.add(record);
    };
    for (PodRecord* record : lost) {
      const std::optional<int> position =
          role.is_ranked() ? role.position_of(record->pod) : std::nullopt;
      if (position && *position < assignment.positions()) give_rank(*record, *position);
    }
    const auto sample = std::ranges::find_if(assignment.places, &RankAssignment::Place::holder);
    RolePlaceholders placeholders(
        gang_state_, role, {sample == assignment.places.end() ? nullptr : sample->holder, any_pod_},
        context_.shapes);
    PodSetDraft set = blank_set(role);
    for (const auto& [position, holder] : assignment.places) {
      if (holder) give_rank(*holder, position);
      const int rank = gang_state_.ranks.offset(role.name, position) + position;
      set.group.members.push_back(
          holder ? member_of(*holder, position)
                 : Member{PodId::None, rank, position, placeholders.at(position)});
      const bool comes_later = role.starts_later || dialects::awaits_first_pod(role, position);
      set.group.members.back().late = comes_later && !(holder && is_needed_again(role, *holder));
      if (holder && holder->blocker) blocked_ranks_.insert(rank);
    }
    for (PodRecord* record : assignment.surplus) add_unplanned(role, *record);
    for (const auto& [record, error] : assignment.invalid) {
      split_.add_single_pod(*record, {.blocker = Blocker{.message = error}, .pod_set = role.name});
      if (first_invalid_pod_.empty())
        first_invalid_pod_ = fmt::format("; pod {} {}", record->pod.metadata.name, error);
    }
    return set;
  }

  // Whether the pod replaces a lost late member that the gang needs like any other. A YuniKorn task
  // group does not say whether its pods need each other, so their owner decides.
  bool is_needed_again(const Role& role, const PodRecord& holder) {
    const auto first = state_of(role).run.first_holders.try_emplace(*holder.rank, holder.id).first;
    if (first->second == holder.id) return false;
    if (!role.optional) return true;
    const dialects::Pod& pod = holder.pod;
    if (!framework_.is_application || !pod.owner) return false;
    const WorkloadEntry* parent =
        context_.find(WorkloadKey::of(pod.metadata.ns, pod.owner->name, pod.owner->kind));
    return parent && parent->owner->traits().needs_all_pods;
  }

  // Blocks the gang if pods are missing. Suspendable work in a queue is exempt: it is planned from
  // its templates, and gets its pods when it is admitted.
  void check_pods() {
    int present = 0;
    int missing = 0;
    gang().root.for_each_pod_set([&](const Group& pod_set) {
      const CopyOnWrite<Blocker>& blocker = gang_state_.roles[pod_set.name].template_pod.blocker;
      for (const Member& member : pod_set.members) {
        const bool has_pod = member.pod != PodId::None || blocked_ranks_.contains(member.rank);
        present += static_cast<int>(has_pod);
        missing += static_cast<int>(!has_pod && !member.late);
        if (!has_pod && blocker)
          block(gang(), {blocker->kind, fmt::format("{}: {}", pod_set.name, blocker->message)});
      }
    });
    if (entry_.is_dispatched || entry_.is_draft) return;
    if (is_queued_ && (framework_.suspendable || present > 0)) return;
    if (framework_.suspended) {
      gang().root = {};
      return block(gang(), suspension_blocker(framework_));
    }
    const bool needs_no_pods = gang().is_under_way || (entry_.queue_placement &&
                                                       entry_.queue_placement->admits_before_pods);
    if (needs_no_pods || gang().root.size() == 0 || (missing == 0 && present > 0)) return;
    const int64_t wanted = present == 0 ? gang().root.size() : present + missing;
    block(gang(), {Blocker::Kind::Incomplete, fmt::format("waits for its pods: {} of {} exist{}",
                                                          present, wanted, first_invalid_pod_)});
  }

  // Lists the steps that must fit after the present one. Roles with the same dependencies start
  // together.
  void add_later_steps(const RoleSteps& steps) {
    std::map<std::vector<size_t>, std::vector<PodSetDraft>> later;
    int rank = 0;
    for (size_t index = 0; index < by_role_.size(); ++index) {
      const Role& role = framework_.roles[index];
      if (!steps.is_later(index) || role.minimum == 0) continue;
      Group& pods = later[role.depends_on].emplace_back(blank_set(role)).group;
      RolePlaceholders placeholders(gang_state_, role, {}, context_.shapes);
      for (int position = 0; position < role.minimum; ++position)
        pods.members.push_back({PodId::None, rank++, position, placeholders.at(position)});
    }
    for (auto& [follows, sets] : later) {
      const std::string name = sets[0].group.name;
      Group& step =
          gang().later_steps.edit().emplace_back(arrange_pod_sets(std::move(sets), gang()));
      confine(step, framework_.topology);
      step.name = name;
    }
  }

  WorkloadEntry& entry_;
  GangState& gang_state_;
  const dialects::FrameworkJob& framework_;
  const SplitContext& context_;
  bool is_queued_;
  std::vector<PodRecords> by_role_;  // the pods that are live or done
  std::vector<PodRecords> lost_;
  const PodRecord* any_pod_ = nullptr;
  Time first_start_ = kNever;
  bool runs_ = false;
  bool is_starting_ = false;  // on quota that no Kueue Workload records
  int pooled_pods_ = 0;
  absl::flat_hash_set<int> blocked_ranks_;
  std::string first_invalid_pod_;
  GangTree tree_;
  GangSplit split_;
};

}  // namespace

GangSplit split_roles(WorkloadEntry& entry, const PodRecords& pods, const SplitContext& context) {
  return RoleSplitter(entry, context).run(pods);
}

}  // namespace muster::cache
