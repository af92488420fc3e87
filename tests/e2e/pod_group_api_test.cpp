// Kubernetes 1.34 lacks the PodGroup API, so a proxy adds it: the groups are custom resources under
// another name, and a pod's `subdomain` stands for its `schedulingGroup`.

#include <mutex>
#include <regex>

#include <absl/strings/str_replace.h>
#include <httplib.h>

#include "e2e/cluster_test.h"

namespace muster::test {
namespace {

using testing::Each;
using testing::IsEmpty;

const Kind kPodGroup{"scheduling.example.com/v1beta1", "PodGroup"};

std::string as_upstream(const std::string& json) {
  static const std::regex subdomain(R"("subdomain":("[^"]*"))");
  return absl::StrReplaceAll(
      std::regex_replace(json, subdomain, R"("schedulingGroup":{"podGroupName":$1})"),
      {{"scheduling.example.com", "scheduling.k8s.io"}});
}

class Proxy {
 public:
  explicit Proxy(const sandbox::ControlPlane& plane) : plane_(plane) {
    server_.new_task_queue = [] { return new httplib::ThreadPool(96); };  // a thread for each watch
    const auto handler = [this](const httplib::Request& request, httplib::Response& response) {
      forward(request, response);
    };
    server_.Get(".*", handler).Post(".*", handler).Patch(".*", handler).Delete(".*", handler);
    server_.set_keep_alive_max_count(1);
    socket_t listening = 0;
    server_.set_socket_options([&](socket_t socket) { listening = socket; });
    port_ = server_.bind_to_any_port("127.0.0.1");
    ::listen(listening, SOMAXCONN);  // the watches all come at once
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
    while (!server_.is_running()) std::this_thread::yield();
  }
  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;

  ~Proxy() {
    server_.stop();
    const std::scoped_lock lock(mutex_);
    for (httplib::Client& client : clients_) client.stop();
  }

  std::filesystem::path kubeconfig() const {
    return plane_.folder().write("proxy.yaml", fmt::format(R"(
current-context: proxy
contexts: [{{name: proxy, context: {{cluster: proxy}}}}]
clusters: [{{name: proxy, cluster: {{server: "http://127.0.0.1:{}"}}}}]
)",
                                                           port_));
  }

 private:
  httplib::Client& connect() {
    const std::scoped_lock lock(mutex_);
    httplib::Client& client = clients_.emplace_back(plane_.url());
    client.set_ca_cert_path((plane_.folder().path() / "ca.crt").string());
    client.set_bearer_token_auth(plane_.token());
    client.set_url_encode(false);
    client.set_read_timeout(std::chrono::minutes(5));
    return client;
  }

  void forward(const httplib::Request& request, httplib::Response& response) {
    httplib::Request onward;
    onward.method = request.method;
    onward.path =
        absl::StrReplaceAll(request.target, {{"scheduling.k8s.io/v1beta1", kPodGroup.api_version}});
    onward.body = request.body;
    onward.set_header("Content-Type", request.get_header_value("Content-Type"));
    if (request.has_param("watch")) {
      return response.set_chunked_content_provider(
          kube::kJson, [this, path = onward.path](size_t /*offset*/, httplib::DataSink& sink) {
            relay(path, sink);
            return true;
          });
    }
    const httplib::Result answer = connect().send(onward);
    response.status = answer ? answer->status : 502;
    if (answer) response.set_content(as_upstream(answer->body), kube::kJson);
  }

  void relay(const std::string& path, httplib::DataSink& sink) {
    std::string pending;
    connect().Get(path, [&](const char* data, size_t size) {
      pending.append(data, size);
      const size_t whole = pending.rfind('\n') + 1;
      const std::string lines = as_upstream(pending.substr(0, whole));
      pending.erase(0, whole);
      return lines.empty() || sink.write(lines.data(), lines.size());
    });
    sink.done();
  }

  const sandbox::ControlPlane& plane_;
  std::mutex mutex_;
  std::list<httplib::Client> clients_;
  httplib::Server server_;
  int port_ = 0;
  std::jthread thread_;
};

class PodGroupApi : public ClusterTest {
 protected:
  void add_group(const std::string& name, int minimum, int priority) {
    api().create(fmt::format(R"(
apiVersion: {}
kind: PodGroup
metadata: {{name: {}}}
spec:
  priority: {}
  schedulingPolicy: {{gang: {{minCount: {}}}}}
  schedulingConstraints: {{topology: [{{key: example.com/rack}}]}}
)",
                             kPodGroup.api_version, name, priority, minimum));
  }

  void add_pods(const std::string& group, int pods) {
    api().create(lone_pods(
        {.name = group, .pods = pods, .spec = "schedulerName: muster, subdomain: " + group}));
  }

  [[nodiscard]] AssertionResult group_says(const std::string& name, const std::string& type,
                                           const std::string& reason) {
    return becomes(kPodGroup, name, has_condition(type, "reason", reason));
  }
};

TEST_F(PodGroupApi, AGroupWaitsForItsObjectKeepsToARackAndPreemptsThere) {
  start({.cluster = {.blocks = 1, .nodes_per_rack = 3}});
  add_crds({kPodGroup});
  const Proxy proxy(sandbox().control_plane());
  sandbox::SchedulerProcess scheduler(MUSTER_BINARY, proxy.kubeconfig(), {"--leader-elect=false"},
                                      sandbox().control_plane().folder().path() / "proxied.log");
  scheduler.wait_until_ready();

  add_pods("first", 4);
  ASSERT_TRUE(waits_saying("first", "waits for its PodGroup first, which does not exist"));
  add_group("first", 2, 5);
  ASSERT_TRUE(binds("first", 3));
  EXPECT_TRUE(group_says("first", "PodGroupInitiallyScheduled", "Scheduled"));

  add_group("low", 2, 1);
  add_pods("low", 2);
  ASSERT_TRUE(binds("low", 2));
  add_group("vast", 4, 9);
  add_pods("vast", 4);
  EXPECT_TRUE(group_says("vast", "PodGroupInitiallyScheduled", "Unschedulable"));

  const std::set<std::string> rack = racks_of("low");
  add_group("high", 3, 3);
  add_pods("high", 3);
  ASSERT_TRUE(binds("high", 3));
  EXPECT_EQ(racks_of("high"), rack);
  EXPECT_TRUE(group_says("low", "DisruptionTarget", "PreemptionByScheduler"));
  EXPECT_THAT(nodes_of("vast"), IsEmpty());
  EXPECT_THAT(racks_of("first"), Each(testing::Ne(*rack.begin())));
}

}  // namespace
}  // namespace muster::test
