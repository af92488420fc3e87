#include "service/informer.h"

#include <algorithm>

#include "service/log.h"

namespace muster::service {

void Informer::await_list() {
  listed_ = false;
  report_sync_state();
}

void Informer::list_began() {
  ++lists_;
  await_list();
}

void Informer::served_at(size_t path) {
  version_ = path;
  is_served_ = true;
}

bool Informer::missing() {
  is_served_ = false;
  return kind_.may_be_missing;
}

void Informer::list_ended() {
  std::vector<Name> gone;
  for (const auto& [name, list] : last_seen_) {
    if (list != lists_) gone.push_back(name);
  }
  std::ranges::sort(gone);
  for (Name& name : gone) forward_deletion(std::move(name));
  caught_up();
}

void Informer::caught_up() {
  listed_ = true;
  report_sync_state();
}

void Informer::changed(const formats::Value& object) {
  if (std::optional<Name> name = forward(object)) last_seen_[std::move(*name)] = lists_;
}

// The object's last state is forwarded first, because it may be the only sign that a pod succeeded.
void Informer::deleted(const formats::Value& object) {
  if (std::optional<Name> name = forward(object)) forward_deletion(std::move(*name));
}

void Informer::interrupted(const std::string& message) {
  listener_.interrupted(message);
  interrupted_ = true;
  report_sync_state();
}

void Informer::resumed() {
  listener_.resumed();
  interrupted_ = false;
  report_sync_state();
}

bool Informer::forbidden(const std::string& message) {
  is_served_ = false;
  if (kind_.is_optional && !std::exchange(was_forbidden_, true)) {
    log::warning("a kind may not be read, and Muster goes on without it; apply deploy/rbac.yaml",
                 {{"kind", kind_.name}, {"cause", message}});
  }
  return kind_.is_optional;
}

std::optional<Informer::Name> Informer::forward(const formats::Value& object) {
  try {
    dialects::Object decoded = kind_.decode(object);
    dialects::OwnerObject* work = dialects::as_owner_object(decoded);
    if (work) work->endpoint.version = kind_.versions[version_];
    const dialects::ObjectMeta& metadata = dialects::metadata_of(decoded);
    Name name(metadata.ns, metadata.name);
    const std::string& error = dialects::error_of(decoded);
    // Errors in workloads are not logged: Muster's own show theirs in a condition.
    const bool silent = work || kind_.name == "Pod" || kind_.name == "Workload";
    if (!error.empty() && !silent) {
      log::warning("an object is of no use",
                   {{"kind", kind_.name}, {"name", metadata.key()}, {"cause", error}});
    }
    listener_.on_event(ObjectChanged{std::move(decoded)});
    return name;
  } catch (const formats::InputError& error) {
    log::warning("an object is skipped", {{"kind", kind_.name}, {"cause", error.what()}});
    return std::nullopt;
  }
}

void Informer::forward_deletion(Name name) {
  last_seen_.erase(name);
  listener_.on_event(ObjectDeleted{kind_.blank({std::move(name.first), std::move(name.second)})});
}

// An interrupted watch of an add-on kind counts as synced, so that one operator's broken CRD does
// not stop scheduling in the whole cluster.
void Informer::report_sync_state() {
  listener_.on_event(SyncState{&kind_, interrupted_ ? kind_.is_add_on : listed_, is_served_});
}

}  // namespace muster::service
