// The gang of a framework: a pod set for each role.
#include <algorithm>

#include <fmt/format.h>

#include "assembly/casting/seating.h"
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

class RoleCaster {
 public:
  RoleCaster(Assembly& assembly, const Stage& stage)
      : assembly_(assembly),
        framework_(*assembly.casting->framework),
        stage_(stage),
        is_queued_(!assembly.queue.empty()),
        by_role_(framework_.roles.size()) {}

  Cast run(const Records& pods) {
    gang().created = framework_.metadata.created;
    gang().priority = INT32_MIN;
    sort_by_role(pods);
    std::vector<PodSet> sets;
    sets.reserve(by_role_.size());
    for (size_t index = 0; index < by_role_.size(); ++index)
      sets.push_back(seat(framework_.roles[index], by_role_[index]));
    gang().root = arrange(std::move(sets), gang());
    confine(gang().root, framework_.wish);
    check_pods();
    for (PodRecord* record : strays_) cast_.add_lone(*record, annex_for({.name = "other"}, {}));
    for (Cast::Extra& extra : cast_.extras) {
      if (extra.annex.spare) extra.annex.priority = gang().priority;
    }
    cast_.awaits_bind |= !has_begun_;
    return std::move(cast_);
  }

 private:
  Workload& gang() { return cast_.gang; }
  Section& section_of(const Role& role) const { return assembly_.casting->sections[role.name]; }

  void sort_by_role(const Records& pods) {
    for (PodRecord* record : pods) {
      const dialects::Pod& pod = record->pod;
      const std::vector<size_t> roles = framework_.roles_of(pod);
      // Volcano replaces a pod that failed by its own fault only where a policy says so, and then
      // deletes it first.
      const bool is_replaced =
          pod.metadata.deleting || pod.outgrew_node || pod.failed_by_disruption();
      const bool is_done =
          framework_.volcano_job ? pod.ended() && !is_replaced : pod.phase == Phase::Succeeded;
      const bool counts =
          pod.live() || (is_done && pod.metadata.created >= framework_.metadata.created);
      if (!pod.live()) cast_.kept.push_back(record);
      if (pod.live()) live_.push_back(record);
      has_begun_ |= record->running();
      is_starting_ |= assembly_.tenant && record->waiting() && stage_.engine.placed(record->id);
      if (pod.live() && roles.empty()) strays_.push_back(record);
      if (!counts || roles.empty()) continue;
      const auto open = std::ranges::find_if(roles, [&](size_t index) {
        return std::ssize(by_role_[index]) < framework_.roles[index].count();
      });
      by_role_[open == roles.end() ? roles[0] : *open].push_back(record);
    }
  }

  PodSet seat(const Role& role, const Records& pods) {
    Section& section = section_of(role);
    const Places allowance =
        allow(assembly_, section.run, role.name,
              {places_for(role, pods), framework_.resizes || role.minimum < role.count(),
               has_begun_ || is_starting_, role.later},
              pods);
    Records live;
    Records oversized;
    for (PodRecord* record : pods) {
      if (record->pod.live()) {
        (exceeds_quota(role, *record) ? oversized : live).push_back(record);
      } else if (!role.optional) {
        note_success(role, *record);
      }
    }
    sort_by_claim(live);
    Seating seating(role, live, allowance.places, section.run.done);
    seating.trim_to(allowance.members);
    let_hold_lapse(role, !oversized.empty(), seating);
    PodSet set = fill(role, seating);
    set.group.headroom = std::max(0, role.count() - allowance.places);
    check_slices(gang(), set.group.wish, role.count());
    // Holds go by rank, so a role that shrinks must not move the ranks of the next.
    first_rank_ += section.run.span = std::max(section.run.span, allowance.places);

    std::ranges::copy(oversized, std::back_inserter(seating.extras));
    add_annexes(role, live, seating);
    return set;
  }

  static int places_for(const Role& role, const Records& pods) {
    Amount places = role.minimum;
    for (const auto& [resource, amount] : role.budget) {
      const Amount each = pods.empty() ? 0 : pods[0]->pod.spec.shape->requests[resource];
      if (each > 0) places = std::min(places, (amount + each / 2) / each);
    }
    return static_cast<int>(places);
  }

  // Such a pod needs an admission of its own.
  bool exceeds_quota(const Role& role, const PodRecord& record) {
    const std::optional<int> position =
        role.is_ranked() ? role.position_of(record.pod) : std::nullopt;
    if (assembly_.tenant && position && section_of(role).run.done.contains(*position)) return true;
    if (!is_queued_ && !(assembly_.tenant && role.budget == Resources{} && role.optional))
      return false;
    const Resources& asked = record.pod.spec.shape->requests;
    const Resources& planned = section_of(role).mould.pod.spec.shape->requests;
    return role.guessed ? !planned.covers(asked) : asks_more_accelerators(asked, planned);
  }

  void note_success(const Role& role, const PodRecord& record) {
    std::optional<int> position = record.rank ? record.rank : record.pod.bound_rank;
    if (role.is_ranked()) position = role.position_of(record.pod);
    if (position) section_of(role).run.done.add(*position, *position);
  }

  // A role that the gang cannot do without gets its places back with its first pod, and so keeps
  // them if they stand for quota.
  void let_hold_lapse(const Role& role, bool is_useless, Seating& seating) {
    Section::Run& run = section_of(role).run;
    const bool may_lapse = role.optional || (role.later && !is_queued_ && seating.present() == 0);
    if (!may_lapse || !has_begun_ || seating.vacant() == 0) {
      run.vacant_since = kNever;
      return;
    }
    run.vacant_since = std::min(run.vacant_since, stage_.now);
    // After a restart, a role that has no pods has lacked them since the others started.
    if (run.span == 0 && seating.present() == 0) {
      for (const PodRecord* record : live_)
        run.vacant_since = std::min(run.vacant_since, record->pod.started);
    }
    if (const Time end =
            run.vacant_since + framework_.hold_timeout.value_or(stage_.settings.hold_timeout);
        end > stage_.now && !is_useless) {
      cast_.wake = std::min(cast_.wake, end);
      return;
    }
    if (role.optional) run.limit = seating.present();
    seating.trim_to(seating.present());
  }

  PodSet fill(const Role& role, const Seating& seating) {
    const PodRecord& mould = section_of(role).mould;
    const auto sample = std::ranges::find_if(seating.seats, &Seating::Seat::holder);
    const PodRecord* like = sample == seating.seats.end() ? nullptr : sample->holder;
    const dialects::PodTemplate& spec = (like ? *like : mould).pod.spec;
    gang().priority = std::max({gang().priority, spec.common->priority.value_or(0),
                                mould.pod.spec.common->priority.value_or(INT32_MIN)});
    gang().preempts = gang().preempts && spec.common->preempts;
    gang().evictable = gang().evictable && spec.common->preemptable;

    PodSet set{{role.name, role.pods.common->network.wish},
               role.pods.common->network.together_with};
    const ProfileRef& vacancy = vacancy_for(role, like);
    for (const auto& [position, holder] : seating.seats) {
      if (holder) {
        holder->rank = position;
        holder->first_rank = first_rank_;
        cast_.kept.push_back(holder);
        add_member(gang(), set.group, *holder, position);
      } else {
        set.group.members.push_back({PodId::None, first_rank_ + position, position, vacancy});
      }
      set.group.members.back().late = role.later && !(holder && is_needed_again(role, *holder));
    }
    if (seating.vacant() > 0 && mould.hindrance)
      block(gang(),
            {mould.hindrance->kind, fmt::format("{}: {}", role.name, mould.hindrance->message)});
    present_ += seating.present();
    missing_ += role.later ? 0 : seating.vacant();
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

  // The engine goes by the address of a profile, so one that has not changed is kept.
  const ProfileRef& vacancy_for(const Role& role, const PodRecord* like) {
    Section& section = section_of(role);
    PodProfile profile = *section.mould.profile;
    if (like && role.guessed && like->pod.handed_node.empty()) {
      profile.shape = like->pod.spec.shape;
    } else if (like && !profile.shape->requests.covers(like->pod.spec.shape->requests)) {
      PodShape shape = *profile.shape;
      shape.requests.raise_to(like->pod.spec.shape->requests);
      profile.shape = stage_.shapes.intern(shape);
    }
    if (!section.vacancy || *section.vacancy != profile)
      section.vacancy = std::make_shared<PodProfile>(std::move(profile));
    return section.vacancy;
  }

  Annex annex_for(const Role& role, const Records& pods) {
    const TopologyWish& wish = role.pods.common->network.wish;
    Annex annex{.blocker = wait_for_gang(assembly_, has_begun_),
                .spare = true,
                .wish = {wish.kind, wish.level},
                .anchors = anchors_among(pods, stage_.engine),
                .pod_set = role.name};
    if (wish.kind == TopologyWish::Kind::Required) return annex;
    if (!framework_.wish.level.empty()) annex.wish = framework_.wish;
    if (annex.anchors.empty()) annex.anchors = anchors_among(live_, stage_.engine);
    return annex;
  }

  void add_annexes(const Role& role, const Records& live, const Seating& seating) {
    for (const auto& [record, problem] : seating.misfits) {
      cast_.add_lone(*record, {.blocker = Blocker{.message = problem}, .pod_set = role.name});
      if (misfit_.empty()) misfit_ = fmt::format("; pod {} {}", record->pod.metadata.name, problem);
    }
    if (seating.extras.empty()) return;
    Annex annex = annex_for(role, live);
    for (PodRecord* record : seating.extras) {
      cast_.add_lone(*record, annex);
      // Of a role that starts from nothing, one pod chooses the domain for all.
      if (annex.blocker || !annex.anchors.empty() ||
          annex.wish.kind != TopologyWish::Kind::Required)
        continue;
      annex.blocker = {Blocker::Kind::Held, "waits for the pod " + record->pod.metadata.name};
      cast_.awaits_bind = true;
    }
  }

  // Work that can be suspended is planned from its templates, and gets its pods when it is
  // admitted.
  void check_pods() {
    if (assembly_.is_dispatched || assembly_.is_draft) return;
    if (is_queued_ && (framework_.suspendable || present_ > 0)) return;
    if (framework_.suspended) {
      gang().root = {};
      block(gang(), suspension(framework_));
    } else if (assembly_.tenant && assembly_.tenant->needs_no_pods) {
      return;
    } else if (gang().root.size() > 0 && (missing_ > 0 || present_ == 0)) {
      const int64_t wanted = present_ == 0 ? gang().root.size() : present_ + missing_;
      block(gang(), {Blocker::Kind::Incomplete, fmt::format("waits for its pods: {} of {} exist{}",
                                                            present_, wanted, misfit_)});
    }
  }

  Assembly& assembly_;
  const dialects::Framework& framework_;
  const Stage& stage_;
  bool is_queued_;
  std::vector<Records> by_role_;
  Records live_;
  Records strays_;
  bool has_begun_ = false;
  bool is_starting_ = false;  // on quota that no Workload records
  int first_rank_ = 0;
  int present_ = 0;
  int missing_ = 0;
  std::string misfit_;
  Cast cast_;
};

}  // namespace

Cast cast_roles(Assembly& assembly, const Records& pods, const Stage& stage) {
  return RoleCaster(assembly, stage).run(pods);
}

}  // namespace muster::assembly
