#pragma once

#include <random>

#include "clients/http/client.h"
#include "dialects/muster/gpu_cluster.h"

namespace muster::sandbox {

// Made-up teams that keep a sandbox busy. Throws http::ApiError.
class Example {
 public:
  // Creates the teams' queues, a gang that runs, one that cannot, and some short jobs.
  Example(http::ApiServer server, const dialects::GpuCluster& cluster);

  // Call this once a second. It sometimes submits a short job, unless enough of them are waiting.
  void tick();

 private:
  struct Job {
    std::string name;
    std::string_view team;
    std::string_view user;
    int pods = 1;
    int gpus = 1;
    std::string_view level = {};
    int seconds = 0;
  };

  void submit(const Job& job);
  void submit_short_job();

  http::Client client_;
  dialects::GpuCluster cluster_;
  std::mt19937 random_{1};
  int jobs_ = 0;
  int ticks_ = 0;
};

}  // namespace muster::sandbox
