#include "sim/api_server/object_store.h"

#include <utility>

namespace muster::sim {
namespace {

std::string storage_key(const dialects::Object& object) {
  if (const auto* job = std::get_if<dialects::FrameworkJob>(&object))
    return ObjectStore::key_of(*job);
  if (const auto* group = std::get_if<dialects::PodGroup>(&object))
    return ObjectStore::key_of(*group);
  return dialects::metadata_of(object).key();
}

}  // namespace

const dialects::Pod* ObjectStore::pod(const std::string& key) const {
  return find<dialects::Pod>(key);
}

const dialects::Job* ObjectStore::job(const std::string& key) const {
  return find<dialects::Job>(key);
}

const dialects::NodeObject* ObjectStore::node(const std::string& name) const {
  return find<dialects::NodeObject>(name);
}

const dialects::KueueWorkload* ObjectStore::workload(const std::string& key) const {
  return find<dialects::KueueWorkload>(key);
}

const dialects::FrameworkJob* ObjectStore::framework(const std::string& key) const {
  return find<dialects::FrameworkJob>(key);
}

const dialects::PodGroup* ObjectStore::group(const std::string& key) const {
  return find<dialects::PodGroup>(key);
}

const dialects::ResourceClaim* ObjectStore::device_claim(const std::string& key) const {
  return find<dialects::ResourceClaim>(key);
}

const dialects::PersistentVolumeClaim* ObjectStore::volume_claim(const std::string& key) const {
  return find<dialects::PersistentVolumeClaim>(key);
}

const dialects::PersistentVolume* ObjectStore::volume(const std::string& name) const {
  return find<dialects::PersistentVolume>(name);
}

std::vector<const dialects::Pod*> ObjectStore::pods_in(const std::string& ns) const {
  std::vector<const dialects::Pod*> found;
  for (const auto& [key, object] : std::get<Table<dialects::Pod>>(tables_)) {
    const auto& one = std::get<dialects::Pod>(object);
    if (one.metadata.ns == ns) found.push_back(&one);
  }
  return found;
}

std::optional<Duration> ObjectStore::runs_for(const std::string& uid) const {
  const auto entry = run_times_.find(uid);
  return entry == run_times_.end() ? std::nullopt : std::optional(entry->second);
}

void ObjectStore::update(dialects::Object object) {
  std::visit([&](auto& typed) { assign_identity(typed.metadata, std::nullopt); }, object);
  put(std::move(object));
}

void ObjectStore::put(dialects::Object object) {
  Objects& table = *table_for(object);
  const std::string key = storage_key(object);
  publish(table.insert_or_assign(key, std::move(object)).first->second);
}

void ObjectStore::assign_identity(dialects::ObjectMeta& metadata,
                                  std::optional<Duration> runs_for) {
  if (metadata.uid.empty()) metadata.uid = 's' + std::to_string(++revision_);
  if (metadata.created == Time{}) metadata.created = now_;
  if (runs_for) run_times_[metadata.uid] = *runs_for;
}

void ObjectStore::erase_like(const dialects::Object& object) {
  erase_from(*table_for(object), storage_key(object));
}

dialects::Pod& ObjectStore::pod_unpublished(const std::string& key) {
  return std::get<dialects::Pod>(std::get<Table<dialects::Pod>>(tables_).at(key));
}

void ObjectStore::notify(const dialects::Object& object, bool exists) {
  for (Watcher* watcher : watchers_) exists ? watcher->changed(object) : watcher->deleted(object);
}

ObjectStore::Objects* ObjectStore::table_for(const dialects::Object& object) {
  Objects* found = nullptr;
  const auto match = [&]<typename Type>(Table<Type>& table) {
    if (std::holds_alternative<Type>(object)) found = &table;
  };
  std::apply([&](auto&... tables) { (match(tables), ...); }, tables_);
  return found;
}

void ObjectStore::erase_from(Objects& table, const std::string& key) {
  const auto entry = table.extract(key);
  if (!entry) return;
  notify(entry.mapped(), false);
  run_times_.erase(dialects::metadata_of(entry.mapped()).uid);
}

// Every change of a stored object goes through here, and gets a version of its own.
void ObjectStore::publish(dialects::Object& object) {
  std::visit([&](auto& typed) { typed.metadata.resource_version = std::to_string(++revision_); },
             object);
  notify(object, true);
}

}  // namespace muster::sim
