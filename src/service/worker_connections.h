#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "service/external_sources.h"
#include "service/worker_connection.h"

namespace muster::service {

// Keeps a connection for each MultiKueueCluster, and sends the dispatcher's writes over them.
class WorkerConnections {
 public:
  using OnOutcome = std::function<void(const controllers::Outcome&)>;

  // `post` must run its task on the scheduler's thread, and be safe to call from any thread.
  WorkerConnections(http::ApiServer manager, MultiKueueSettings settings,
                    const dialects::Catalog& catalog,
                    std::function<void(ExternalSources::LoopTask)> post)
      : manager_(std::move(manager)),
        settings_(std::move(settings)),
        catalog_(catalog),
        post_(std::move(post)) {}

  // Opens and closes connections to match the cache. Only the leader may call this, because the
  // first lists must come after the previous leader's writes.
  void sync(loop::Scheduler& scheduler);
  // `on_outcome` runs later, on the scheduler's thread.
  void send(const dialects::WorkerWrite& write, OnOutcome on_outcome);

 private:
  struct Entry {
    std::string secret;
    // Tasks that the connection has posted are dropped once this token is destroyed.
    std::shared_ptr<bool> is_connected = std::make_shared<bool>(true);
    std::unique_ptr<WorkerConnection> connection = {};
  };

  Entry open(const dialects::MultiKueueCluster& worker);

  http::ApiServer manager_;
  MultiKueueSettings settings_;
  const dialects::Catalog& catalog_;
  std::function<void(ExternalSources::LoopTask)> post_;
  std::map<std::string, Entry> entries_;
};

}  // namespace muster::service
