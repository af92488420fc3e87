#include "clients/http/kubeconfig.h"

#include <cstdlib>

#include <gmock/gmock.h>

#include "clients/http/credentials.h"
#include "support/eventually.h"
#include "tools/sandbox/temporary_folder.h"

namespace muster::http {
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
    const auto progress = [&] {
      state = server.credentials->current();
      return std::string(state.fetching() ? "fetching" : "fetched");
    };
    EXPECT_TRUE(test::eventually(progress, "fetched"));
    return state;
  }

  sandbox::TemporaryFolder folder;
};

TEST(UntrustedKubeconfig, NamesNoFileRunsNothingAndIsNeverQuoted) {
  const auto text = [](const std::string& cluster, const std::string& user) {
    return "current-context: c\r\ncontexts: [{name: c, context: {cluster: c, user: u}}]\r\n"
           "clusters: [{name: c, cluster: {server: 'https://one.invalid', " +
           cluster + "}}]\r\nusers: [{name: u, user: {token: hunter2, " + user + "}}]\r\n";
  };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {text("", "exec: {command: /bin/true}"), "exec is refused"},
      {text("", "Exec: {command: /bin/true}"), "exec is refused"},
      {text("", "auth-provider: {name: gcp}"), "auth-provider is refused"},
      {text("", "tokenFile: token"), "tokenFile is refused"},
      {text("", "client-certificate: a.crt"), "client-certificate is refused"},
      {text("", "client-key: a.key"), "client-key is refused"},
      {text("certificate-authority: ca.crt", ""), "certificate-authority is refused"},
      {text("proxy-url: 'socks5://localhost/proxy.sock'", ""), "proxy-url"},
      {text("proxy-url: 'http://me:hunter2@proxy.invalid'", ""), "proxy-url"},
      {text("", "client-key-data: 'hunter2!'"), "expected base64"},
      {text("", "password: hunter2"), "password: not supported"},
      {"users: [{name: u, user: {token: *hunter2}}]", "not YAML"},
      {"hunter2", "not YAML"},
      {"kind: Config", "no current-context"}};
  for (const auto& [kubeconfig, words] : cases) {
    EXPECT_THAT([&text = kubeconfig] { read_untrusted_kubeconfig(text); },
                testing::ThrowsMessage<std::runtime_error>(
                    testing::AllOf(HasSubstr(words), Not(HasSubstr("hunter2")))));
  }
  const ApiServer server =
      read_untrusted_kubeconfig(text("proxy-url: 'http://proxy.invalid:1'", ""));
  EXPECT_EQ(server.url, "https://one.invalid:443");
  EXPECT_TRUE(server.credentials);
}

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
}  // namespace muster::http
