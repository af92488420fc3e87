// The assembler's part in time: how far each workload has come, and who waits for that.
#include "assembly/assembler.h"
#include "assembly/timing.h"
#include "assembly/workloads.h"

namespace muster::assembly {
namespace {

using dialects::Fate;

// Objects that are applied together arrive in any order, so a dependant must not be let go by the
// last run of what is about to be submitted again.
constexpr Duration kTimeToArrive = std::chrono::seconds(5);

bool has_ended(std::optional<Fate> fate) { return fate == Fate::Succeeded || fate == Fate::Failed; }

}  // namespace

void Assembler::set_history(const dialects::History& history, bool exists) {
  exists ? chronicle_.merge(history) : chronicle_.forget(history.metadata.space);
  mark_all(dependencies_.dependants_in(history.metadata.space));
}

void Assembler::follow_course(Assembly& assembly, Time now) {
  Course& course = assembly.course;
  const std::optional<Fate> before = course.fate;
  std::optional<Fate> fate = fate_of(assembly);
  if (fate) {
    const dialects::Metadata& object = *assembly.object();
    const bool is_other =
        assembly.identity->kind != Identity::Kind::PodGroup && course.uid != object.uid;
    if (is_other || (before == Fate::Succeeded && !has_ended(fate)) || course.uid.empty()) {
      course = {.uid = object.uid, .created = object.created};
    }
    course.has_started |= fate == Fate::Started;
    if (course.has_started && fate == Fate::Waiting) fate = Fate::Started;
  }
  if (const Time since = engine_.start_of(assembly.id).first; since != kNever) course.since = since;
  // Somebody may have begun to wait for its start since that was first noted.
  if (fate != course.fate && (fate || before == Fate::Started))
    note_fate(assembly, fate.value_or(Fate::Started), now);
  course.fate = fate;
  if (fate != before) mark_all(dependencies_.dependants_of(assembly.identity->key()));

  static const std::vector<dialects::Dependency> nothing;
  const bool may_wait = fate == Fate::Waiting;
  mark_all(dependencies_.set(assembly, may_wait ? assembly.time_wishes().depends_on : nothing));
}

void Assembler::note_fate(const Assembly& assembly, Fate fate, Time now) {
  const Course& course = assembly.course;
  const Identity& identity = *assembly.identity;
  // Annexes and other schedulers' Jobs are many, and are remembered only for those who wait for
  // them.
  if ((!is_ours(assembly) || assembly.annex) && !dependencies_.is_awaited(identity.key()) &&
      !chronicle_.fate_of(identity.space, identity.name)) {
    return;
  }
  chronicle_.note(identity, {fate, course.created});
  if (fate == Fate::Succeeded && course.since != kNever && !timing_of(assembly).likeness.empty()) {
    chronicle_.note_run_time(identity.space, likeness_of(assembly), now - course.since, now);
  }
}

void Assembler::add_timing(const Assembly& assembly, Workload& workload) const {
  workload.timing = timing_of(assembly);
  const std::string& space = assembly.identity->space;
  const auto find_fate = [&](const dialects::Dependency& dependency) -> std::optional<Fate> {
    const auto& [name, on] = dependency;
    std::optional<Fate> fate;
    for (auto other = assemblies_.lower_bound({space, name});
         other != assemblies_.end() && other->first.space == space && other->first.name == name;
         ++other) {
      // An owner goes before a group or a pod of its name.
      if (other->second.course.fate &&
          (!fate || !other->second.is_group() || other->second.framework))
        fate = other->second.course.fate;
    }
    if (fate) return fate;
    const std::optional<Fate> last = chronicle_.fate_of(space, name);
    if (!has_ended(last) && (last != Fate::Started || on != dialects::Dependency::On::Started))
      return std::nullopt;
    workload.timing.not_before = assembly.course.created + kTimeToArrive;
    return last;
  };
  if (std::optional<Blocker> blocker = dependencies_.check(assembly, find_fate)) {
    workload.timing.not_before = {};
    block(workload, std::move(*blocker));
  }
}

}  // namespace muster::assembly
