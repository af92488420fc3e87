#pragma once

#include <map>
#include <optional>
#include <string>

#include "sim/site.h"

namespace muster::sim {

// Stands in for a manager's connection to one worker. It takes no time, and is down while the
// worker's MultiKueueCluster says so or is missing.
class WorkerLink final : public Watcher {
 public:
  WorkerLink(std::string name, Site& manager, Site& worker);

  void changed(const dialects::Object& object) override { note(object, true); }
  void deleted(const dialects::Object& object) override { note(object, false); }

  // Tells the manager what has become of its copies. Returns whether there was anything to tell.
  bool deliver();
  control::Outcome carry_out(const control::WriteAbroad& write);

 private:
  struct Tidings {
    dialects::Object object;
    bool exists = true;
    bool is_told = false;  // that it is being deleted
  };

  void note(dialects::Object object, bool exists);
  bool follow_reach();
  bool has_pods(const assembly::Identity& copy);
  const dialects::Submission* find(const control::WriteAbroad& write);
  dialects::Bid bid(dialects::Object work);

  std::string name_;
  Site& manager_;
  Site& worker_;
  std::optional<bool> is_up_;
  std::map<assembly::Identity, Tidings> untold_;
};

}  // namespace muster::sim
