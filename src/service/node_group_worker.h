#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "clients/http/api_server.h"
#include "clients/node_groups/node_group_provider.h"
#include "scheduler/loop/scheduler.h"

namespace muster::service {

// Calls one provider of node groups on a thread of its own, so that a provider that hangs delays
// nothing else. It lists the groups once in every interval, and after each resize.
class NodeGroupWorker {
 public:
  struct Report {
    std::optional<std::vector<dialects::NodeGroupObject>> groups = {};  // if the list succeeded
    std::optional<loop::PendingWrite> pending = {};  // the resize just before the list
    controllers::Outcome outcome = {};
  };

  // `deliver` runs on the worker's thread.
  NodeGroupWorker(std::unique_ptr<clients::NodeGroupProvider> provider, Duration interval,
                  std::function<void(Report)> deliver)
      : provider_(std::move(provider)), interval_(interval), deliver_(std::move(deliver)) {}

  // Only the leader may call this, because the first list must come after the previous leader's
  // writes.
  void start();
  void resize(loop::PendingWrite pending);

 private:
  void run(const std::stop_token& stop);
  controllers::Outcome execute(const dialects::ResizeNodeGroup& resize);
  std::optional<std::vector<dialects::NodeGroupObject>> read();

  std::unique_ptr<clients::NodeGroupProvider> provider_;
  Duration interval_;
  std::function<void(Report)> deliver_;
  bool is_failing_ = false;
  std::mutex mutex_;
  std::condition_variable_any has_write_;
  std::deque<loop::PendingWrite> writes_;
  std::jthread thread_;
};

// Makes the providers that the settings name. Throws std::runtime_error if one is misconfigured.
std::vector<std::unique_ptr<clients::NodeGroupProvider>> providers_for(
    const http::ApiServer& cluster, const AutoscalingSettings& settings);

}  // namespace muster::service
