#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "clients/http/client.h"
#include "clients/node_groups/node_group_provider.h"
#include "model/settings.h"

namespace muster::clients {

// Provides Cluster API's MachineDeployments, MachineSets and MachinePools as node groups. It has no
// groups while Cluster API is not installed.
class ClusterApi final : public NodeGroupProvider {
 public:
  ClusterApi(http::ApiServer server, const AutoscalingSettings& settings);

  std::string name() const override { return "Cluster API"; }
  std::vector<dialects::NodeGroupObject> list() override;
  ResizeResult resize(const dialects::ObjectMeta& group,
                      const dialects::NodeGroupResize& change) override;

 private:
  // Returns an absent value if the object does not exist.
  formats::Value read(std::string path, formats::JsonParser& parser);
  std::string preferred_version(const std::string& group);
  formats::Value infrastructure_of(const formats::Value& group, formats::JsonParser& parser);
  void add_machines(const std::string& api_version, std::vector<dialects::NodeGroupObject>& groups);
  ResizeResult set_replicas(const std::string& path, const dialects::NodeGroupResize& change);

  http::Client client_;
  std::string ns_;
  std::string cluster_;
  std::map<std::string, std::string> templates_;  // as last read, by their group's uid
  // The Machines that Muster marked for deletion and that stayed, by their group's key.
  std::map<std::string, std::vector<std::string>> wrongly_marked_;
};

}  // namespace muster::clients
