#include <fmt/format.h>
#include <gmock/gmock.h>

#include "formats/documents.h"
#include "scheduler/controllers/harness.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using dialects::Bind;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;
using enum controllers::Outcome::Kind;

constexpr const char* kVgpuTime = "volcano.sh/vgpu-time";
constexpr const char* kDevicesLeft = "volcano.sh/devices-to-allocate";

struct SharingPod {
  std::string name;
  std::string node = "n0";  // the only node that the pod accepts
  std::string scheduler = "muster";
  std::string limits = "volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 4000";
  bool is_bound = false;
  std::map<std::string, std::string> annotations = {};
  std::string status = {};
};

// The simulated cluster starts a pod as it is bound, so these tests show the pods themselves.
class VgpuHandshake : public ControlTest {
 protected:
  VgpuHandshake() {
    for (const char* node : {"n0", "n1"}) {
      create(fmt::format(R"(
apiVersion: v1
kind: Node
metadata:
  name: {0}
  labels: {{kubernetes.io/hostname: {0}}}
  annotations: {{volcano.sh/node-vgpu-register: "GPU-{0},10,16000,T4,true,hami-core:"}}
status: {{allocatable: {{cpu: 8, pods: 110}}}}
)",
                         node));
    }
    show_changes();
  }

  void show(const SharingPod& pod) {
    pods[pod.name] = pod;
    std::string annotations;
    for (const auto& [key, value] : pod.annotations)
      annotations += fmt::format("{}: '{}', ", key, value);
    const std::string manifest = fmt::format(
        R"(
metadata: {{name: {0}, namespace: default, uid: {0}, resourceVersion: '{1}', annotations: {{{2}}}}}
spec:
  schedulerName: {3}
  nodeName: '{4}'
  nodeSelector: {{kubernetes.io/hostname: {5}}}
  containers: [{{name: sidecar}}, {{name: main, resources: {{limits: {{{6}}}}}}}]
status: {{{7}}}
)",
        pod.name, ++version_, annotations, pod.scheduler, pod.is_bound ? pod.node : "", pod.node,
        pod.limits, pod.status);
    formats::read_documents(manifest, pod.name, [&](const formats::Value& object, const auto&) {
      scheduler.set(dialects::decode_pod(object));
    });
  }

  // A pod that another scheduler has bound, or that was bound before a restart.
  SharingPod unallocated(std::string scheduler, Duration age) const {
    const std::string time = std::to_string((cluster.now() - age).time_since_epoch() / 1s);
    return {.name = "earlier",
            .scheduler = std::move(scheduler),
            .is_bound = true,
            .annotations = {{kDevicesLeft, ";GPU-n0,NVIDIA,4000,0:"},
                            {"volcano.sh/vgpu-ids-new", ";GPU-n0,NVIDIA,4000,0:"},
                            {"volcano.sh/vgpu-node", "n0"},
                            {"volcano.sh/bind-time", time},
                            {kVgpuTime, time}}};
  }

  // The pods whose binds are sent in one turn.
  std::vector<std::string> binds() {
    std::vector<std::string> names;
    for (const loop::PendingWrite& pending : turn()) {
      if (const auto* event = std::get_if<dialects::CreateEvent>(&pending.write.action))
        events.push_back(event->note);
      const auto* bind = std::get_if<Bind>(&pending.write.action);
      if (!bind) continue;
      names.push_back(bind->object.name);
      sent.insert_or_assign(bind->object.name, pending);
    }
    return names;
  }

  const Bind& bind_of(const std::string& pod) { return std::get<Bind>(sent.at(pod).write.action); }

  void show_bound(const std::string& name) {
    answer(sent.at(name), Done);
    SharingPod pod = pods.at(name);
    pod.is_bound = true;
    pod.annotations = bind_of(name).annotations;
    show(pod);
  }

  // Adds a pod whose claim is allocated before it waits, so that the engine has begun its bind.
  void add_waiting_claimant() {
    show(unallocated("volcano", 0s));
    create(R"(
{kind: DeviceClass, metadata: {name: nic}}
---
{kind: ResourceSlice, metadata: {name: s}, spec: {driver: d, nodeName: n0, pool: {name: p}, devices: [{name: nic}]}}
---
{kind: ResourceClaim, metadata: {name: nic}, spec: {devices: {requests: [{name: nic, exactly: {deviceClassName: nic}}]}}}
---
kind: Pod
metadata: {name: claimant}
spec:
  schedulerName: muster
  resourceClaims: [{name: nic, resourceClaimName: nic}]
  containers: [{resources: {limits: {cpu: 6, volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 4000}}}]
)");
    ASSERT_THAT(settle<Bind>(), IsEmpty());
    ASSERT_TRUE(cluster.device_claim("default/nic")->allocation);
  }

  void end_earlier_pod() {
    pods["earlier"].status = "phase: Failed";
    show(pods["earlier"]);
  }

  std::map<std::string, SharingPod> pods;
  std::map<std::string, loop::PendingWrite> sent;
  std::vector<std::string> events;

 private:
  int version_ = 0;
};

TEST_F(VgpuHandshake, ANodesNextPodIsBoundOnceThePluginHasAllocatedAndOthersGoAhead) {
  show({"a"});
  show({"b"});
  show({.name = "elsewhere", .node = "n1"});
  show({.name = "plain", .limits = "cpu: 1"});
  ASSERT_THAT(binds(), UnorderedElementsAre("a", "elsewhere", "plain"));
  EXPECT_EQ(bind_of("a").annotations.at(kDevicesLeft), ";GPU-n0,NVIDIA,4000,0:");
  show_bound("a");
  EXPECT_THAT(binds(), IsEmpty());

  pods["a"].annotations[kDevicesLeft] = ";";
  show(pods["a"]);
  EXPECT_THAT(binds(), ElementsAre("b"));
}

TEST_F(VgpuHandshake, APodThatWaitsKeepsItsShare) {
  show(unallocated("volcano", 0s));
  show({.name = "large", .limits = "volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 12000"});
  ASSERT_THAT(binds(), IsEmpty());
  show({"small"});
  ASSERT_THAT(binds(), IsEmpty());
  EXPECT_TRUE(scheduler.engine().is_placed(scheduler.cache().pod("default/large")->id));
  EXPECT_FALSE(scheduler.engine().is_placed(scheduler.cache().pod("default/small")->id));
}

TEST_F(VgpuHandshake, ABindWithNoAnswerHoldsTheNodeAndARefusedOneDoesNot) {
  for (const char* pod : {"a", "b", "c"}) show({pod});
  ASSERT_THAT(binds(), ElementsAre("a"));
  answer(sent.at("a"), Refused);
  ASSERT_THAT(binds(), ElementsAre("b"));
  answer(sent.at("b"), Unknown);
  EXPECT_THAT(binds(), IsEmpty());
  show(pods["b"]);  // as its fence would
  EXPECT_THAT(binds(), ElementsAre("c"));
}

TEST_F(VgpuHandshake, AnotherSchedulersPodHoldsTheNodeUntilItStartsOrGoes) {
  SharingPod earlier = unallocated("volcano", 0s);
  show(earlier);
  show({"a"});
  show({"b"});
  ASSERT_THAT(binds(), IsEmpty());
  earlier.status = "startTime: '1970-01-01T01:00:00Z'";
  show(earlier);
  ASSERT_THAT(binds(), ElementsAre("a"));

  show_bound("a");
  ASSERT_THAT(binds(), IsEmpty());
  scheduler.remove(dialects::Pod{.metadata = bind_of("a").object});
  EXPECT_THAT(binds(), ElementsAre("b"));
}

TEST_F(VgpuHandshake, AWaitEndsFiveMinutesAfterABindFromBeforeARestart) {
  show(unallocated("muster", 2min));
  show({"a"});
  ASSERT_THAT(binds(), IsEmpty());
  pass(3min - 1ms);
  ASSERT_THAT(binds(), IsEmpty());
  EXPECT_LE(scheduler.next_write_time(), cluster.now() + 1ms);
  pass(1ms);
  ASSERT_THAT(binds(), ElementsAre("a"));
  EXPECT_GT(std::stoll(bind_of("a").annotations.at(kVgpuTime)),
            std::stoll(pods["earlier"].annotations.at(kVgpuTime)));
}

TEST_F(VgpuHandshake, APodThatWaitsLongSaysWhy) {
  show(unallocated("volcano", 0s));
  show({"a"});
  ASSERT_THAT(binds(), IsEmpty());
  EXPECT_THAT(events, IsEmpty());
  pass(30s);
  ASSERT_THAT(binds(), IsEmpty());
  EXPECT_THAT(events, Contains(HasSubstr("a waits for the vGPU plugin on n0")));
}

TEST_F(VgpuHandshake, APodWithAClaimWaitsOnceItIsPrepared) {
  add_waiting_claimant();
  end_earlier_pod();
  EXPECT_THAT(binds(), ElementsAre("claimant"));
}

TEST_F(VgpuHandshake, APodThatLosesItsRoomWhileItWaitsIsNotBound) {
  add_waiting_claimant();
  show({.name = "planned",
        .limits = "cpu: 2, volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 1"});
  ASSERT_THAT(binds(), IsEmpty());
  show({.name = "rival", .scheduler = "default-scheduler", .limits = "cpu: 7", .is_bound = true});
  ASSERT_THAT(binds(), IsEmpty());
  end_earlier_pod();
  EXPECT_THAT(binds(), IsEmpty());
}

TEST_F(VgpuHandshake, ABindTimeInTheFutureDoesNotProlongTheWait) {
  show(unallocated("volcano", -1h));
  show({"a"});
  ASSERT_THAT(binds(), IsEmpty());
  pass(4min);
  show(pods["earlier"]);
  ASSERT_THAT(binds(), IsEmpty());
  pass(1min);
  EXPECT_THAT(binds(), ElementsAre("a"));
}

TEST_F(VgpuHandshake, APodGetsAnEarlierTimeThanOneThatEndedWithDevicesLeft) {
  SharingPod rejected = unallocated("volcano", 10s);
  rejected.status = "phase: Failed, reason: Evicted";
  show(rejected);
  show({"a"});
  ASSERT_THAT(binds(), ElementsAre("a"));
  EXPECT_LT(std::stoll(bind_of("a").annotations.at(kVgpuTime)),
            std::stoll(rejected.annotations.at(kVgpuTime)));
}

TEST_F(VgpuHandshake, APodThatIsDeletedWhileItWaitsIsPassedOver) {
  for (const char* pod : {"a", "b", "c"}) show({pod});
  ASSERT_THAT(binds(), ElementsAre("a"));
  scheduler.remove(dialects::Pod(scheduler.cache().pod("default/b")->pod));
  answer(sent.at("a"), Refused);
  EXPECT_THAT(binds(), ElementsAre("c"));
}

}  // namespace
}  // namespace muster::test
