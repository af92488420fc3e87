#pragma once

#include <map>
#include <set>
#include <string>

#include "sim/api_server/fake_api_server.h"

namespace muster::sim {

// Stands in for the admission plugin that gives a claim the default StorageClass, for the
// PersistentVolume controller, and for provisioners. None of them takes any time.
class FakeVolumeController final : public Watcher {
 public:
  explicit FakeVolumeController(FakeApiServer& server) : server_(server) {
    server.add_watcher(*this);
  }

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  void run();
  Time next_deadline() const;

 private:
  void record(const dialects::PersistentVolumeClaim& claim);
  void record(const dialects::PersistentVolume& volume);
  void record(dialects::StorageRule storage_class);
  void reserve(const std::string& name);
  void sync(dialects::PersistentVolumeClaim claim);
  void bind(dialects::PersistentVolumeClaim claim, dialects::PersistentVolume volume);

  // Each of these returns null if there is none.
  const dialects::StorageRule* default_class() const;
  const dialects::PersistentVolume* prebound_volume(
      const dialects::PersistentVolumeClaim& claim) const;
  const dialects::PersistentVolume* smallest_volume(
      const dialects::PersistentVolumeClaim& claim) const;

  FakeApiServer& server_;
  std::map<std::string, dialects::StorageRule> classes_;
  std::set<std::string> unbound_;                             // claims
  std::set<std::string> unclaimed_;                           // volumes that any claim may take
  std::map<std::string, std::set<std::string>> prebound_;     // volumes, by their claimRef
  std::map<std::string, std::string> claims_by_volume_name_;  // of bound claims
  std::set<std::string> to_reserve_;                          // volumes
  std::set<std::string> to_sync_;                             // claims
  bool supply_changed_ = false;  // every unbound claim must then be synced
};

}  // namespace muster::sim
