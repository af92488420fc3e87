// The tree of a framework: a pod set for each role.
#include <algorithm>

#include <fmt/format.h>

#include "assembly/casting/increments.h"
#include "assembly/casting/role_vacancies.h"
#include "assembly/casting/seating.h"
#include "assembly/casting/steps.h"
#include "assembly/pod_sets.h"
#include "assembly/workloads.h"

namespace muster::assembly {
namespace {

using dialects::Phase;
using dialects::Role;

bool asks_more_accelerators(const Resources& pod, const Resources& planned) {
  return std::ranges::any_of(pod, [&](const Resources::Entry& entry) {
    return is_accelerator(entry.name) && entry.amount > planned[entry.name];
  });
}

// Whether it has ended, and its controller makes no other in its place. Volcano replaces a pod that
// failed by its own fault only where a policy says so, and then deletes it first.
bool is_done(const dialects::Framework& framework, const dialects::Pod& pod) {
  if (pod.metadata.created < framework.metadata.created) return false;
  if (!framework.volcano_job) return pod.phase == Phase::Succeeded;
  return pod.ended() && !pod.metadata.deleting && !pod.outgrew_node && !pod.failed_by_disruption();
}

class RoleCaster {
 public:
  RoleCaster(Assembly& assembly, const Stage& stage)
      : assembly_(assembly),
        casting_(*assembly.casting),
        framework_(*casting_.framework),
        stage_(stage),
        is_queued_(!assembly.queue.empty()),
        by_role_(framework_.roles.size()),
        lost_(framework_.roles.size()) {}

  Cast run(const Records& pods) {
    gang().created = framework_.metadata.created;
    gang().priority = INT32_MIN;
    if (!pods.empty()) any_pod_ = pods[0];
    sort_by_role(pods);
    const Steps steps(casting_, by_role_);
    gang().keeps_place = gang().is_under_way = steps.is_under_way();
    casting_.has_outrun_admission = casting_.has_larger_revision = false;
    if (const Admission* admission = assembly_.recorded_admission())
      casting_.has_outrun_admission = steps.has_outrun(*admission);
    if (!runs_) casting_.ranks = {};

    std::vector<PodSet> sets;
    for (size_t index = 0; index < by_role_.size(); ++index) {
      const Role& role = framework_.roles[index];
      heed_priority(role, by_role_[index]);
      if (steps.is_later(index)) continue;
      sets.push_back(steps.is_due(index) ? seat(role, by_role_[index], lost_[index])
                                         : blank_set(role));
    }
    tree_.root = arrange(std::move(sets), gang());
    tree_.root.quorum.edit().pods = std::max(tree_.root.quorum->pods, pooled_pods_);
    confine(tree_.root, framework_.wish);
    divide(assembly_, std::move(tree_), stage_, cast_);
    check_pods();
    if (!runs_) add_later_steps(steps);
    return std::move(cast_);
  }

 private:
  Workload& gang() { return cast_.gang; }
  Section& section_of(const Role& role) const { return casting_.sections[role.name]; }
  bool has_begun() const { return runs_ || cast_.gang.is_under_way; }

  static PodSet blank_set(const Role& role) {
    const dialects::NetworkRequest& network = role.pods.common->network;
    return {{role.name, network.wish}, network.together_with};
  }

  void sort_by_role(const Records& pods) {
    for (PodRecord* record : pods) {
      const dialects::Pod& pod = record->pod;
      const std::vector<size_t> roles = framework_.roles_of(pod);
      if (pod.live()) first_start_ = std::min(first_start_, pod.started);
      runs_ |= record->running();
      is_starting_ |= assembly_.tenant && record->waiting() && stage_.engine.placed(record->id);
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

  void heed_priority(const Role& role, const Records& pods) {
    const dialects::PodCommon& planned = *section_of(role).mould.pod.spec.common;
    const auto live =
        std::ranges::find_if(pods, [](const PodRecord* one) { return one->pod.live(); });
    const dialects::PodCommon& real = live == pods.end() ? planned : *(*live)->pod.spec.common;
    gang().priority = std::max(
        {gang().priority, real.priority.value_or(0), planned.priority.value_or(INT32_MIN)});
    gang().preempts = gang().preempts && real.preempts;
    gang().evictable = gang().evictable && real.preemptable;
  }

  PodSet seat(const Role& role, const Records& pods, const Records& lost) {
    Section::Run& run = section_of(role).run;
    const bool is_new = !run.minimum;
    const bool resizes = framework_.resizes || role.minimum < role.count();
    const int wanted = joins_apart(role, pods) ? 0 : places_for(role, pods);
    const int minimum =
        minimum_of_run(assembly_, run, role.name,
                       {wanted, resizes, has_begun() || is_starting_, role.later}, pods);
    Records live;
    bool has_oversized = false;
    int successors = 0;  // larger pods of an upgraded service, which run on quota of their own
    for (PodRecord* record : pods) {
      if (!record->pod.live()) {
        note_end(role, *record);
      } else if (exceeds_quota(role, *record)) {
        has_oversized = true;
        successors += framework_.is_service && !role.is_ranked() && record->running() ? 1 : 0;
        casting_.has_larger_revision |= is_of_larger_revision(role, *record);
        add_unplanned(role, *record);
      } else {
        live.push_back(record);
      }
    }
    sort_by_claim(live);
    Seating seating(role, live, run.done);
    int needed = std::min(pods_needed(role, minimum, seating), run.limit.value_or(INT32_MAX));
    if (has_hold_lapsed(role, needed, seating.present(), is_new, has_oversized)) {
      needed = seating.present();
      if (role.optional) run.limit = needed;
    }
    if ((role.later && minimum > 0) || successors > 0) seating.trim_to(needed - successors);
    // Pods that succeeded may have been collected before a restart.
    if (assembly_.recorded_admission() && assembly_.record->status.reclaimable.contains(role.name))
      seating.trim_to(admitted_pods(assembly_, role.name));

    PodSet set = fill(role, seating, lost);
    set.group.headroom = std::max(0, role.count() - minimum);
    set_quorum(role, minimum, needed, set.group);
    if (!runs_) check_slices(gang(), set.group.wish, role.count());
    return set;
  }

  // A step that falls due while other roles run is added to them whole, as an increment.
  bool joins_apart(const Role& role, const Records& pods) const {
    if (role.follows.empty()) return false;
    if (const Admission* admission = assembly_.recorded_admission())
      return !admission->find(role.name) || admission->find(role.name)->pods == 0;
    return runs_ && section_of(role).run.minimum.value_or(0) == 0 &&
           std::ranges::none_of(pods, &PodRecord::running);
  }

  static int places_for(const Role& role, const Records& pods) {
    Amount places = role.minimum;
    for (const auto& [resource, amount] : role.budget) {
      const Amount each = pods.empty() ? 0 : pods[0]->pod.spec.shape->requests[resource];
      if (each > 0) places = std::min(places, (amount + each / 2) / each);
    }
    return static_cast<int>(places);
  }

  // Pods that succeeded count for the minimum. One that failed for good leaves no gap in the gang,
  // but another that runs takes its place.
  int pods_needed(const Role& role, int minimum, const Seating& seating) const {
    const Section::Run& run = section_of(role).run;
    const auto running = std::ranges::count_if(seating.seats, [](const Seating::Seat& seat) {
      return seat.holder && seat.holder->running();
    });
    const auto has_come_again = std::ranges::count_if(
        seating.seats, [&](const Seating::Seat& seat) { return run.done.contains(seat.position); });
    const int64_t left = minimum - run.done.size() + has_come_again;
    return static_cast<int>(std::clamp(std::min(running, left + run.failed.size()),
                                       std::max<int64_t>(0, left), kMaxWorkloadPods));
  }

  // Where the minimum is one for all roles, what this role does not need itself goes to the root.
  void set_quorum(const Role& role, int minimum, int needed, Group& pod_set) {
    const bool is_pooled = role.own_minimum && std::ranges::none_of(framework_.roles, &Role::later);
    const int done = static_cast<int>(section_of(role).run.done.size());
    const int own = is_pooled ? std::clamp(*role.own_minimum - done, 0, needed) : needed;
    pod_set.quorum = Boxed(Quorum{.pods = std::min(own, static_cast<int>(pod_set.members.size())),
                                  .step = role.step()});
    if (is_pooled) pooled_pods_ += needed > 0 ? needed : minimum - done;
  }

  // Such a pod needs an admission of its own.
  bool exceeds_quota(const Role& role, const PodRecord& record) {
    const std::optional<int> position =
        role.is_ranked() ? role.position_of(record.pod) : std::nullopt;
    if (assembly_.tenant && position && section_of(role).run.done.contains(*position)) return true;
    if (!is_queued_ && !(assembly_.tenant && role.budget == Resources{} && role.optional))
      return false;
    const Resources& asked = record.pod.spec.shape->requests;
    const Resources& planned = planned_requests(role);
    return role.guessed ? !planned.covers(asked) : asks_more_accelerators(asked, planned);
  }

  bool is_of_larger_revision(const Role& role, const PodRecord& record) const {
    return framework_.gang == dialects::Gang::PerReplica && record.waiting() &&
           !asks_more_accelerators(record.pod.spec.shape->requests,
                                   section_of(role).mould.pod.spec.shape->requests);
  }

  // Pods of an earlier template run on after an edit, on the quota that they were admitted with.
  const Resources& planned_requests(const Role& role) const {
    if (assembly_.recorded_admission()) {
      const std::vector<dialects::PodSetSpec>& sets = assembly_.record->pod_sets;
      const auto own = std::ranges::find(sets, role.name, &dialects::PodSetSpec::name);
      if (own != sets.end()) return own->pods.shape->requests;
    }
    return section_of(role).mould.pod.spec.shape->requests;
  }

  void add_unplanned(const Role& role, PodRecord& record) {
    record.rank.reset();
    record.first_rank = 0;
    tree_.unplanned.emplace_back(&record, role.name);
  }

  void note_end(const Role& role, const PodRecord& record) {
    std::optional<int> position = record.rank ? record.rank : record.pod.bound_rank;
    if (role.is_ranked()) position = role.position_of(record.pod);
    if (!position || role.optional) return;
    Section::Run& run = section_of(role).run;
    run.done.add(*position, *position);
    if (record.pod.phase != Phase::Succeeded) run.failed.add(*position, *position);
  }

  // A role that the gang cannot do without gets its places back with its first pod, and so keeps
  // them if they stand for quota.
  bool has_hold_lapsed(const Role& role, int needed, int present, bool is_new, bool is_useless) {
    Section::Run& run = section_of(role).run;
    const bool may_lapse = role.optional || (role.later && !is_queued_ && present == 0);
    if (!may_lapse || !has_begun() || present >= needed) {
      run.vacant_since = kNever;
      return false;
    }
    run.vacant_since = std::min(run.vacant_since, stage_.now);
    // After a restart, a role that has no pods has lacked them since the others started.
    if (is_new && present == 0) run.vacant_since = std::min(run.vacant_since, first_start_);
    const Time end =
        run.vacant_since + framework_.hold_timeout.value_or(stage_.settings.hold_timeout);
    if (end <= stage_.now || is_useless) return true;
    cast_.wake = std::min(cast_.wake, end);
    return false;
  }

  PodSet fill(const Role& role, const Seating& seating, const Records& lost) {
    casting_.ranks.cover(role.name, seating.positions());
    const auto give_rank = [&](PodRecord& record, int position) {
      record.rank = position;
      record.first_rank = casting_.ranks.offset(role.name, position);
      tree_.add(record);
    };
    for (PodRecord* record : lost) {
      const std::optional<int> position =
          role.is_ranked() ? role.position_of(record->pod) : std::nullopt;
      if (position && *position < seating.positions()) give_rank(*record, *position);
    }
    const auto sample = std::ranges::find_if(seating.seats, &Seating::Seat::holder);
    RoleVacancies vacancies(casting_, role,
                            {sample == seating.seats.end() ? nullptr : sample->holder, any_pod_},
                            stage_.shapes);
    PodSet set = blank_set(role);
    for (const auto& [position, holder] : seating.seats) {
      if (holder) give_rank(*holder, position);
      const int rank = casting_.ranks.offset(role.name, position) + position;
      set.group.members.push_back(
          holder ? member_of(*holder, position)
                 : Member{PodId::None, rank, position, vacancies.at(position)});
      const bool comes_later = role.later || dialects::awaits_first_pod(role, position);
      set.group.members.back().late = comes_later && !(holder && is_needed_again(role, *holder));
      if (holder && holder->hindrance) hindered_.insert(rank);
    }
    for (PodRecord* record : seating.extras) add_unplanned(role, *record);
    for (const auto& [record, problem] : seating.misfits) {
      cast_.add_lone(*record, {.blocker = Blocker{.message = problem}, .pod_set = role.name});
      if (misfit_.empty()) misfit_ = fmt::format("; pod {} {}", record->pod.metadata.name, problem);
    }
    return set;
  }

  // A member that came late and is lost breaks the gang as any other does. A YuniKorn task group
  // does not say whether its pods need each other, so their owner does.
  bool is_needed_again(const Role& role, const PodRecord& holder) {
    const auto first =
        section_of(role).run.first_holders.try_emplace(*holder.rank, holder.id).first;
    if (first->second == holder.id) return false;
    if (!role.optional) return true;
    const dialects::Pod& pod = holder.pod;
    if (!framework_.is_application || !pod.owner) return false;
    const Assembly* owner =
        stage_.find(Identity::of(pod.metadata.space, pod.owner->name, pod.owner->kind));
    if (owner && owner->job) return !owner->job->is_sweep();
    return owner && owner->framework && owner->framework->gang == dialects::Gang::Whole &&
           std::ranges::all_of(owner->framework->roles, [](const Role& one) {
             return !one.optional && one.minimum == one.count();
           });
  }

  // Work that can be suspended is planned from its templates, and gets its pods when it is
  // admitted.
  void check_pods() {
    int present = 0;
    int missing = 0;
    gang().root.for_each_pod_set([&](const Group& pod_set) {
      const Boxed<Blocker>& hindrance = casting_.sections[pod_set.name].mould.hindrance;
      for (const Member& member : pod_set.members) {
        const bool has_pod = member.pod != PodId::None || hindered_.contains(member.rank);
        present += static_cast<int>(has_pod);
        missing += static_cast<int>(!has_pod && !member.late);
        if (!has_pod && hindrance)
          block(gang(), {hindrance->kind, fmt::format("{}: {}", pod_set.name, hindrance->message)});
      }
    });
    if (assembly_.is_dispatched || assembly_.is_draft) return;
    if (is_queued_ && (framework_.suspendable || present > 0)) return;
    if (framework_.suspended) {
      gang().root = {};
      return block(gang(), suspension(framework_));
    }
    const bool needs_no_pods =
        gang().is_under_way || (assembly_.tenant && assembly_.tenant->needs_no_pods);
    if (needs_no_pods || gang().root.size() == 0 || (missing == 0 && present > 0)) return;
    const int64_t wanted = present == 0 ? gang().root.size() : present + missing;
    block(gang(), {Blocker::Kind::Incomplete,
                   fmt::format("waits for its pods: {} of {} exist{}", present, wanted, misfit_)});
  }

  // Roles that follow the same others start together.
  void add_later_steps(const Steps& steps) {
    std::map<std::vector<size_t>, std::vector<PodSet>> later;
    int rank = 0;
    for (size_t index = 0; index < by_role_.size(); ++index) {
      const Role& role = framework_.roles[index];
      if (!steps.is_later(index) || role.minimum == 0) continue;
      Group& pods = later[role.follows].emplace_back(blank_set(role)).group;
      RoleVacancies vacancies(casting_, role, {}, stage_.shapes);
      for (int position = 0; position < role.minimum; ++position)
        pods.members.push_back({PodId::None, rank++, position, vacancies.at(position)});
    }
    for (auto& [follows, sets] : later) {
      const std::string name = sets[0].group.name;
      Group& step = gang().later_steps.edit().emplace_back(arrange(std::move(sets), gang()));
      confine(step, framework_.wish);
      step.name = name;
    }
  }

  Assembly& assembly_;
  Casting& casting_;
  const dialects::Framework& framework_;
  const Stage& stage_;
  bool is_queued_;
  std::vector<Records> by_role_;  // those that are alive, or done
  std::vector<Records> lost_;
  const PodRecord* any_pod_ = nullptr;
  Time first_start_ = kNever;
  bool runs_ = false;
  bool is_starting_ = false;  // on quota that no Workload records
  int pooled_pods_ = 0;
  absl::flat_hash_set<int> hindered_;
  std::string misfit_;
  GangTree tree_;
  Cast cast_;
};

}  // namespace

Cast cast_roles(Assembly& assembly, const Records& pods, const Stage& stage) {
  return RoleCaster(assembly, stage).run(pods);
}

std::optional<Seats> seats_in_role(const Assembly& assembly, const dialects::Pod& pod) {
  const dialects::Framework& framework = *assembly.casting->framework;
  const std::vector<size_t> roles = framework.roles_of(pod);
  return roles.size() == 1 ? seats_by_label(framework.roles[roles[0]], pod) : std::nullopt;
}

}  // namespace muster::assembly
