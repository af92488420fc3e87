// Muster, kube-scheduler and the floor, each on a new control plane with the pods already waiting.
// The time runs from the first bind that a watch shows to the last.
#include <csignal>
#include <functional>
#include <map>
#include <span>
#include <thread>

#include <absl/container/flat_hash_set.h>
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "clients/kube/reflector.h"
#include "harness/api.h"
#include "process_use.h"
#include "support/eventually.h"
#include "support/manifests.h"
#include "tools/install/crds.h"
#include "tools/sandbox/control_plane.h"
#include "tools/sandbox/gpu_cluster.h"
#include "tools/sandbox/machines.h"
#include "tools/sandbox/scheduler_process.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;

constexpr int kNodes = 5'000;
constexpr int kPods = 10'000;
constexpr int kInFlight = 64;
constexpr const char* kJobPath = "/apis/batch/v1/namespaces/default/jobs";
constexpr const char* kPodPath = "/api/v1/namespaces/default/pods";

enum class Contender { Floor, KubeScheduler, Muster, MusterWithLog };

void send_all(const http::ApiServer& server, int count,
              const std::function<kube::Request(int)>& request) {
  http::CurlTransport transport(server);
  for (int sent = 0, answered = 0; answered < count; transport.poll(1s)) {
    for (; sent < count && sent - answered < kInFlight; ++sent) {
      transport.send(request(sent), [&](const kube::Response& response) {
        if (!response.ok()) throw std::runtime_error(kube::describe(response));
        ++answered;
      });
    }
  }
}

std::string rack_name(int node) { return fmt::format("b{}-r{}", node / 512, node); }

void create_nodes(const http::ApiServer& server) {
  http::Client client(server);
  install::install_crds(client);
  send_all(server, kNodes, [](int node) {
    return kube::Request{"POST", "/api/v1/nodes", rack(rack_name(node), 1), "application/yaml"};
  });
}

// In JSON, which costs the server less than YAML.
constexpr std::string_view kContainers =
    R"([{"name":"main","image":"none","resources":{"limits":{"nvidia.com/gpu":1}}}])";

void add_pods(const http::ApiServer& server, int pods, const std::string& scheduler) {
  send_all(server, pods, [&](int pod) {
    return kube::Request{
        "POST", kPodPath,
        fmt::format(
            R"({{"metadata":{{"name":"p{}-0"}},"spec":{{"schedulerName":"{}","containers":{}}}}})",
            pod, scheduler, kContainers)};
  });
}

void populate(const http::ApiServer& server, const std::string& scheduler) {
  create_nodes(server);
  add_pods(server, kPods, scheduler);
}

kube::Request binding(std::string_view pod, std::string_view node) {
  return {"POST", fmt::format("{}/{}/binding", kPodPath, pod),
          fmt::format(R"({{"metadata":{{"name":"{}"}},"target":{{"name":"{}"}}}})", pod, node)};
}

// No scheduler at all: it lists nothing, watches nothing and knows every answer beforehand.
void post_bindings(const http::ApiServer& server, int pods) {
  send_all(server, pods, [](int pod) {
    return binding(fmt::format("p{}-0", pod), rack_name(pod % kNodes) + "-n0");
  });
}

class PodWatch : public kube::Sink {
 public:
  PodWatch(http::ApiServer server, std::string_view fields)
      : transport_(std::move(server)),
        reflector_(transport_, {fmt::format("{}?fieldSelector={}", kPodPath, fields)}, *this, 1) {}

  void list_ended() override { listed_ = true; }
  void list_began() override {}
  void deleted(const formats::Value& /*pod*/) override {}
  void interrupted(const std::string& /*message*/) override {}
  void resumed() override {}

 protected:
  http::CurlTransport& transport() { return transport_; }

  void await_list() {
    while (!listed_) transport_.poll(1s);
  }

 private:
  http::CurlTransport transport_;
  kube::Reflector reflector_;
  bool listed_ = false;
};

class Stopwatch final : public PodWatch {
 public:
  explicit Stopwatch(http::ApiServer server) : PodWatch(std::move(server), "spec.nodeName!%3D") {
    await_list();
  }

  double seconds_to_bind(size_t pods) {
    const kube::Instant limit = transport().now() + 10min;
    while (bound_.size() < pods) {
      if (transport().now() > limit) throw std::runtime_error("not every pod was bound");
      transport().poll(1s);
    }
    return std::chrono::duration<double>(transport().now() - first_).count();
  }

  double longest_pause() const { return std::chrono::duration<double>(longest_pause_).count(); }

  void changed(const formats::Value& pod) override {
    const kube::Instant now = transport().now();
    if (bound_.empty()) first_ = last_ = now;
    longest_pause_ = std::max(longest_pause_, now - std::exchange(last_, now));
    bound_.insert(pod["metadata"]["name"].text());
  }

 private:
  absl::flat_hash_set<std::string> bound_;
  kube::Instant first_;
  kube::Instant last_;
  kube::Instant::duration longest_pause_{};
};

// The floor for pods that a controller makes: each gets the next node as soon as it is seen.
class FloorBinder final : public PodWatch {
 public:
  explicit FloorBinder(const http::ApiServer& server) : PodWatch(server, "spec.nodeName%3D") {
    for (const Object& node : Api(server).list(kNode)) nodes_.push_back(node.name());
    await_list();
    thread_ = std::jthread([this](const std::stop_token& stop) { transport().run(stop); });
  }

  void changed(const formats::Value& pod) override {
    const auto [name, is_new] = next_node_.insert(pod["metadata"]["name"].text());
    if (is_new)
      transport().send(binding(*name, nodes_.at(next_node_.size() - 1)),
                       [](const kube::Response&) {});
  }

 private:
  std::vector<std::string> nodes_;
  absl::flat_hash_set<std::string> next_node_;
  std::jthread thread_;
};

void race(benchmark::State& state, Contender contender) {
  while (state.KeepRunning()) {
    sandbox::ControlPlane plane;
    populate(plane.server(), contender >= Contender::Muster ? "muster" : "default-scheduler");
    Stopwatch stopwatch(plane.server());

    std::jthread floor;
    std::optional<sandbox::SchedulerProcess> muster;
    pid_t process = 0;
    if (contender == Contender::Floor) {
      floor = std::jthread(post_bindings, plane.server(), kPods);
    } else if (contender == Contender::KubeScheduler) {
      process = plane.start_kube_scheduler().pid();
    } else {
      std::vector<std::string> flags = {"--leader-elect=false"};
      if (contender == Contender::MusterWithLog)
        flags.push_back("--decision-log=" + (plane.folder().path() / "decisions").string());
      muster.emplace(MUSTER_BINARY, plane.kubeconfig(), flags,
                     plane.folder().path() / "muster.log");
      process = muster->process().pid();
    }
    const double seconds = stopwatch.seconds_to_bind(kPods);
    state.SetIterationTime(seconds);
    state.counters["pods/s"] = kPods / seconds;
    if (process == 0) continue;
    state.counters["CPU ms/pod"] = 1000 * cpu_seconds(process) / kPods;
    state.counters["peak MiB"] = peak_mebibytes(process);
  }
}

// The longest time between two binds, while the leader is stopped halfway through the pods.
void restart_under_load(benchmark::State& state) {
  while (state.KeepRunning()) {
    const sandbox::ControlPlane plane;
    create_nodes(plane.server());
    sandbox::SchedulerProcess leader(MUSTER_BINARY, plane.kubeconfig(), {},
                                     plane.folder().path() / "leader.log");
    leader.wait_until_ready();
    sandbox::SchedulerProcess standby(MUSTER_BINARY, plane.kubeconfig(), {},
                                      plane.folder().path() / "standby.log");
    standby.wait_until_ready();
    Stopwatch stopwatch(plane.server());
    const std::jthread user(add_pods, plane.server(), kPods, "muster");
    stopwatch.seconds_to_bind(kPods / 2);
    leader.process().signal(SIGTERM);
    stopwatch.seconds_to_bind(kPods);
    state.SetIterationTime(stopwatch.longest_pause());
    if (leader.process().wait() != 0) state.SkipWithError("the leader did not stop cleanly");
  }
}

// From the standby's taking of the lease to its first bind, beside 10,000 pods that are at rest.
void take_over_from_a_crash(benchmark::State& state) {
  while (state.KeepRunning()) {
    const sandbox::ControlPlane plane;
    populate(plane.server(), "muster");
    Stopwatch stopwatch(plane.server());
    sandbox::SchedulerProcess leader(MUSTER_BINARY, plane.kubeconfig(), {},
                                     plane.folder().path() / "leader.log");
    stopwatch.seconds_to_bind(kPods);
    sandbox::SchedulerProcess standby(MUSTER_BINARY, plane.kubeconfig(), {},
                                      plane.folder().path() / "standby.log");
    standby.wait_until_ready();
    leader.process().signal(SIGKILL);
    Api api(plane.server());
    api.create(pod_group({.name = "late", .pods = 8}));
    stopwatch.seconds_to_bind(kPods + 1);
    const auto bound = std::chrono::system_clock::now();
    const Object lease = api.get({"coordination.k8s.io/v1", "Lease"}, "kube-system/muster");
    const Time taken = parse_time(lease["spec"]["acquireTime"].text()).value();
    state.SetIterationTime(std::chrono::duration<double>(bound - taken).count());
  }
}

constexpr int kJobs = 250;
constexpr int kPodsPerJob = 8;

void submit_volcano_jobs(const http::ApiServer& server) {
  send_all(server, kJobs, [](int job) {
    return kube::Request{
        "POST", "/apis/batch.volcano.sh/v1alpha1/namespaces/default/jobs",
        fmt::format(
            R"({{"apiVersion":"batch.volcano.sh/v1alpha1","kind":"Job","metadata":{{"name":"j{}"}},)"
            R"("spec":{{"tasks":[{{"name":"t","replicas":{},"template":{{"spec":{{"containers":{}}}}}}}]}}}})",
            job, kPodsPerJob, kContainers)};
  });
}

// From the first request to the last bind. The floor makes the pods itself, and binds them.
void race_volcano_jobs(benchmark::State& state, Contender contender) {
  while (state.KeepRunning()) {
    sandbox::ControlPlane plane;
    create_nodes(plane.server());
    std::optional<sandbox::SchedulerProcess> muster;
    if (contender == Contender::Muster) {
      muster.emplace(MUSTER_BINARY, plane.kubeconfig(),
                     std::vector<std::string>{"--leader-elect=false", "--scheduler-names=volcano"},
                     plane.folder().path() / "muster.log");
      muster->wait_until_ready();
    }
    std::this_thread::sleep_for(5s);  // the server holds back objects of a CRD that is newer
    Stopwatch stopwatch(plane.server());
    const auto began = std::chrono::steady_clock::now();
    const std::jthread user([&] {
      if (muster) return submit_volcano_jobs(plane.server());
      add_pods(plane.server(), kJobs * kPodsPerJob, "none");
      post_bindings(plane.server(), kJobs * kPodsPerJob);
    });
    stopwatch.seconds_to_bind(size_t{kJobs} * kPodsPerJob);
    state.SetIterationTime(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
  }
}

// A control plane with the real Job controller, on which Muster may run.
class JobCluster {
 public:
  explicit JobCluster(const std::string& queues) {
    install::install_crds(api.client());
    sandbox::create_gpu_cluster(api.client(),
                                {.blocks = 10, .racks_per_block = 25, .nodes_per_rack = 20});
    api.create(queues);
    plane.start_controllers();
  }

  void start_muster() {
    muster.emplace(MUSTER_BINARY, plane.kubeconfig(),
                   std::vector<std::string>{"--leader-elect=false"},
                   plane.folder().path() / "muster.log");
    muster->wait_until_ready();
  }

  // Queued Jobs are suspended, as the webhook would leave them.
  void submit(std::string_view prefix, int jobs, Work work) const {
    send_all(plane.server(), jobs, [&](int job) {
      work.name = fmt::format("{}{}", prefix, job);
      return kube::Request{"POST", kJobPath,
                           indexed_job(work) + (work.queue.empty() ? "" : "  suspend: true\n"),
                           "application/yaml"};
    });
  }

  sandbox::ControlPlane plane;
  Api api{plane.server()};
  std::optional<sandbox::SchedulerProcess> muster;
};

// From the first submission to the last bind.
void race_queued_jobs(benchmark::State& state, Contender contender) {
  const auto jobs = static_cast<int>(state.range(0));
  const auto pods = static_cast<int>(state.range(1));
  while (state.KeepRunning()) {
    JobCluster cluster(gpu_queue("team", 8 * kNodes));
    std::optional<FloorBinder> floor;
    if (contender == Contender::Floor) {
      floor.emplace(cluster.plane.server());
    } else {
      cluster.start_muster();
    }
    std::this_thread::sleep_for(10s);  // the controllers read the nodes
    Stopwatch stopwatch(cluster.plane.server());
    const auto began = std::chrono::steady_clock::now();
    const std::jthread user([&] {
      for (int job = 0; job < jobs; ++job) {
        cluster.api.create(indexed_job({.name = fmt::format("j{}", job),
                                        .pods = pods,
                                        .annotations = jobs > 1 ? kRequireRack : "",
                                        .queue = floor ? "" : "team"}) +
                           (floor ? "" : "  suspend: true\n"));
      }
    });
    stopwatch.seconds_to_bind(static_cast<size_t>(jobs) * static_cast<size_t>(pods));
    state.SetIterationTime(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
  }
}

kube::Request merge_patch(std::string path, std::string body) {
  return {"PATCH", std::move(path), std::move(body), "application/merge-patch+json"};
}

// The writes with which Muster evicts the newest Jobs and admits as many others, in the order of
// their steps. Nothing is decided, and no step waits for the controllers.
void write_as_a_reclaim_does(JobCluster& cluster, std::span<const Object> victims, Work work) {
  const std::string workloads = "/apis/kueue.x-k8s.io/v1beta2/namespaces/default/workloads";
  const http::ApiServer server = cluster.plane.server();
  const auto jobs = static_cast<int>(victims.size());
  const auto job_of = [&](int victim) {
    return victims[victim]["metadata"]["ownerReferences"].items().at(0)["name"].text();
  };
  const auto set_condition = [&](const std::string& workload, std::string_view type) {
    return merge_patch(
        fmt::format("{}/{}/status", workloads, workload),
        fmt::format(R"({{"status":{{"conditions":[{{"type":"{}","status":"True","reason":"Floor",)"
                    R"("message":"","lastTransitionTime":"2020-01-01T00:00:00Z"}}]}}}})",
                    type));
  };
  const auto set_suspended = [](const std::string& job, bool is_suspended) {
    return merge_patch(fmt::format("{}/{}", kJobPath, job),
                       fmt::format(R"({{"spec":{{"suspend":{}}}}})", is_suspended));
  };
  std::map<std::string, std::vector<std::string>> pods;
  for (const Object& pod : cluster.api.list(kPod))
    pods[pod["metadata"]["labels"]["app"].text()].push_back(pod.name());

  send_all(server, jobs, [&](int job) { return set_condition(victims[job].name(), "Evicted"); });
  send_all(server, jobs * work.pods, [&](int pod) {
    return merge_patch(
        fmt::format("{}/{}/status", kPodPath, pods.at(job_of(pod / work.pods)).at(pod % work.pods)),
        R"({"status":{"conditions":[{"type":"DisruptionTarget","status":"True"}]}})");
  });
  send_all(server, jobs, [&](int job) { return set_suspended(job_of(job), true); });
  send_all(server, jobs, [&](int job) { return set_condition(victims[job].name(), "Requeued"); });
  send_all(server, jobs, [&](int /*job*/) {
    return kube::Request{
        "POST", fmt::format("{}?dryRun=All", kPodPath),
        fmt::format(R"({{"metadata":{{"name":"dry"}},"spec":{{"containers":{}}}}})", kContainers)};
  });
  send_all(server, jobs, [&](int job) {
    return kube::Request{"POST", workloads,
                         fmt::format(R"({{"apiVersion":"kueue.x-k8s.io/v1beta2","kind":"Workload",)"
                                     R"("metadata":{{"name":"own{}"}},"spec":{}}})",
                                     job, victims[job]["spec"].json())};
  });
  send_all(server, jobs,
           [&](int job) { return set_condition(fmt::format("own{}", job), "Admitted"); });
  send_all(server, jobs, [&](int job) { return set_suspended(fmt::format("own{}", job), false); });
}

// Borrowers fill all nodes, and the owner submits Jobs for half of them. The time runs from the
// first of those to the last bind. Pods have no grace period, since no kubelet would end them.
void race_reclaim(benchmark::State& state, Contender contender) {
  constexpr int kBorrowers = kNodes / kPodsPerJob;
  while (state.KeepRunning()) {
    JobCluster cluster(
        gpu_queue("borrowers", 0, "cohortName: all") +
        gpu_queue("owners", 8 * kNodes, "cohortName: all, preemption: {reclaimWithinCohort: Any}"));
    cluster.start_muster();
    Work work{.pods = kPodsPerJob,
              .spec = "schedulerName: muster, terminationGracePeriodSeconds: 0",
              .queue = "borrowers"};
    Stopwatch stopwatch(cluster.plane.server());
    cluster.submit("borrowed", kBorrowers, work);
    stopwatch.seconds_to_bind(kNodes);
    std::this_thread::sleep_for(15s);  // statuses and events are written
    const std::vector<Object> workloads = cluster.api.list({"kueue.x-k8s.io/v1beta2", "Workload"});
    std::optional<FloorBinder> floor;
    if (contender == Contender::Floor) {
      cluster.muster.reset();
      floor.emplace(cluster.plane.server());
    }
    const auto began = std::chrono::steady_clock::now();
    const std::jthread user([&] {
      work.queue = "owners";
      cluster.submit("own", kBorrowers / 2, work);
      if (floor) write_as_a_reclaim_does(cluster, std::span(workloads).first(kBorrowers / 2), work);
    });
    stopwatch.seconds_to_bind(kNodes + kBorrowers / 2 * kPodsPerJob);
    state.SetIterationTime(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
  }
}

// From the answer for the last pod until the groups' sizes add up to what all of them need.
void race_scale_up(benchmark::State& state) {
  while (state.KeepRunning()) {
    const sandbox::ControlPlane plane;
    http::Client client(plane.server());
    install::install_crds(client);
    const sandbox::MachineController machines(plane.server(), false);
    Api api(plane.server());
    for (int index = 0; index < 50; ++index)
      api.create(node_group({fmt::format("g{}", index), 100, "muster.dev/boot-time: 1h"}));
    sandbox::SchedulerProcess muster(MUSTER_BINARY, plane.kubeconfig(),
                                     {"--leader-elect=false", "--autoscale"},
                                     plane.folder().path() / "muster.log");
    muster.wait_until_ready();
    add_pods(plane.server(), 2000, "muster");
    const auto began = std::chrono::steady_clock::now();
    int64_t nodes = 0;
    const auto count_nodes = [&] {
      nodes = 0;
      for (const Object& group : api.list({"cluster.x-k8s.io/v1beta2", "MachineDeployment"}))
        nodes += group["spec"]["replicas"].integer().value_or(0);
      return nodes;
    };
    const AssertionResult has_all = eventually(count_nodes, testing::Ge(250));
    state.SetIterationTime(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
    if (!has_all || nodes > 250) state.SkipWithError("it bought the wrong number of nodes");
  }
}

void once(benchmark::internal::Benchmark* race) {
  race->UseManualTime()->Iterations(1)->Unit(benchmark::kSecond);
}

void many_and_giant(benchmark::internal::Benchmark* race) {
  once(race->ArgNames({"jobs", "pods"})->Args({kJobs, kPodsPerJob})->Args({1, 1024}));
}

BENCHMARK_CAPTURE(race_queued_jobs, , Contender::Floor)
    ->Name("Live/QueuedJobs/floor")
    ->Apply(many_and_giant);
BENCHMARK_CAPTURE(race_queued_jobs, , Contender::Muster)
    ->Name("Live/QueuedJobs/muster")
    ->Apply(many_and_giant);
BENCHMARK_CAPTURE(race_volcano_jobs, , Contender::Floor)
    ->Name("Live/VolcanoJobs/floor")
    ->Apply(once);
BENCHMARK_CAPTURE(race_volcano_jobs, , Contender::Muster)
    ->Name("Live/VolcanoJobs/muster")
    ->Apply(once);
BENCHMARK_CAPTURE(race_reclaim, , Contender::Floor)->Name("Live/Reclaim/floor")->Apply(once);
BENCHMARK_CAPTURE(race_reclaim, , Contender::Muster)->Name("Live/Reclaim/muster")->Apply(once);
BENCHMARK(race_scale_up)->Name("Live/ScaleUp")->Apply(once);
BENCHMARK_CAPTURE(race, , Contender::Floor)->Name("Live/floor")->Apply(once);
BENCHMARK_CAPTURE(race, , Contender::KubeScheduler)->Name("Live/kube-scheduler")->Apply(once);
BENCHMARK_CAPTURE(race, , Contender::Muster)->Name("Live/muster")->Apply(once);
BENCHMARK_CAPTURE(race, , Contender::MusterWithLog)->Name("Live/muster+log")->Apply(once);
BENCHMARK(take_over_from_a_crash)->Name("Live/Takeover")->Apply(once);
BENCHMARK(restart_under_load)->Name("Live/RollingRestart")->Apply(once);

}  // namespace
}  // namespace muster::test
