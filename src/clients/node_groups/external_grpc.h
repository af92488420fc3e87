#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>

#include "clients/http/grpc.h"
#include "clients/node_groups/node_group_provider.h"

namespace muster::clients {

// Provides the node groups of a server of Cluster Autoscaler's externalgrpc protocol.
class ExternalGrpc final : public NodeGroupProvider {
 public:
  explicit ExternalGrpc(const GrpcProviderSettings& server)
      : channel_(server), address_(server.address) {}

  std::string name() const override { return address_; }
  std::vector<dialects::NodeGroupObject> list() override;
  ResizeResult resize(const dialects::ObjectMeta& group,
                      const dialects::NodeGroupResize& change) override;

 private:
  using Clock = std::chrono::steady_clock;

  // The parts of a group that are cached, because they seldom change and may cost the provider
  // calls to its cloud.
  struct Description {
    Node machine = {};
    std::optional<double> price = {};
    dialects::NodeGroupObject::Options options = {};
    Clock::time_point expires = {};
  };

  // An optional call that the server refuses returns an empty message.
  std::string ask(const std::string& method, std::string_view request, bool is_optional = false);
  ResizeResult tell(const std::string& method, std::string_view request);
  void complete(dialects::NodeGroupObject& group);

  http::GrpcChannel channel_;
  std::string address_;
  std::map<std::string, Description> descriptions_;
  std::map<std::string, std::pair<dialects::NodeGroupObject, Clock::time_point>> last_good_;
  std::set<std::string> deleted_;  // instances, which may be listed as running for a while yet
};

}  // namespace muster::clients
