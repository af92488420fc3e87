#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/scheduler.h"
#include "sim/cluster.h"
#include "sim/history.h"
#include "sim/meter.h"

namespace muster::sim {

// Stands in for a provider of node groups. A machine becomes a node after its group's boot time,
// with the pods of the DaemonSets. It fails at once when the group is out of stock, and goes at
// once.
class Cloud final : public Watcher {
 public:
  Cloud(Cluster& cluster, runtime::Scheduler& scheduler, History& history, Meter& meter);

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  control::Outcome resize(const control::Resize& resize);
  // Returns whether it had anything to do.
  bool run();
  Time wake() const;
  bool has_groups() const { return !groups_.empty(); }

 private:
  struct Group {
    dialects::NodeGroupObject object;
    std::map<std::string, Time> booting = {};          // by name, with when each is ready
    std::vector<dialects::ResourceSlice> slices = {};  // that each of its nodes gets a copy of
    Node like = {};  // one of the input's, whose cards the others have too
    int64_t next_number = 0;
    bool is_new = true;
  };

  void adopt_nodes();
  void fill(Group& group, Duration boot_time);
  void boot(const Group& group, const std::string& name);
  // Returns whether it was a node.
  bool remove(Group& group, const std::string& id);
  void note(std::string_view event, const Group& group, int nodes);

  Cluster& cluster_;
  runtime::Scheduler& scheduler_;
  History& history_;
  Meter& meter_;
  std::map<std::string, Group> groups_;        // by key
  std::map<std::string, std::string> strays_;  // the input's nodes, with their Machines' names
  std::map<std::string, dialects::DaemonSet> daemons_;
  bool has_news_ = false;
};

}  // namespace muster::sim
