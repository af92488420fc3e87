#pragma once

#include <string>
#include <vector>

#include "dialects/catalog.h"
#include "scheduler/cache/cache_changes.h"
#include "scheduler/cache/controller_objects.h"

namespace muster::cache {

// Keeps the ControllerObjects up to date, and remembers which have changed.
class ControllerObjectCache {
 public:
  // Ignores objects of other kinds.
  void set(const dialects::Object& object, bool exists);
  void set_brake(const dialects::BrakeObject& brake) { objects_.brake = brake; }
  void set_placeholder(const dialects::Pod& pod);
  // Does nothing if the pod is not a cached placeholder.
  void remove_placeholder(const dialects::ObjectMeta& pod);

  // Fills in `controller_objects`, `cron_jobs` and `placeholders`.
  void take_changes(CacheChanges& changes);

  const ControllerObjects& objects() const { return objects_; }

 private:
  ControllerObjects objects_;
  std::vector<std::string> changed_cron_jobs_;
  bool placeholders_changed_ = false;
  bool others_changed_ = false;
};

}  // namespace muster::cache
