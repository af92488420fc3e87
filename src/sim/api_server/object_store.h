#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "dialects/catalog.h"
#include "model/time.h"

namespace muster::sim {

// Is told of each change as it happens, and must not change the store from these functions.
class Watcher {
 public:
  virtual ~Watcher() = default;
  virtual void changed(const dialects::Object& object) = 0;
  virtual void deleted(const dialects::Object& object) = 0;
};

// The storage of a simulated cluster: its objects with their versions, its watchers, and the
// virtual clock. Only the kinds that something in a simulation writes to are stored.
//
// An object's key is "namespace/name", or its name if it has no namespace. Frameworks' jobs and
// PodGroups come in many kinds, so theirs is the result of `key_of`.
class ObjectStore {
 public:
  explicit ObjectStore(Time start) : now_(start) {}

  Time now() const { return now_; }
  void advance_to(Time time) { now_ = time; }
  void add_watcher(Watcher& watcher) { watchers_.push_back(&watcher); }

  static std::string key_of(const std::string& ns, const dialects::OwnerReference& owner) {
    return owner.kind + '/' + ns + '/' + owner.name;
  }
  static std::string key_of(const dialects::OwnerObject& owner) {
    return owner.type() + '/' + owner.metadata.key();
  }

  // Each of these returns null for an object that does not exist.
  template <typename Type>
  const Type* find(const std::string& key) const {
    const auto& table = std::get<Table<Type>>(tables_);
    const auto entry = table.find(key);
    return entry == table.end() ? nullptr : &std::get<Type>(entry->second);
  }
  const dialects::Pod* pod(const std::string& key) const;
  const dialects::Job* job(const std::string& key) const;
  const dialects::NodeObject* node(const std::string& name) const;
  const dialects::KueueWorkload* workload(const std::string& key) const;
  const dialects::FrameworkJob* framework(const std::string& key) const;
  const dialects::PodGroup* group(const std::string& key) const;
  const dialects::ResourceClaim* device_claim(const std::string& key) const;
  const dialects::PersistentVolumeClaim* volume_claim(const std::string& key) const;
  const dialects::PersistentVolume* volume(const std::string& name) const;

  // In no particular order.
  std::vector<const dialects::Pod*> pods_in(const std::string& ns) const;

  // The true run time of a pod or an owner of pods, which the scheduler does not know.
  std::optional<Duration> runs_for(const std::string& uid) const;

  // Creates or replaces an object of a stored kind, with no admission and no precondition.
  void update(dialects::Object object);

  // Changes an object that exists.
  template <typename Type, typename Edit>
  void edit(const std::string& key, const Edit& change) {
    dialects::Object& object = std::get<Table<Type>>(tables_).at(key);
    change(std::get<Type>(object));
    publish(object);
  }

  // Removes an object at once, if it exists.
  template <typename Type>
  void erase(const std::string& key) {
    erase_from(std::get<Table<Type>>(tables_), key);
  }

 protected:
  bool is_stored(const dialects::Object& object) { return table_for(object) != nullptr; }

  // Gives a new object a uid and a creation time, unless it has them, and records its run time.
  void assign_identity(dialects::ObjectMeta& metadata, std::optional<Duration> runs_for);

  // Stores an object that has its identity already.
  void put(dialects::Object object);

  // Removes the stored object that has the kind and name of this one.
  void erase_like(const dialects::Object& object);

  // For a change that makes no new version, or that a later `edit` is to publish.
  dialects::Pod& pod_unpublished(const std::string& key);

  // Tells the watchers of an object whose kind is not stored.
  void notify(const dialects::Object& object, bool exists);

 private:
  // Objects are held as the variant, so that watchers get them without a copy.
  using Objects = absl::node_hash_map<std::string, dialects::Object>;
  template <typename Type>
  struct Table : Objects {};
  template <typename... Types>
  using Tables = std::tuple<Table<Types>...>;

  // Null for a kind that is not stored.
  Objects* table_for(const dialects::Object& object);
  void erase_from(Objects& table, const std::string& key);
  void publish(dialects::Object& object);

  Time now_;
  uint64_t revision_ = 0;
  Tables<dialects::Pod, dialects::Job, dialects::NodeObject, dialects::KueueWorkload,
         dialects::FrameworkJob, dialects::PodGroup, dialects::ResourceClaim,
         dialects::PersistentVolumeClaim, dialects::PersistentVolume, dialects::TelemetryPolicy,
         dialects::volcano::VolcanoCronJob>
      tables_;
  absl::flat_hash_map<std::string, Duration> run_times_;  // by uid
  std::vector<Watcher*> watchers_;
};

}  // namespace muster::sim
