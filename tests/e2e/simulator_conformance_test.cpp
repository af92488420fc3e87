// Holds the simulator's API server to the real one, in all that the fault trials rest on.
#include "e2e/cluster_test.h"
#include "service/requests.h"
#include "sim/api_server/fake_api_server.h"

namespace muster::test {
namespace {

class AnyServer {
 public:
  virtual ~AnyServer() = default;
  virtual void create(const std::string& manifests) = 0;
  virtual void remove_pod(const std::string& name) = 0;
  virtual std::optional<dialects::Object> find(const Kind& kind, const std::string& name) = 0;
  virtual controllers::Outcome::Kind perform(controllers::AnyWrite any_write) = 0;

  template <typename Type>
  Type get(const Kind& kind, const std::string& name) {
    return std::get<Type>(find(kind, name).value());
  }
  dialects::Pod pod(const std::string& name) { return get<dialects::Pod>(kPod, name); }
  dialects::Pod new_pod(const std::string& stem) {
    create(lone_pods({.name = stem}));
    return pod(stem + "-0");
  }
};

class SimulatedServer final : public AnyServer {
 public:
  void create(const std::string& manifests) override {
    formats::read_documents(manifests, "", [&](const formats::Value& manifest, const auto&) {
      cluster_.perform({.object = dialects::find_kind(manifest)->decode(manifest)});
    });
  }
  void remove_pod(const std::string& name) override { cluster_.delete_pod("default/" + name); }
  std::optional<dialects::Object> find(const Kind& kind, const std::string& name) override {
    const std::string key = "default/" + name;
    const auto copy = [](const auto* found) {
      return found ? std::optional<dialects::Object>(*found) : std::nullopt;
    };
    if (kind.name == "Pod") return copy(cluster_.pod(key));
    if (kind.name == "Job") return copy(cluster_.job(key));
    return kind.name == "Workload" ? copy(cluster_.workload(key))
                                   : copy(cluster_.device_claim(key));
  }
  controllers::Outcome::Kind perform(controllers::AnyWrite any_write) override {
    return cluster_.perform(controllers::Write{std::move(any_write)}).kind;
  }

 private:
  Settings settings_;
  sim::FakeApiServer cluster_{Time(std::chrono::hours(1)), settings_};
};

class RealServer final : public AnyServer {
 public:
  explicit RealServer(Api& api) : api_(api) {}

  void create(const std::string& manifests) override { api_.create(manifests); }
  void remove_pod(const std::string& name) override { api_.remove(kPod, name); }
  std::optional<dialects::Object> find(const Kind& kind, const std::string& name) override {
    const Object found = api_.get(kind, name);
    return found ? std::optional(dialects::find_kind(found)->decode(found)) : std::nullopt;
  }
  controllers::Outcome::Kind perform(controllers::AnyWrite any_write) override {
    // Kubernetes takes back a notice of disruption that is old.
    const Time now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
    kube::Response response;
    for (const kube::Request& request :
         service::requests_for({std::move(any_write)}, {"test", now})) {
      response = api_.client().call(request);
      if (!response.ok()) break;
    }
    return service::outcome_of(response).kind;
  }

 private:
  Api& api_;
};

constexpr auto kIsDone = controllers::Outcome::Kind::Done;
constexpr auto kIsOutdated = controllers::Outcome::Kind::Outdated;
// No kubelet writes to the pods of this node.
constexpr const char* kNowhere = "nowhere";

void check_binds(AnyServer& server) {
  const dialects::WaitCondition fence{"SchedulerError", "no answer"};
  const dialects::ObjectMeta bound = server.new_pod("bound").metadata;
  EXPECT_EQ(server.perform(controllers::Bind{bound, kNowhere, 3}), kIsDone);
  EXPECT_EQ(server.perform(controllers::Bind{bound, kNowhere}), kIsOutdated);
  EXPECT_EQ(server.perform(controllers::SetWaiting{bound, fence}), kIsOutdated);
  EXPECT_EQ(server.perform(controllers::Bind{server.pod(bound.name).metadata, "other"}),
            kIsOutdated);
  EXPECT_EQ(server.pod(bound.name).spec.node, kNowhere);
  EXPECT_EQ(server.pod(bound.name).bound_rank, 3);

  const dialects::ObjectMeta fenced = server.new_pod("fenced").metadata;
  EXPECT_EQ(server.perform(controllers::SetWaiting{fenced, fence}), kIsDone);
  EXPECT_EQ(server.perform(controllers::Bind{fenced, kNowhere}), kIsOutdated);
  EXPECT_EQ(*server.pod(fenced.name).condition, fence);
  EXPECT_FALSE(server.pod(fenced.name).bound());
}

void check_namesakes(AnyServer& server) {
  const dialects::ObjectMeta old = server.new_pod("again").metadata;
  const controllers::GenericWrite deletion{old, controllers::GenericWrite::Verb::Delete, "v1",
                                           "pods"};
  server.remove_pod(old.name);
  EXPECT_EQ(server.perform(controllers::Bind{old, kNowhere}), kIsOutdated);
  EXPECT_EQ(server.perform(controllers::Evict{old, "Test", "goes"}), kIsOutdated);
  EXPECT_EQ(server.perform(deletion), kIsOutdated);

  const dialects::ObjectMeta young = server.new_pod("again").metadata;
  EXPECT_EQ(server.perform(controllers::Bind{old, kNowhere}), kIsOutdated);
  EXPECT_NE(server.perform(controllers::Evict{old, "Test", "goes"}), kIsDone);
  EXPECT_EQ(server.perform(deletion), kIsOutdated);
  EXPECT_EQ(server.pod(old.name).metadata, young);
}

void check_evictions(AnyServer& server) {
  const dialects::ObjectMeta seen = server.new_pod("victim").metadata;
  ASSERT_EQ(server.perform(controllers::Bind{seen, kNowhere}), kIsDone);
  EXPECT_EQ(server.perform(controllers::Evict{seen, "PreemptionByScheduler", "goes", false}),
            kIsDone);
  EXPECT_TRUE(server.pod(seen.name).preempted);
  EXPECT_TRUE(server.pod(seen.name).live());
  for (int time = 0; time < 2; ++time)
    EXPECT_EQ(server.perform(controllers::Evict{seen, "PreemptionByScheduler", "goes"}), kIsDone);
  EXPECT_TRUE(server.pod(seen.name).metadata.deleting);
}

void check_creations(AnyServer& server) {
  const controllers::GenericWrite creation{
      {"default", "made"},
      controllers::GenericWrite::Verb::Create,
      "v1",
      "pods",
      R"({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "made"},
          "spec": {"schedulerName": "muster", "containers": [{"name": "main", "image": "none"}]}})"};
  EXPECT_EQ(server.perform(creation), kIsDone);
  EXPECT_EQ(server.perform(creation), kIsOutdated);
}

void check_records(AnyServer& server) {
  server.create(indexed_job({.name = "queued", .queue = "any"}) + "  suspend: true\n");
  const auto job = server.get<dialects::Job>(kJob, "queued");
  const dialects::KueueWorkload draft{.metadata = {"default", "record"},
                                      .owners = {{"Job.batch", "queued", job.metadata.uid}},
                                      .owners_api_version = "batch/v1",
                                      .spec = {"any"},
                                      .pod_sets = {{"main", 1, {}, job.pods}}};
  EXPECT_EQ(server.perform(controllers::CreateWorkload{draft.metadata, draft}), kIsDone);
  EXPECT_EQ(server.perform(controllers::CreateWorkload{draft.metadata, draft}), kIsOutdated);

  const auto record = [&] { return server.get<dialects::KueueWorkload>(kWorkload, "record"); };
  controllers::SetWorkloadStatus change{record().metadata};
  change.status.conditions.set({"Finished", true, "Succeeded", "has succeeded", Time()});
  EXPECT_EQ(server.perform(change), kIsDone);
  EXPECT_TRUE(record().finished());
  EXPECT_EQ(server.perform(change), kIsOutdated);
  EXPECT_EQ(server.perform(controllers::PatchWorkloadSpec{change.object, {"other"}}), kIsOutdated);
  EXPECT_EQ(server.perform(controllers::DeleteWorkload{change.object}), kIsOutdated);
  EXPECT_EQ(server.perform(controllers::DeleteWorkload{record().metadata}), kIsDone);
  EXPECT_FALSE(server.find(kWorkload, "record"));

  // The real Job controller writes to it too.
  controllers::SetSuspended resumption{.endpoint = job.endpoint};
  const auto resume = [&] {
    resumption.object = server.get<dialects::Job>(kJob, "queued").metadata;
    return server.perform(resumption);
  };
  EXPECT_TRUE(eventually(resume, kIsDone));
  EXPECT_FALSE(server.get<dialects::Job>(kJob, "queued").suspended);
  EXPECT_EQ(server.perform(resumption), kIsOutdated);
}

void check_claims(AnyServer& server) {
  const Kind claims{"resource.k8s.io/v1", "ResourceClaim"};
  server.create(R"({apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: nic},
                    spec: {devices: {requests: [{name: nic, exactly: {deviceClassName: nic}}]}}})");
  const auto claim = [&] { return server.get<dialects::ResourceClaim>(claims, "nic"); };
  const controllers::EditResourceClaim protect{
      claim().metadata, controllers::EditResourceClaim::Verb::Protect, {"example.com/kept"}};
  EXPECT_EQ(server.perform(protect), kIsDone);
  EXPECT_EQ(claim().finalizers, protect.finalizers);
  EXPECT_EQ(server.perform(protect), kIsOutdated);
  EXPECT_EQ(server.perform(controllers::EditResourceClaim{
                protect.object, controllers::EditResourceClaim::Verb::Free}),
            kIsOutdated);
}

void check_all(AnyServer&& server) {
  for (const auto check : {check_binds, check_namesakes, check_evictions, check_creations,
                           check_records, check_claims})
    check(server);
}

TEST(Likeness, TheSimulatedServerTakesAndRefusesWritesSo) { check_all(SimulatedServer()); }

class RealLikeness : public ClusterTest {};

TEST_F(RealLikeness, TheRealServerTakesAndRefusesWritesSo) {
  start();
  check_all(RealServer(api()));
}

}  // namespace
}  // namespace muster::test
