#include <csignal>

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>

#include "clients/http/credentials.h"
#include "e2e/cluster_test.h"
#include "harness/command.h"
#include "tools/sandbox/programs.h"

namespace muster::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Views : public ClusterTest {
 protected:
  static Result muster_as(const std::string& kubeconfig, std::vector<std::string> arguments) {
    arguments.push_back("--kubeconfig=" + kubeconfig);
    return run_muster(std::move(arguments));
  }

  // Sends a request straight to Muster's own port.
  kube::Response call(const http::ClientIdentity& identity, const kube::Request& request) {
    const std::string flag = sandbox().views_flag();
    http::ApiServer server{"https://" + flag.substr(flag.find('=') + 1)};
    absl::Base64Unescape(api().get(kSecret, "kube-system/muster-webhook")["data"]["ca.crt"].text(),
                         &server.certificate_authority);
    if (!identity.token.empty() || !identity.key.empty())
      server.credentials = http::stored_credentials({identity});
    return http::Client(server, 0).call(request);
  }
};

TEST_F(Views, ShowEachCallerOnlyTheirOwnThroughTheApiServerAndWithAToken) {
  start({.cluster = {.blocks = 1, .nodes_per_rack = 2}});
  for (const char* file : {"/deploy/rbac.yaml", "/deploy/rbac-views.yaml"})
    api().create(formats::read_file(std::string(MUSTER_SOURCE) + file));
  api().create(R"(
{apiVersion: v1, kind: Namespace, metadata: {name: hidden}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: tenant, namespace: kube-system}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: tenant},
 roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: Group, name: "system:serviceaccounts"}]}
---
{apiVersion: v1, kind: Pod, metadata: {name: theirs, namespace: hidden},
 spec: {schedulerName: muster, containers: [{name: main, image: none}]}})");
  std::vector<std::string> flags = sandbox().webhook_flags();
  flags.push_back(sandbox().views_flag());
  start_with_role(flags);
  api().create(gpu_queue("team", 16) + indexed_job({.name = "mine", .queue = "team"}));

  const sandbox::ControlPlane& plane = sandbox().control_plane();
  const std::string tenant = plane.folder().write("tenant.yaml", kubeconfig_of(plane, "tenant"));
  const auto workloads = [&](const std::string& kubeconfig) {
    return muster_as(kubeconfig, {"get", "workloads", "-A"}).output;
  };
  ASSERT_TRUE(eventually([&] { return workloads(plane.kubeconfig()); }, HasSubstr("theirs")));
  ASSERT_TRUE(eventually([&] { return workloads(tenant); }, HasSubstr("mine")));
  EXPECT_THAT(workloads(tenant), Not(HasSubstr("theirs")));
  const Result refused = muster_as(tenant, {"explain", "theirs", "-n", "hidden"});
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_THAT(refused.output, HasSubstr("you may not list the pods of the namespace hidden"));
  EXPECT_THAT(muster_as(plane.kubeconfig(), {"explain", "theirs"}).output,
              HasSubstr("add -n hidden"));
  EXPECT_THAT(muster_as(tenant, {"get", "nodes", "--context=muster-sandbx"}).output,
              HasSubstr("did you mean muster-sandbox?"));

  const sandbox::Port port;
  const sandbox::Process dashboard(
      {MUSTER_BINARY, "dashboard", "--kubeconfig=" + tenant, "--listen=" + port.address()},
      plane.folder().path() / "dashboard.log");
  sandbox::Process watch({MUSTER_BINARY, "get", "workloads", "--watch", "--kubeconfig=" + tenant},
                         plane.folder().path() / "watch.log");
  watch.wait_until([&] { return watch.log().find("mine") != std::string::npos; });
  api().create(lone_pods({.name = "later"}));
  watch.wait_until([&] { return watch.log().find("later-0") != std::string::npos; });
  EXPECT_THAT(watch.log(), Not(HasSubstr("\x1b"))) << "there is no terminal";

  const std::string list = "/apis/views.muster.dev/v1/workloads";
  EXPECT_THAT(http::Client({"http://" + port.address()}).require({.path = list}),
              AllOf(HasSubstr("mine"), Not(HasSubstr("theirs"))));
  const http::ClientIdentity login{Object(api().client().require(
      {"POST", "/api/v1/namespaces/kube-system/serviceaccounts/tenant/token",
       "{}"}))["status"]["token"]
                                       .text()};
  EXPECT_THAT(call(login, {.path = list}).body, AllOf(HasSubstr("mine"), Not(HasSubstr("theirs"))));
  for (const std::string& path :
       std::vector<std::string>{"/", list, "/metrics", "/ws/v1/partitions"}) {
    SCOPED_TRACE(path);
    EXPECT_EQ(call({}, {.path = path}).status, 401);
    EXPECT_EQ(call({"wrong"}, {.path = path}).status, 401);
    // The cluster's users have certificates too, and must not pass for its API server.
    EXPECT_THAT(call(plane.authority().issue("front-proxy", "system:masters"), {.path = path}).body,
                HasSubstr("not the API server's"));
    EXPECT_EQ(call(login, {.path = path}).status, path == "/" || path == list ? 200 : 403);
    EXPECT_EQ(call({plane.token()}, {.path = path}).status, 200);
  }
  EXPECT_EQ(
      call(login, {"POST", "/apis/views.muster.dev/v1/plans", std::string(4 << 20, ' ')}).status,
      413);
  EXPECT_TRUE(eventually(
      [&] { return call({plane.token()}, {.path = "/metrics"}).body; },
      AllOf(
          HasSubstr("kueue_admitted_workloads_total{cluster_queue=\"team\"} 1\n"),
          HasSubstr(
              R"(kueue_cluster_queue_resource_usage{cluster_queue="team",flavor="gpu",resource="nvidia.com/gpu"} 8)"))));
}

// Each line of the tour that begins with "$ " is run, and must print the words that its comment
// quotes.
TEST_F(Views, TheTourWorksAsWritten) {
  const sandbox::TemporaryFolder folder;
  sandbox::Process process({MUSTER_BINARY, "sandbox", "--example"}, folder.path() / "output");
  process.wait_until([&] { return process.log().find("export KUBECONFIG=") != std::string::npos; });
  std::filesystem::create_symlink(MUSTER_BINARY, folder.path() / "muster");
  std::filesystem::create_symlink(MUSTER_BINARY, folder.path() / "kubectl-muster");
  std::filesystem::create_directory_symlink(MUSTER_SOURCE "/examples", folder.path() / "examples");
  const std::string prelude =
      fmt::format("cd {0}; PATH={0}:{1}:$PATH; {2}", folder.path().string(),
                  sandbox::find_program("kubectl").parent_path().string(),
                  process.log().substr(process.log().find("export KUBECONFIG=")));
  int commands = 0;
  const std::string tour = formats::read_file(MUSTER_SOURCE "/docs/tour.md");
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(tour, '\n'))) {
    if (!line.starts_with("$ ")) continue;
    const std::vector<std::string> parts = absl::StrSplit(line, '"');
    ASSERT_EQ(parts.size(), 3) << line;
    const std::vector<std::string> command = {"/bin/bash", "-c", prelude + line.substr(2)};
    ASSERT_TRUE(eventually([&] { return run_program(command).output; }, HasSubstr(parts[1])))
        << line;
    ++commands;
  }
  EXPECT_GE(commands, 10);
  process.signal(SIGINT);
  EXPECT_EQ(process.wait(), 0);
}

}  // namespace
}  // namespace muster::test
