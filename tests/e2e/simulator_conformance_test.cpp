// Runs the same checks against the simulator's API server and a real one, for every write that the
// simulator applies.
#include <map>
#include <set>
#include <type_traits>

#include <boost/core/demangle.hpp>

#include "e2e/cluster_test.h"
#include "service/outcomes.h"
#include "sim/api_server/fake_api_server.h"

namespace muster::test {
namespace {

constexpr auto kIsDone = controllers::Outcome::Kind::Done;
constexpr auto kIsOutdated = controllers::Outcome::Kind::Outdated;
// No kubelet writes to the pods of this node.
constexpr const char* kNowhere = "nowhere";

class AnyServer {
 public:
  virtual ~AnyServer() = default;
  virtual void create(const std::string& manifests) = 0;
  virtual void remove_pod(const std::string& name) = 0;
  virtual controllers::Outcome::Kind perform(dialects::AnyWrite write) = 0;
  // The checks give each object a name of its own, whatever its kind.
  virtual std::optional<dialects::Object> find(const Kind& kind, const std::string& name) = 0;

  template <typename Type>
  Type get(const Kind& kind, const std::string& name) {
    return std::get<Type>(find(kind, name).value());
  }
  dialects::Pod pod(const std::string& name) { return get<dialects::Pod>(kPod, name); }
  dialects::Pod new_pod(const std::string& stem) {
    create(lone_pods({.name = stem}));
    return pod(stem + "-0");
  }
  dialects::Job new_queued_job(const std::string& name) {
    create(indexed_job({.name = name, .queue = "any"}) + "  suspend: true\n");
    return get<dialects::Job>(kJob, name);
  }
};

// It sees the objects as the scheduler does, by watching them.
class SimulatedServer final : public AnyServer, public sim::Watcher {
 public:
  SimulatedServer() { server_.add_watcher(*this); }

  void create(const std::string& manifests) override {
    formats::read_documents(manifests, "", [&](const formats::Value& manifest, const auto&) {
      server_.perform({.object = dialects::find_kind(manifest)->decode(manifest)});
    });
  }
  void remove_pod(const std::string& name) override { server_.delete_pod("default/" + name); }
  controllers::Outcome::Kind perform(dialects::AnyWrite write) override {
    const size_t type = write.index();
    const auto kind = server_.perform(controllers::Write{std::move(write)}).kind;
    if (kind == kIsDone) done_types_.insert(type);
    return kind;
  }
  std::optional<dialects::Object> find(const Kind& /*kind*/, const std::string& name) override {
    return objects_.contains(name) ? std::optional(objects_.at(name)) : std::nullopt;
  }

  void changed(const dialects::Object& object) override {
    objects_.insert_or_assign(dialects::metadata_of(object).name, object);
  }
  void deleted(const dialects::Object& object) override {
    objects_.erase(dialects::metadata_of(object).name);
  }

  // The types of write that the simulator applies, and of which none has been done yet.
  template <typename... Writes>
  std::vector<std::string> unchecked_writes(
      std::type_identity<std::variant<Writes...>> /*all*/) const {
    std::vector<std::string> names;
    size_t index = 0;
    const auto look_at = [&]<typename Write>(std::type_identity<Write> /*type*/) {
      using Result = decltype(std::declval<sim::WriteHandler>().handle(std::declval<Write>()));
      if (!done_types_.contains(index++) && !std::is_same_v<Result, sim::IgnoredWrite>)
        names.push_back(boost::core::demangle(typeid(Write).name()));
    };
    (look_at(std::type_identity<Writes>()), ...);
    return names;
  }

 private:
  Settings settings_;
  sim::FakeApiServer server_{Time(std::chrono::hours(1)), settings_};
  std::map<std::string, dialects::Object> objects_;  // by name
  std::set<size_t> done_types_;                      // indexes in the variant
};

class RealServer final : public AnyServer {
 public:
  explicit RealServer(Api& api) : api_(api) {}

  void create(const std::string& manifests) override { api_.create(manifests); }
  void remove_pod(const std::string& name) override { api_.remove(kPod, name); }
  controllers::Outcome::Kind perform(dialects::AnyWrite write) override {
    return outcome_of(std::move(write)).kind;
  }
  std::optional<dialects::Object> find(const Kind& kind, const std::string& name) override {
    const Object found = api_.get(kind, name);
    return found ? std::optional(dialects::find_kind(found)->decode(found)) : std::nullopt;
  }

  controllers::Outcome outcome_of(dialects::AnyWrite write) {
    const Time now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
    kube::Response response;
    for (const kube::Request& request : dialects::requests_for(write, {"test", now})) {
      response = api_.client().call(request);
      if (!response.ok()) break;
    }
    return service::outcome_of({std::move(write)}, response);
  }

 private:
  Api& api_;
};

// An object that has the name of this one, but was created before or after it.
dialects::ObjectMeta namesake_of(dialects::ObjectMeta object) {
  object.uid = "another";
  return object;
}

std::string pod_manifest(const std::string& name, const std::string& metadata = {}) {
  return fmt::format(R"({{"apiVersion": "v1", "kind": "Pod", "metadata": {{{}"name": "{}"}},
      "spec": {{"schedulerName": "muster", "containers": [{{"name": "main", "image": "none"}}]}}}})",
                     metadata, name);
}

void check_binds(AnyServer& server) {
  const dialects::WaitCondition fence{"SchedulerError", "no answer"};
  const dialects::ObjectMeta bound = server.new_pod("bound").metadata;
  EXPECT_EQ(server.perform(dialects::Bind{bound, kNowhere, 3}), kIsDone);
  EXPECT_EQ(server.perform(dialects::Bind{bound, kNowhere}), kIsOutdated);
  EXPECT_EQ(server.perform(dialects::SetWaiting{bound, fence}), kIsOutdated);
  EXPECT_EQ(server.perform(dialects::Bind{server.pod(bound.name).metadata, "other"}), kIsOutdated);
  EXPECT_EQ(server.pod(bound.name).spec.node, kNowhere);
  EXPECT_EQ(server.pod(bound.name).bound_rank, 3);

  const dialects::ObjectMeta fenced = server.new_pod("fenced").metadata;
  EXPECT_EQ(server.perform(dialects::SetWaiting{fenced, fence}), kIsDone);
  EXPECT_EQ(server.perform(dialects::Bind{fenced, kNowhere}), kIsOutdated);
  EXPECT_EQ(*server.pod(fenced.name).condition, fence);
  EXPECT_FALSE(server.pod(fenced.name).bound());
}

void check_namesakes(AnyServer& server) {
  const dialects::ObjectMeta old = server.new_pod("again").metadata;
  server.remove_pod(old.name);
  EXPECT_EQ(server.perform(dialects::Bind{old, kNowhere}), kIsOutdated);
  EXPECT_EQ(server.perform(dialects::Evict{old, "Test", "goes"}), kIsOutdated);
  EXPECT_EQ(server.perform(dialects::DeletePod{old}), kIsOutdated);

  const dialects::ObjectMeta young = server.new_pod("again").metadata;
  EXPECT_EQ(server.perform(dialects::Bind{old, kNowhere}), kIsOutdated);
  EXPECT_NE(server.perform(dialects::Evict{old, "Test", "goes"}), kIsDone);
  EXPECT_NE(server.perform(dialects::RemoveJobFinalizer{old}), kIsDone);
  EXPECT_NE(server.perform(dialects::ForceDelete{old, "is lost"}), kIsDone);
  EXPECT_EQ(server.perform(dialects::DeletePod{old}), kIsOutdated);
  EXPECT_EQ(server.pod(old.name).metadata, young);

  EXPECT_EQ(server.perform(dialects::DeletePod{young}), kIsDone);
  EXPECT_FALSE(server.find(kPod, young.name));
}

void check_evictions(AnyServer& server) {
  const dialects::ObjectMeta seen = server.new_pod("victim").metadata;
  ASSERT_EQ(server.perform(dialects::Bind{seen, kNowhere}), kIsDone);
  EXPECT_EQ(server.perform(dialects::Evict{seen, "PreemptionByScheduler", "goes", false}), kIsDone);
  EXPECT_TRUE(server.pod(seen.name).preempted);
  EXPECT_TRUE(server.pod(seen.name).live());
  for (int time = 0; time < 2; ++time)
    EXPECT_EQ(server.perform(dialects::Evict{seen, "PreemptionByScheduler", "goes"}), kIsDone);
  EXPECT_TRUE(server.pod(seen.name).metadata.deleting);
}

void check_forced_deletions(AnyServer& server) {
  server.create(pod_manifest("tracked", R"("finalizers": ["batch.kubernetes.io/job-tracking"],
      "ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "name": "owner", "uid": "u",
                           "controller": true}],)"));
  const dialects::ObjectMeta seen = server.pod("tracked").metadata;
  ASSERT_EQ(server.perform(dialects::Bind{seen, kNowhere}), kIsDone);
  EXPECT_EQ(server.perform(dialects::ForceDelete{seen, "is lost"}), kIsDone);
  EXPECT_EQ(server.pod(seen.name).phase, dialects::Phase::Failed);
  EXPECT_TRUE(server.pod(seen.name).was_forced);
  EXPECT_EQ(server.perform(dialects::RemoveJobFinalizer{seen}), kIsDone);
  EXPECT_FALSE(server.find(kPod, seen.name));
}

void check_pod_statuses(AnyServer& server) {
  dialects::SetExtendedClaim naming{
      server.new_pod("failing").metadata, "gpus", {{"main", "request-0", "nvidia.com/gpu"}}};
  const std::string name = naming.object.name;
  EXPECT_EQ(server.perform(naming), kIsDone);
  EXPECT_EQ(*server.pod(name).extended_claim, "gpus");
  EXPECT_EQ(server.perform(naming), kIsOutdated);
  EXPECT_EQ(server.perform(dialects::SetExtendedClaim{server.pod(name).metadata}), kIsDone);
  EXPECT_FALSE(server.pod(name).extended_claim);

  EXPECT_EQ(server.perform(dialects::FailPod{naming.object, "is too late"}), kIsOutdated);
  EXPECT_EQ(server.perform(dialects::FailPod{server.pod(name).metadata, "is too late"}), kIsDone);
  EXPECT_EQ(server.pod(name).phase, dialects::Phase::Failed);
}

void check_admissions(AnyServer& server) {
  const dialects::PodEdits edits{.node_selector = {{"pool", "gpu"}}};
  server.create(lone_pods(
      {.name = "gated",
       .spec = "schedulerName: muster, schedulingGates: [{name: kueue.x-k8s.io/admission}]",
       .queue = "any"}));
  const dialects::Pod gated = server.pod("gated-0");
  ASSERT_TRUE(gated.spec.common->has_admission_gate);
  const dialects::Ungate ungate{gated.metadata, gated.spec, edits};
  EXPECT_EQ(server.perform(ungate), kIsDone);
  EXPECT_EQ(server.perform(ungate), kIsOutdated);
  EXPECT_FALSE(server.pod("gated-0").spec.common->has_admission_gate);
  EXPECT_EQ(server.pod("gated-0").spec.common->node_selector, edits.node_selector);

  const dialects::Job job = server.new_queued_job("edited");
  const dialects::EditJob edit{job.metadata, false, job.pods, job.pods, edits, true, 1, 1, true};
  EXPECT_EQ(server.perform(edit), kIsDone);
  EXPECT_EQ(server.perform(edit), kIsOutdated);
  const auto edited = server.get<dialects::Job>(kJob, "edited");
  EXPECT_FALSE(edited.suspended);
  EXPECT_TRUE(edited.pods.common->has_admission_gate);
  EXPECT_EQ(edited.pods.common->node_selector, edits.node_selector);
}

void check_suspensions(AnyServer& server) {
  const dialects::Job job = server.new_queued_job("resumed");
  const auto stored = [&] { return server.get<dialects::Job>(kJob, "resumed"); };
  const dialects::SetSuspended resumption{.object = job.metadata, .endpoint = job.endpoint};
  EXPECT_EQ(server.perform(resumption), kIsDone);
  EXPECT_FALSE(stored().suspended);
  EXPECT_EQ(server.perform(resumption), kIsOutdated);
  EXPECT_EQ(server.perform(dialects::SetSuspended{stored().metadata, true, true, job.endpoint}),
            kIsDone);
  EXPECT_TRUE(stored().suspended && stored().suspended_by_us);
}

void check_workloads(AnyServer& server) {
  const dialects::Job job = server.new_queued_job("queued");
  const dialects::KueueWorkload draft{.metadata = {"default", "record"},
                                      .owners = {{"Job.batch", "queued", job.metadata.uid}},
                                      .owners_api_version = "batch/v1",
                                      .spec = {"any"},
                                      .pod_sets = {{"main", 1, {}, job.pods}}};
  EXPECT_EQ(server.perform(dialects::CreateWorkload{draft.metadata, draft}), kIsDone);
  EXPECT_EQ(server.perform(dialects::CreateWorkload{draft.metadata, draft}), kIsOutdated);

  const auto stored = [&] { return server.get<dialects::KueueWorkload>(kWorkload, "record"); };
  const dialects::PatchWorkloadSpec patch{stored().metadata, {"urgent", 5, false}};
  EXPECT_EQ(server.perform(patch), kIsDone);
  EXPECT_EQ(stored().spec, patch.spec);

  dialects::SetWorkloadStatus change{stored().metadata};
  change.status.conditions.set({"Finished", true, "Succeeded", "has succeeded", Time()});
  EXPECT_EQ(server.perform(change), kIsDone);
  EXPECT_TRUE(stored().finished());
  EXPECT_EQ(server.perform(change), kIsOutdated);
  EXPECT_EQ(server.perform(dialects::PatchWorkloadSpec{change.object, {"other"}}), kIsOutdated);
  EXPECT_EQ(server.perform(dialects::DeleteWorkload{change.object}), kIsOutdated);
  EXPECT_EQ(server.perform(dialects::DeleteWorkload{stored().metadata}), kIsDone);
  EXPECT_FALSE(server.find(kWorkload, "record"));
}

void check_pod_groups(AnyServer& server) {
  const Kind groups{"scheduling.x-k8s.io/v1alpha1", "PodGroup"};
  server.create(R"({apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup,
                    metadata: {name: gang}, spec: {minMember: 2}})");
  const auto group = server.get<dialects::PodGroup>(groups, "gang");
  const dialects::SetGroupStatus change{
      group.metadata, group.endpoint, {.phase = "Running", .running = 2}};
  EXPECT_EQ(server.perform(change), kIsDone);
  EXPECT_EQ(server.get<dialects::PodGroup>(groups, "gang").status, change.status);
  EXPECT_EQ(server.perform(change), kIsOutdated);
}

void check_resource_claims(AnyServer& server) {
  using Verb = dialects::EditResourceClaim::Verb;
  const dialects::CreateResourceClaim creation{
      {"default", "nic"},
      R"({"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "nic"},
          "spec": {"devices": {"requests": [{"name": "nic", "exactly": {"deviceClassName": "nic"}}]}}})"};
  EXPECT_EQ(server.perform(creation), kIsDone);
  EXPECT_EQ(server.perform(creation), kIsOutdated);

  const auto claim = [&] {
    return server.get<dialects::ResourceClaim>({"resource.k8s.io/v1", "ResourceClaim"}, "nic");
  };
  const dialects::EditResourceClaim protect{claim().metadata, Verb::Protect, {"example.com/kept"}};
  EXPECT_EQ(server.perform(protect), kIsDone);
  EXPECT_EQ(claim().finalizers, protect.finalizers);
  EXPECT_EQ(server.perform(protect), kIsOutdated);
  EXPECT_EQ(server.perform(dialects::EditResourceClaim{protect.object, Verb::Free}), kIsOutdated);
}

void check_volumes(AnyServer& server) {
  server.create(R"(
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /data}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}})");
  const auto volume = [&] {
    return server.get<dialects::PersistentVolume>({"v1", "PersistentVolume"}, "disk");
  };
  const auto claim = [&] {
    return server.get<dialects::PersistentVolumeClaim>({"v1", "PersistentVolumeClaim"}, "data");
  };
  const dialects::BindVolume bind{volume().metadata, claim().metadata};
  EXPECT_EQ(server.perform(bind), kIsDone);
  EXPECT_EQ(server.perform(bind), kIsOutdated);
  EXPECT_EQ(volume().claim, "default/data");
  EXPECT_EQ(volume().claim_uid, claim().metadata.uid);

  const dialects::SetSelectedNode select{claim().metadata, kNowhere};
  EXPECT_EQ(server.perform(select), kIsDone);
  EXPECT_EQ(server.perform(select), kIsOutdated);
  EXPECT_EQ(claim().selected_node, kNowhere);
}

void check_nodes(AnyServer& server) {
  server.create("{apiVersion: v1, kind: Node, metadata: {name: spare}}");
  const auto node = [&] { return server.get<dialects::NodeObject>(kNode, "spare"); };
  const dialects::ObjectMeta name{.name = "spare"};
  EXPECT_EQ(server.perform(dialects::LabelNode{name, {{"hot", "yes"}, {"slow", "yes"}}}), kIsDone);
  EXPECT_EQ(server.perform(dialects::LabelNode{name, {{"hot", "no"}}, {"slow"}}), kIsDone);
  EXPECT_EQ(node().node.labels, Labels({{"hot", "no"}}));
  EXPECT_THAT(node().policy_labels, testing::ElementsAre("hot"));
  EXPECT_EQ(server.perform(dialects::LabelNode{{.name = "absent"}}), kIsOutdated);

  const Time until(std::chrono::hours(2));
  EXPECT_EQ(server.perform(dialects::SetNodeAside{name, until}), kIsDone);
  EXPECT_EQ(node().conditions.set_aside_until, until);
  EXPECT_EQ(server.perform(dialects::SetNodeAside{name}), kIsDone);
  EXPECT_EQ(node().conditions.set_aside_until, Time());

  for (const bool is_tainted : {true, false}) {
    const dialects::ToggleScaleDownTaint toggle{node().metadata, node().markers};
    EXPECT_EQ(server.perform(toggle), kIsDone);
    EXPECT_NE(server.perform(toggle), kIsDone);
    EXPECT_EQ(node().markers.leaving_at.has_value(), is_tainted);
  }
}

void check_policies(AnyServer& server) {
  server.create(R"({apiVersion: telemetry.intel.com/v1alpha1, kind: TASPolicy,
                    metadata: {name: cool}, spec: {strategies: {}}})");
  const auto policy = [&] {
    return server.get<dialects::TelemetryPolicy>({"telemetry.intel.com/v1alpha1", "TASPolicy"},
                                                 "cool");
  };
  dialects::SetPolicyStatus change{policy().metadata};
  for (const char* message : {"first", "second"}) {
    change.status = {"Compliant", message};
    EXPECT_EQ(server.perform(change), kIsDone);
    EXPECT_EQ(policy().status, change.status);
  }
}

void check_history(AnyServer& server) {
  const std::string name(dialects::kHistoryName);
  dialects::HistoryObject history{{"default", name}};
  for (const char* workload : {"first", "second"}) {
    history.outcomes[workload] = {dialects::RunOutcome::Succeeded, Time(std::chrono::hours(1))};
    EXPECT_EQ(server.perform(dialects::SaveHistory{history.metadata, history}), kIsDone);
    EXPECT_EQ(server.get<dialects::HistoryObject>({"v1", "ConfigMap"}, name).outcomes,
              history.outcomes);
  }
}

void check_volcano_jobs(AnyServer& server) {
  namespace volcano = dialects::volcano;
  const Kind jobs{"batch.volcano.sh/v1alpha1", "Job"};
  const volcano::CreateVolcanoJob creation{
      {"default", "lava"},
      R"({"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job", "metadata": {"name": "lava"},
          "spec": {"tasks": [{"name": "all", "replicas": 1, "template": {
              "spec": {"containers": [{"name": "main", "image": "none"}]}}}]}})"};
  EXPECT_EQ(server.perform(creation), kIsDone);
  EXPECT_EQ(server.perform(creation), kIsOutdated);

  const auto stored = [&] { return server.get<dialects::FrameworkJob>(jobs, "lava"); };
  const dialects::FrameworkJob job = stored();
  const volcano::SetJobStatus change{job.metadata, job.volcano_job, {volcano::JobPhase::Aborted}};
  EXPECT_EQ(server.perform(change), kIsDone);
  EXPECT_EQ(server.perform(change), kIsOutdated);
  EXPECT_EQ(stored().volcano_job->status.phase, volcano::JobPhase::Aborted);

  dialects::MirrorStatus mirror{namesake_of(job.metadata), job.endpoint,
                                R"({"state": {"phase": "Completed"}})", dialects::Phase::Succeeded};
  EXPECT_NE(server.perform(mirror), kIsDone);
  mirror.object = job.metadata;
  EXPECT_EQ(server.perform(mirror), kIsDone);
  EXPECT_EQ(stored().phase, dialects::Phase::Succeeded);

  EXPECT_EQ(server.perform(volcano::DeleteVolcanoJob{namesake_of(job.metadata)}), kIsOutdated);
  EXPECT_EQ(server.perform(volcano::DeleteVolcanoJob{job.metadata}), kIsDone);
  EXPECT_FALSE(server.find(jobs, "lava"));
}

void check_volcano_pods_and_commands(AnyServer& server) {
  const dialects::volcano::CreateTaskPod creation{{"default", "made"}, pod_manifest("made")};
  EXPECT_EQ(server.perform(creation), kIsDone);
  EXPECT_EQ(server.perform(creation), kIsOutdated);
  EXPECT_TRUE(server.pod("made").live());

  const Kind commands{"bus.volcano.sh/v1alpha1", "Command"};
  server.create(R"({apiVersion: bus.volcano.sh/v1alpha1, kind: Command, metadata: {name: stop},
                    action: AbortJob,
                    target: {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: lava, uid: u}})");
  const auto command = server.get<dialects::volcano::VolcanoCommand>(commands, "stop");
  EXPECT_EQ(server.perform(dialects::volcano::DeleteCommand{command.metadata}), kIsDone);
  EXPECT_FALSE(server.find(commands, "stop"));
}

void check_all(AnyServer& server) {
  for (const auto check :
       {check_binds, check_namesakes, check_evictions, check_forced_deletions, check_pod_statuses,
        check_admissions, check_suspensions, check_workloads, check_pod_groups,
        check_resource_claims, check_volumes, check_nodes, check_policies, check_history,
        check_volcano_jobs, check_volcano_pods_and_commands})
    check(server);
}

TEST(SimulatedConformance, TheChecksPassAndCoverEveryWriteThatIsApplied) {
  SimulatedServer server;
  check_all(server);
  EXPECT_THAT(server.unchecked_writes(std::type_identity<dialects::WriteVariant>()),
              testing::IsEmpty());
}

class RealConformance : public ClusterTest {};

TEST_F(RealConformance, TheChecksPass) {
  // Controllers would give the objects versions that the checks do not expect.
  start({.controllers = false, .control_plane = take_control_plane("DRAExtendedResource=true")});
  RealServer server(api());
  check_all(server);

  const dialects::volcano::CreateTaskPod invalid{{"default", "No_Name"}, pod_manifest("No_Name")};
  EXPECT_EQ(server.outcome_of(invalid).cause, controllers::Outcome::Cause::InvalidObject);
}

}  // namespace
}  // namespace muster::test
