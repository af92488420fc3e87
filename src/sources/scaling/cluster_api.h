#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/settings.h"
#include "net/client.h"
#include "sources/scaling/provider.h"

namespace muster::sources {

// MachineDeployments, MachineSets and MachinePools. It has no groups while Cluster API is absent.
class ClusterApi final : public NodeGroupProvider {
 public:
  ClusterApi(net::ApiServer server, const AutoscalingSettings& settings);

  std::string name() const override { return "Cluster API"; }
  std::vector<dialects::NodeGroupObject> list() override;
  ResizeResult resize(const dialects::ObjectMeta& group, const dialects::NodeGroupResize& change) override;

 private:
  // Absent if there is no such thing.
  objects::Value read(std::string path, objects::JsonParser& parser);
  std::string preferred_version(const std::string& group);
  objects::Value infrastructure_of(const objects::Value& group, objects::JsonParser& parser);
  void add_machines(const std::string& api_version, std::vector<dialects::NodeGroupObject>& groups);
  ResizeResult set_replicas(const std::string& path, const dialects::NodeGroupResize& change);

  net::Client client_;
  std::string ns_;
  std::string cluster_;
  std::map<std::string, std::string> templates_;  // as last read, by their group's uid
  // Machines that Muster marked to go, and that stayed; by their group's key.
  std::map<std::string, std::vector<std::string>> wrongly_marked_;
};

}  // namespace muster::sources
