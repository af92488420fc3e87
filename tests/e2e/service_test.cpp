// `muster run` as a process: its lease, its signals, its logins, and a server that goes away.
#include <csignal>

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "clients/http/kubeconfig.h"
#include "e2e/cluster_test.h"
#include "formats/documents.h"
#include "support/scoped_variable.h"

namespace muster::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;
using testing::StartsWith;

const Kind kLease{"coordination.k8s.io/v1", "Lease"};
constexpr sandbox::GpuCluster kOneRack{.blocks = 1, .racks_per_block = 1};

class Service : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (!IsSkipped() && !HasFailure()) start({.cluster = kOneRack, .controllers = false});
  }

  sandbox::ControlPlane& plane() { return sandbox().control_plane(); }

  sandbox::SchedulerProcess& start_leader(const std::vector<std::string>& flags) {
    sandbox::SchedulerProcess& leader = sandbox().start_scheduler(flags);
    EXPECT_TRUE(comes_to_report(leader, "muster_leader 1"));
    return leader;
  }

  [[nodiscard]] AssertionResult schedules(const std::string& name) {
    api().create(pod_group({.name = name, .pods = 2, .gpus = 1}));
    return binds(name, 2);
  }

  fs::path kubeconfig_with(const std::string& user) {
    return plane().folder().write("other-kubeconfig", fmt::format(R"(
current-context: c
contexts: [{{name: c, context: {{cluster: c, user: u}}}}]
clusters: [{{name: c, cluster: {{server: "{}", certificate-authority: ca.crt}}}}]
users: [{{name: u, user: {}}}]
)",
                                                                  plane().url(), user));
  }

  [[nodiscard]] AssertionResult schedules_as(const std::string& user, const std::string& work) {
    sandbox::SchedulerProcess scheduler(MUSTER_BINARY, kubeconfig_with(user), {},
                                        plane().folder().path() / (work + ".log"));
    scheduler.wait_until_ready();
    AssertionResult scheduled = schedules(work);
    scheduler.process().signal(SIGTERM);
    EXPECT_EQ(scheduler.process().wait(), 0);
    return scheduled;
  }
};

TEST_F(Service, AStandbyIsWarmWritesNothingAndTakesOverAtOnceAfterACleanStop) {
  sandbox::SchedulerProcess& leader = start_leader({"--lease-duration=1h"});
  const sandbox::SchedulerProcess& standby = sandbox().start_scheduler({"--lease-duration=6s"});
  ASSERT_TRUE(schedules("one"));
  api().create(lone_pods({.name = "too-large", .gpus = 9}));
  ASSERT_TRUE(comes_to_report(standby, "muster_waiting_pods 1"));
  EXPECT_TRUE(reports(standby, R"(muster_writes_total{outcome="done",type="bind"} 0)"));
  EXPECT_EQ(standby.get("/healthz").status, 200);

  leader.process().signal(SIGTERM);
  EXPECT_EQ(leader.process().wait(), 0);
  EXPECT_TRUE(schedules("two"));
  const std::string log = leader.process().log();
  for (const absl::string_view line : absl::StrSplit(log, '\n', absl::SkipEmpty())) {
    EXPECT_TRUE(parse_time(Object(std::string(line))["time"].text())) << line;
  }
  EXPECT_THAT(log, HasSubstr(R"("workload":"default/one","reason":"Scheduled")"));
}

TEST_F(Service, ALeaderThatWasFrozenIsReplacedAndExitsWithoutAWrite) {
  sandbox::SchedulerProcess& leader = start_leader({"--lease-duration=6s"});
  sandbox().start_scheduler({"--lease-duration=6s"});
  leader.process().signal(SIGSTOP);
  ASSERT_TRUE(schedules("one"));
  leader.process().signal(SIGCONT);
  EXPECT_EQ(leader.process().wait(), 1);
  EXPECT_THAT(leader.process().log(), HasSubstr("lost the lease"));
  EXPECT_THAT(leader.process().log(), Not(HasSubstr("Scheduled")));
}

TEST_F(Service, WaitsForAnApiServerThatIsDownAndCatchesUpAfterItsRestart) {
  plane().stop_api_server();
  sandbox::SchedulerProcess scheduler(MUSTER_BINARY, plane().kubeconfig(), {"--leader-elect=false"},
                                      plane().folder().path() / "early.log");
  ASSERT_TRUE(
      eventually([&] { return describe(scheduler.get("/healthz")); }, StartsWith("HTTP 200")));
  EXPECT_EQ(scheduler.get("/readyz").status, 503);
  plane().start_api_server();
  scheduler.wait_until_ready();
  api().create(lone_pods({.name = "old", .pods = 3}));
  ASSERT_TRUE(binds("old", 3));

  // What happens while it is frozen, it can learn only from a new list.
  scheduler.process().signal(SIGSTOP);
  plane().stop_api_server();
  plane().start_api_server();
  api().remove(kPod, "old-0");
  api().create(lone_pods({.name = "theirs", .spec = "nodeName: b0-r0-n3"}) +
               lone_pods({.name = "new", .pods = 2}));
  scheduler.process().signal(SIGCONT);
  ASSERT_TRUE(waits_saying("new", "4 are full"));
  EXPECT_TRUE(binds("new", 1));
  expect_no_node_overfilled();
  EXPECT_EQ(sandbox().kubelets().rejections(), 0);
}

TEST_F(Service, LogsInWithAClientCertificateOrAnExecPlugin) {
  const http::ClientIdentity login = plane().authority().issue("muster", "system:masters");
  EXPECT_TRUE(schedules_as(
      fmt::format("{{client-certificate-data: '{}', client-key-data: '{}'}}",
                  absl::Base64Escape(login.certificate), absl::Base64Escape(login.key)),
      "certificate"));

  // Its first token is refused, so it must be run again.
  const fs::path plugin = plane().folder().write("plugin", R"(#!/bin/sh
token=$GOOD_TOKEN
[ -e "$0.ran" ] || token=stale
touch "$0.ran"
echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",'
echo '"status": {"token": "'"$token"'"}}'
)");
  fs::permissions(plugin, fs::perms::owner_all);
  EXPECT_TRUE(schedules_as(
      fmt::format("{{exec: {{apiVersion: client.authentication.k8s.io/v1, command: ./plugin, "
                  "env: [{{name: GOOD_TOKEN, value: '{}'}}]}}}}",
                  plane().token()),
      "plugin"));
}

TEST_F(Service, NeedsNoMoreThanTheShippedRoleAndAPodsServiceAccount) {
  api().create(formats::read_file(MUSTER_SOURCE "/deploy/rbac.yaml"));
  const Object request(api().client().require(
      {"POST", "/api/v1/namespaces/kube-system/serviceaccounts/muster/token", "{}"}));
  const fs::path token = plane().folder().write("token", request["status"]["token"].text());

  // A test cannot write where a pod's token is mounted, so that folder is named here.
  const ScopedVariable no_kubeconfig("KUBECONFIG", "/nonexistent");
  const ScopedVariable host("KUBERNETES_SERVICE_HOST", "127.0.0.1");
  const ScopedVariable port("KUBERNETES_SERVICE_PORT",
                            plane().url().substr(plane().url().rfind(':') + 1));
  http::Client in_pod(http::find_api_server({.service_account = token.parent_path()}));
  EXPECT_TRUE(eventually([&] { return describe(in_pod.call({.path = "/api/v1/nodes"})); },
                         StartsWith("HTTP 200")));
  EXPECT_EQ(in_pod.call({.path = "/api/v1/secrets"}).status, 403);

  sandbox::SchedulerProcess scheduler(MUSTER_BINARY, kubeconfig_with("{tokenFile: token}"),
                                      {"--gang-timeout=1s"}, plane().folder().path() / "role.log");
  ASSERT_TRUE(schedules("group"));
  api().remove(kPod, "group-0");
  EXPECT_TRUE(eventually([&] { return std::pair(live_pods("group"), events("Released")); },
                         Pair(IsEmpty(), Not(IsEmpty()))));
  EXPECT_TRUE(api().get(kLease, "kube-system/muster")["spec"]["holderIdentity"]);
  api().create(lone_pods({.name = "brief", .annotations = "muster.dev/runs-for: 1s"}));
  EXPECT_TRUE(becomes({"v1", "ConfigMap"}, "muster-history", exists()));
  EXPECT_THAT(scheduler.process().log(), Not(HasSubstr("403")));
}

TEST_F(Service, SchedulesUnderARoleThatLacksTheOptionalKinds) {
  api().create(absl::StrReplaceAll(formats::read_file(MUSTER_SOURCE "/deploy/rbac.yaml"),
                                   {{"limitranges, ", ""}, {"[configmaps]", "[nothing]"}}));
  const Object request(api().client().require(
      {"POST", "/api/v1/namespaces/kube-system/serviceaccounts/muster/token", "{}"}));
  plane().folder().write("token", request["status"]["token"].text());
  sandbox::SchedulerProcess scheduler(MUSTER_BINARY, kubeconfig_with("{tokenFile: token}"), {},
                                      plane().folder().path() / "role.log");
  EXPECT_TRUE(schedules("group"));
  EXPECT_THAT(scheduler.process().log(), HasSubstr("a kind may not be read"));
}

}  // namespace
}  // namespace muster::test
