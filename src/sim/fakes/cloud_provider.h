#pragma once

#include <map>
#include <string>
#include <vector>

#include "scheduler/loop/scheduler.h"
#include "sim/api_server/fake_api_server.h"
#include "sim/cost_meter.h"
#include "sim/report_recorder.h"

namespace muster::sim {

// Stands in for a provider of node groups. A machine becomes a node after its group's boot time,
// with the pods of the DaemonSets. It fails at once when the group is out of stock, and goes at
// once.
class FakeCloudProvider final : public Watcher {
 public:
  FakeCloudProvider(FakeApiServer& cluster, loop::Scheduler& scheduler, ReportRecorder& history,
                    CostMeter& meter);

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  controllers::Outcome resize(const controllers::ResizeNodeGroup& resize);
  // Returns whether it had anything to do.
  bool run();
  Time next_deadline() const;
  bool has_groups() const { return !groups_.empty(); }

 private:
  struct Group {
    dialects::NodeGroupObject object;
    std::map<std::string, Time> booting = {};          // by name, with when each is ready
    std::vector<dialects::ResourceSlice> slices = {};  // that each of its nodes gets a copy of
    Node sample_node = {};  // one of the input's, whose cards the others have too
    int64_t next_number = 0;
    bool is_new = true;
  };

  void adopt_nodes();
  void create_instances(Group& group, Duration boot_time);
  void boot(const Group& group, const std::string& name);
  // Returns whether it was a node.
  bool remove(Group& group, const std::string& id);
  void record_event(std::string_view event, const Group& group, int nodes);

  FakeApiServer& server_;
  loop::Scheduler& scheduler_;
  ReportRecorder& recorder_;
  CostMeter& meter_;
  std::map<std::string, Group> groups_;  // by key
  std::map<std::string, std::string>
      unadopted_nodes_;  // the input's nodes, with their Machines' names
  std::map<std::string, dialects::DaemonSet> daemons_;
  bool has_changes_ = false;
};

}  // namespace muster::sim
