#pragma once

#include <map>
#include <string>
#include <vector>

#include "scheduler/loop/scheduler.h"
#include "sim/api_server/fake_api_server.h"
#include "sim/report/cost_meter.h"
#include "sim/report/report_recorder.h"

namespace muster::sim {

// Stands in for a provider of node groups. A machine becomes a node, with the pods of the
// DaemonSets, after its group's boot time. Creation fails at once when the group is out of stock,
// and removal takes no time.
class FakeCloudProvider final : public Watcher {
 public:
  FakeCloudProvider(FakeApiServer& server, loop::Scheduler& scheduler, ReportRecorder& recorder,
                    CostMeter& meter);

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  controllers::Outcome resize(const dialects::ResizeNodeGroup& resize);
  // Creates and boots machines, and reports the groups to the scheduler. Returns whether anything
  // was due.
  bool run();
  Time next_deadline() const;
  bool has_groups() const { return !groups_.empty(); }

 private:
  struct Group {
    dialects::NodeGroupObject object;
    std::map<std::string, Time> booting = {};          // when each machine is ready, by name
    std::vector<dialects::ResourceSlice> slices = {};  // copied to each of the group's nodes
    Node sample_node = {};  // a node of the input, whose GPUs the others copy
    int64_t next_number = 0;
    bool is_new = true;
  };

  void adopt_nodes();
  void create_instances(Group& group, Duration boot_time);
  void boot(const Group& group, const std::string& name);
  // Returns whether the machine had become a node.
  bool remove(Group& group, const std::string& id);
  void record_event(std::string_view event, const Group& group, int nodes);

  FakeApiServer& server_;
  loop::Scheduler& scheduler_;
  ReportRecorder& recorder_;
  CostMeter& meter_;
  std::map<std::string, Group> groups_;                 // by key
  std::map<std::string, std::string> unadopted_nodes_;  // the Machine's name, by node
  std::map<std::string, dialects::DaemonSet> daemons_;
  bool has_changes_ = false;
};

}  // namespace muster::sim
