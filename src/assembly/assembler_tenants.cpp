// The assembler's part in the work of Volcano's and YuniKorn's users.

#include <fmt/format.h>

#include "assembly/assembler.h"
#include "assembly/workloads.h"
#include "dialects/yunikorn/application.h"
#include "model/overloaded.h"

namespace muster::assembly {
namespace {

using namespace dialects;

// Work that starts at once needs no timer.
constexpr Duration kFirstLook = std::chrono::seconds(1);

template <typename Type>
void shelve(std::map<std::string, Type>& shelf, const Type& object, bool exists) {
  if (exists) {
    shelf.insert_or_assign(object.metadata.key(), object);
  } else {
    shelf.erase(object.metadata.key());
  }
}

}  // namespace

// Returns whether the object was theirs.
bool Assembler::set_for_tenants(const Object& object, bool exists) {
  const auto reroute_if = [&](bool has_changed) {
    changes_.tenant_queues |= has_changed;
    return true;
  };
  const auto keep = [&](auto& shelf, const auto& known) {
    shelve(shelf, known, exists);
    return changes_.shelf = true;
  };
  return std::visit(
      Overloaded{
          [&](const volcano::Queue& queue) {
            return reroute_if(exists ? volcano_.set(queue) : volcano_.remove(queue.metadata.name));
          },
          [&](const yunikorn::ConfigMap& map) {
            return reroute_if(exists ? yunikorn_.set(map) : yunikorn_.remove(map.metadata));
          },
          [&](const volcano::HyperNode& node) {
            exists ? hyper_nodes_.set(node) : hyper_nodes_.remove(node.metadata.name);
            return true;
          },
          [&](const volcano::Command& command) { return keep(shelf_.commands, command); },
          [&](const volcano::JobTemplate& job) { return keep(shelf_.templates, job); },
          [&](const volcano::JobFlow& flow) { return keep(shelf_.flows, flow); },
          [&](const volcano::CronJob& cron) {
            shelve(shelf_.cron_jobs, cron, exists);
            changes_.cron_jobs.push_back(cron.metadata.key());
            return true;
          },
          [&](const WorkerObject& worker) { return keep(shelf_.workers, worker); },
          [&](const WorkerList& list) { return keep(shelf_.worker_lists, list); },
          [](const auto& /*other*/) { return false; },
      },
      object);
}

void Assembler::note_namespace(const std::string& name, Labels annotations) {
  if (namespace_annotations_[name] != annotations) {
    yunikorn_.forget_created();
    changes_.tenant_queues = true;
  }
  namespace_annotations_[name] = std::move(annotations);
  if (namespace_annotations_[name] == Labels{}) namespace_annotations_.erase(name);
}

void Assembler::note_sponsor(const PodGroup& group, bool exists) {
  if (group.type() != kVolcanoGroupType || !group.controller) return;
  const Identity owner =
      Identity::of(group.metadata.space, group.controller->name, group.controller->kind);
  if (exists) {
    sponsors_[owner] = group.metadata.name;
  } else if (sponsors_[owner] == group.metadata.name || sponsors_[owner].empty()) {
    sponsors_.erase(owner);
  }
  if (Assembly* known = find(owner); known && !known->volcano_job()) mark_changed(*known);
}

const Assembly* Assembler::sponsoring(const Assembly& owner) const {
  const auto made = owner.framework ? sponsors_.find(*owner.identity) : sponsors_.end();
  if (made == sponsors_.end()) return nullptr;
  return assembly(Identity::of(owner.identity->space, made->second, kVolcanoGroupType));
}

bool Assembler::lacks_controller(const PodGroup& group) const {
  const std::optional<Owner>& owner = group.controller;
  if (!owner || !kinds_.find(owner->kind)) return false;
  const Assembly* known = assembly(Identity::of(group.metadata.space, owner->name, owner->kind));
  return !known || !known->submission();
}

// The Volcano PodGroup that its pods name, or that was made for it. Null if it is of no use to it.
const PodGroup* Assembler::sponsor_of(const Assembly& assembly) const {
  const PodTemplate* sample = assembly.sample();
  const bool is_named =
      sample && sample->common->link && sample->common->link->type == kVolcanoGroupType;
  const Assembly* found =
      is_named ? this->assembly(Identity::of(assembly.identity->space, sample->common->link->name,
                                             kVolcanoGroupType))
               : sponsoring(assembly);
  const PodGroup* group = found ? found->group.get() : nullptr;
  return group && group->terms && group->terms->sub_groups.empty() ? group : nullptr;
}

void Assembler::find_tenant(Assembly& assembly) {
  assembly.tenant = {};
  if (!assembly.queue.empty() || assembly.needs_queue || assembly.is_part) return;
  if (assembly.annex && assembly.annex->tenant) {
    assembly.tenant = assembly.annex->tenant;
    return;
  }
  const PodTemplate* sample = assembly.sample();
  const Tenancy* asked = sample ? sample->common->tenancy.get() : nullptr;
  const PodGroup* group = assembly.group ? assembly.group.get() : sponsor_of(assembly);
  const volcano::GroupTerms* terms = group ? group->terms.get() : nullptr;
  if (const volcano::Job* job = assembly.volcano_job()) terms = &job->terms;
  if (!terms && !asked) return;
  // An operator may name the scheduler only in the pods, which it has yet to make.
  const bool has_no_pods = assembly.pods.empty() && assembly.extras.empty();
  if (!names_scheduler(assembly, settings_) &&
      !(terms && has_no_pods && settings_.answers_to(kVolcano)))
    return;
  static const Labels none;
  const auto known = namespace_annotations_.find(assembly.identity->space);
  const Labels& annotations = known == namespace_annotations_.end() ? none : known->second;
  if (!terms && asked->system == Tenancy::System::YuniKorn) {
    assembly.tenant = Boxed(yunikorn_.place({*asked, *assembly.object(), annotations}));
    return;
  }
  Tenant tenant = volcano_.place(terms ? terms->queue : asked->queue, annotations, terms);
  if (const std::string name = tenant.queue.substr(tenant.queue.find('/') + 1);
      !tenant.blocker && !volcano_.is_in_scope(name, settings_.pilot))
    tenant.blocker = {Blocker::Kind::Misconfigured, "its queue " + name + " is outside the scope"};
  tenant.needs_no_pods = terms && assembly.framework && assembly.framework->gang == Gang::Whole;
  if (assembly.submission() && (terms || assembly.submission()->least_members > 0))
    tenant.tabs.all = {{assembly.kind_name() + ' ' + assembly.identity->key()}};
  assembly.tenant = Boxed(std::move(tenant));
}

void Assembler::mark_tenants() {
  forest_changed_ |= changes_.tenant_queues;
  for (auto& [identity, assembly] : assemblies_) {
    if (assembly.tenant || assembly.casting) mark_changed(assembly);
    if (assembly.tenant && assembly.group) changes_.groups.push_back(assembly.id);
  }
}

void Assembler::plant_queues() {
  forest_changed_ |= volcano_.take_growth();
  forest_changed_ |= yunikorn_.take_growth();
  for (const Flavor& flavor :
       std::exchange(cards_changed_, false) ? flavors_ : std::vector<Flavor>())
    forest_changed_ |= flavor.cards != cards_in(flavor);
  if (!std::exchange(forest_changed_, false)) return;
  QueueForest forest = book_.forest();
  volcano_.plant(forest);
  yunikorn_.plant(forest);
  for (Flavor& flavor : forest.flavors) flavor.cards = cards_in(flavor);
  flavors_ = forest.flavors;
  engine_.set_queues(std::move(forest));
}

// It lasts while it has pods that are alive, and the first that has task groups describes it.
void Assembler::follow_application(Assembly& assembly, Time now) {
  const Pod* first = nullptr;
  for (const PodRecord* record : pods_under(*assembly.identity)) {
    const Pod& pod = record->pod;
    if (!pod.live() || record->home != &assembly) continue;
    if (!first || (first->spec.common->tenancy->task_groups.empty() &&
                   !pod.spec.common->tenancy->task_groups.empty()))
      first = &pod;
  }
  untimed_.erase(assembly.id);
  const Framework* known = assembly.framework.get();
  if (!first) {
    assembly.framework.reset();
    assembly.could_start_at = kNever;
  } else if (!known || (known->roles.empty() && known->problem.empty())) {
    assembly.framework = std::make_shared<Framework>(yunikorn::application_of(*first));
  }
  if (first && assembly.framework->gang == Gang::Whole && assembly.framework->problem.empty() &&
      is_ours(assembly))
    time_application(assembly, now);
}

// As with placeholders, its time runs from when there is room for some of it.
void Assembler::time_application(Assembly& assembly, Time now) {
  const Framework& application = *assembly.framework;
  const auto has_node = [&](const auto& entry) {
    return entry.second->pod.bound() || engine_.placed(entry.first);
  };
  if (std::ranges::any_of(assembly.pods, has_node) || engine_.admission(assembly.id)) return;
  const Time first_look = application.metadata.created + kFirstLook;
  if (now < first_look || !assembly.casting)
    return alarms_.set(assembly.id, now < first_look ? first_look : now + kFirstLook);
  if (!assembly.tenant) return;
  const bool is_paused = engine_.brake().pauses().admissions;
  if (is_paused) assembly.could_start_at = kNever;
  if (assembly.could_start_at == kNever) {
    const auto fits = [&](const Role& role) {
      return engine_.has_room_for(*role.pods.shape, assembly.tenant->queue);
    };
    if (is_paused || assembly.tenant->blocker || std::ranges::none_of(application.roles, fits)) {
      untimed_.insert(assembly.id);
      return;
    }
    assembly.could_start_at = now - kFirstLook;
  }
  const Duration timeout = application.hold_timeout.value_or(settings_.hold_timeout);
  if (now < assembly.could_start_at + timeout)
    return alarms_.set(assembly.id, assembly.could_start_at + timeout);
  Framework lapsed = application;
  if (lapsed.is_hard) {
    lapsed.problem =
        fmt::format("found no room for all its task groups within {}", format_duration(timeout));
  } else {
    lapsed.gang = Gang::None;
  }
  assembly.framework = std::make_shared<Framework>(std::move(lapsed));
}

}  // namespace muster::assembly
