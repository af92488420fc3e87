#include "net/kubeconfig.h"

#include <cstdlib>

#include <gmock/gmock.h>

#include "net/credentials.h"
#include "sandbox/temporary_folder.h"
#include "support/eventually.h"

namespace muster::net {
namespace {

using testing::HasSubstr;
using testing::Not;

class Kubeconfig : public testing::Test {
 protected:
  std::filesystem::path write(const std::string& server, const std::string& user) {
    return folder.write(
        "config",
        "current-context: c\ncontexts: [{name: c, context: {cluster: c, user: u}}]\n"
        "clusters: [{name: c, cluster: {server: '" +
            server + "'}}]\nusers: [{name: u, user: {" + user + "}}]\n");
  }

  std::string error_of(const std::string& server, const std::string& user) {
    try {
      find_api_server({.kubeconfig = write(server, user)});
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return {};
  }

  static Credentials::State fetch(const ApiServer& server) {
    Credentials::State state;
    EXPECT_TRUE(
        test::eventually([&] { return !(state = server.credentials->current()).fetching(); }));
    return state;
  }

  sandbox::TemporaryFolder folder;
};

TEST_F(Kubeconfig, FilesAreMergedAndTheFirstToNameAThingWins) {
  folder.write("token", "secret\r\n");
  const auto first =
      folder.write("first", "clusters: [{name: c, cluster: {server: 'https://one.invalid'}}]");
  const auto second = write("https://two.invalid", "tokenFile: token");
  setenv("KUBECONFIG", (first.string() + ":/nonexistent:" + second.string()).c_str(), 1);
  const ApiServer server = find_api_server({});
  EXPECT_EQ(server.url, "https://one.invalid:443");
  EXPECT_EQ(fetch(server).identity->token, "secret");
}

TEST_F(Kubeconfig, WhatCannotBeHonouredIsRefusedWithoutShowingASecret) {
  EXPECT_THAT(error_of("https://a.invalid", "as: root"), HasSubstr("as: not supported"));
  EXPECT_THAT(error_of("http://a.invalid", "token: t"), HasSubstr("unencrypted"));
  EXPECT_THAT(error_of("https://a.invalid", R"(token: "secret\nHeader: x")"),
              testing::AllOf(HasSubstr("token"), Not(HasSubstr("secret"))));
  EXPECT_THROW(find_api_server({write("https://a.invalid", ""), "other"}), std::runtime_error);
}

TEST_F(Kubeconfig, APluginThatIsMissingGivesItsHint) {
  const ApiServer server =
      find_api_server({write("https://a.invalid",
                             "exec: {apiVersion: client.authentication.k8s.io/v1, command: ./gone, "
                             "installHint: Get it}")});
  EXPECT_THAT(fetch(server).error, HasSubstr("Get it"));
}

}  // namespace
}  // namespace muster::net
