#pragma once

#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include "clients/http/api_server.h"
#include "dialects/muster/gpu_cluster.h"
#include "model/time.h"

namespace muster::test {

// Keeps more gangs submitted than a sandbox has room for, and checks each bind that it sees. They
// are queued Jobs, plain Jobs and pod groups, each in one rack. Like real training, a gang ends
// only after all its pods have run together. No name, label or pod shape comes twice.
class GangLoad {
 public:
  static constexpr dialects::GpuCluster kCluster{.blocks = 1, .racks_per_block = 3};
  static constexpr int kQuota = 48;  // GPUs, of the queue `team`

  struct Options {
    Duration run_time{200};
    bool renews_nodes = false;  // one with no GPUs, under a new name, for every gang
  };

  GangLoad(http::ApiServer server, Options options);

  // These are safe on any thread.
  int binds() const { return binds_; }
  int submitted() const { return submitted_; }
  int partial() const { return partial_; }
  int finished() const { return finished_; }
  void stop_submitting() { submits_ = false; }

  // Ends the load, and says what went wrong.
  std::vector<std::string> breaches();

 private:
  class Driver;

  std::atomic<int> binds_ = 0;
  std::atomic<int> submitted_ = 0;
  std::atomic<int> partial_ = 0;
  std::atomic<int> finished_ = 0;
  std::atomic<bool> submits_ = true;
  std::vector<std::string> breaches_;
  std::jthread thread_;
};

}  // namespace muster::test
