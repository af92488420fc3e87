#include <map>

#include <gmock/gmock.h>

#include "clients/node_groups/cluster_api.h"
#include "clients/node_groups/external_grpc.h"
#include "support/stand_in_server.h"

namespace muster::clients {
namespace {

using dialects::NodeGroupObject;
using test::StandInServer;
using testing::HasSubstr;

NodeGroupObject only_group_of(NodeGroupProvider& provider) {
  const std::vector<NodeGroupObject> groups = provider.list();
  EXPECT_EQ(groups.size(), 1);
  return groups.at(0);
}

// The group has no nodes, so only its template tells what a node would offer.
class ClusterApiTemplates : public testing::Test {
 protected:
  // The API group prefers v2, for another provider's sake.
  void serve_template(const std::string& version, int status) {
    const std::string templates = "/apis/infra.example.com/" + version + "/namespaces/a/metals/big";
    const std::map<std::string, std::string> bodies = {
        {"/apis/cluster.x-k8s.io",
         R"({"preferredVersion":{"groupVersion":"cluster.x-k8s.io/v1"}})"},
        {"/apis/cluster.x-k8s.io/v1/machinedeployments", R"({"items":[{
          "kind":"MachineDeployment","metadata":{"namespace":"a","name":"pool","uid":"1",
            "annotations":{"cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size":"0",
                           "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size":"4"}},
          "spec":{"replicas":0,"template":{"spec":{"infrastructureRef":
            {"apiGroup":"infra.example.com","kind":"Metal","name":"big"}}}}}]})"},
        {"/apis/infra.example.com", R"({"preferredVersion":{"groupVersion":"infra.example.com/v2"},
          "versions":[{"groupVersion":"infra.example.com/v2"},
                      {"groupVersion":"infra.example.com/v1"}]})"},
        {templates, R"({"status":{"capacity":{"cpu":"96","memory":"1Ti"}}})"}};
    stand_in.answer_with([=](const httplib::Request& request, httplib::Response& response) {
      response.status = 404;
      if (!bodies.contains(request.path)) return;
      response.status = request.path == templates ? status : 200;
      if (response.status == 200) response.body = bodies.at(request.path);
    });
  }

  StandInServer stand_in;
  ClusterApi provider{stand_in.as_api_server(), {}};
};

TEST_F(ClusterApiTemplates, AreFoundInAVersionThatTheirApiGroupDoesNotPrefer) {
  serve_template("v1", 200);
  const NodeGroupObject group = only_group_of(provider);
  EXPECT_EQ(group.error, "");
  EXPECT_EQ(group.machine.allocatable[kCpu], 96'000);
}

TEST_F(ClusterApiTemplates, OutlastAFailedReadButNotTheirDeletion) {
  serve_template("v2", 200);
  const NodeGroupObject sound = only_group_of(provider);
  ASSERT_EQ(sound.error, "");
  serve_template("v2", 500);
  EXPECT_EQ(only_group_of(provider), sound);
  serve_template("v2", 404);
  EXPECT_THAT(only_group_of(provider).error, HasSubstr("it has no nodes"));
}

// The group `a` has a target of 1, and the machine `m`.
class GrpcProviders : public testing::Test {
 protected:
  void serve(const std::string& odd_method = {}, const httplib::Server::Handler& oddly = {}) {
    stand_in.answer_with([=](const httplib::Request& request, httplib::Response& response) {
      const std::string method = request.path.substr(request.path.rfind('/') + 1);
      if (method == odd_method) return oddly(request, response);
      std::map<std::string, std::string> messages = {{"NodeGroups", "\n\x05\n\x01\x61\x18\x09"},
                                                     {"NodeGroupTargetSize", "\x08\x01"},
                                                     {"NodeGroupNodes", "\n\x03\n\x01m"}};
      const std::string& message = messages[method];
      response.set_header("grpc-status", "0");
      response.body = std::string(4, '\0') + static_cast<char>(message.size()) + message;
    });
  }

  static void refuse(const httplib::Request& /*request*/, httplib::Response& response) {
    response.headers = {{"grpc-status", "13"}, {"grpc-message", "the%20cloud%20is%20busy"}};
  }

  static void fail_as_proxy(const httplib::Request& /*request*/, httplib::Response& response) {
    response.status = 504;
    response.body = "upstream request timeout";
  }

  NodeGroupProvider::ResizeResult::Kind grow() {
    return provider.resize({.name = "a"}, {"", "", 1, 2}).kind;
  }

  StandInServer stand_in{StandInServer::Security::Tls};
  ExternalGrpc provider{stand_in.as_provider()};
};

TEST_F(GrpcProviders, AGroupThatCannotBeReadStaysAsItWasLastRead) {
  serve("NodeGroupNodes", refuse);
  EXPECT_THAT(only_group_of(provider).error, HasSubstr("the cloud is busy"));
  serve();
  const NodeGroupObject sound = only_group_of(provider);
  ASSERT_EQ(sound.error, "");
  ASSERT_EQ(sound.instances.size(), 1);
  serve("NodeGroupNodes", refuse);
  EXPECT_EQ(only_group_of(provider), sound);
}

TEST_F(GrpcProviders, AnIncreaseThatAProxyAnswersMayHaveBeenCarriedOut) {
  serve("NodeGroupIncreaseSize", refuse);
  EXPECT_EQ(grow(), NodeGroupProvider::ResizeResult::Kind::Refused);
  serve("NodeGroupIncreaseSize", fail_as_proxy);
  EXPECT_EQ(grow(), NodeGroupProvider::ResizeResult::Kind::Unknown);
}

TEST_F(GrpcProviders, AProxysErrorDoesNotPassForAnOptionalCallThatIsRefused) {
  serve("NodeGroupTemplateNodeInfo", fail_as_proxy);
  EXPECT_THAT([&] { provider.list(); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("has no status")));
}

}  // namespace
}  // namespace muster::clients
