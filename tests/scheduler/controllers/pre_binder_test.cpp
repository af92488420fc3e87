#include <random>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "scheduler/controllers/harness.h"
#include "sim/fakes/claim_controller.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using dialects::EditResourceClaim;
using testing::IsEmpty;
using testing::SizeIs;

class PreBinding : public Harness {
 public:
  explicit PreBinding(int devices = 1) {
    std::string list;
    for (int index = 0; index < devices; ++index) list += fmt::format("{{name: d{}}}, ", index);
    create(rack("b0-r0", 1) + fmt::format(R"(---
{{kind: DeviceClass, metadata: {{name: gpu}}}}
---
{{kind: ResourceSlice, metadata: {{name: s}}, spec: {{driver: d, nodeName: b0-r0-n0, pool: {{name: p}}, devices: [{}]}}}}
)",
                                          list));
  }

  static std::string claim(const std::string& name, std::string_view status = "{}") {
    return fmt::format(
        "---\n{{kind: ResourceClaim, metadata: {{name: {}}}, status: {}, spec: "
        "{{devices: {{requests: [{{name: gpu, exactly: {{deviceClassName: gpu}}}}]}}}}}}\n",
        name, status);
  }

  void add_user(const std::string& name) {
    create(claim(name) +
           fmt::format("---\n{{kind: Pod, metadata: {{name: {0}}}, spec: {{schedulerName: muster, "
                       "containers: [{{}}], "
                       "resourceClaims: [{{name: gpu, resourceClaimName: {0}}}]}}}}\n",
                       name));
  }

  // Plays until the write that allocates the claim is in flight, and returns that write.
  loop::PendingWrite allocation() {
    for (int round = 0; round < 5; ++round) {
      show_changes();
      for (const loop::PendingWrite& pending : turn()) {
        const auto* edit = std::get_if<EditResourceClaim>(&pending.write.action);
        if (edit && edit->allocation) return pending;
        answer(pending, cluster.perform(pending.write).kind);
      }
    }
    throw std::logic_error("nothing is allocated");
  }

  std::vector<std::string> devices_of(const std::string& name) const {
    std::vector<std::string> devices;
    const auto& allocation = cluster.device_claim("default/" + name)->allocation;
    for (const DeviceAllocation& device_allocation :
         allocation.value_or(dialects::ClaimAllocation{}).devices)
      devices.push_back(device_allocation.device);
    return devices;
  }
};

constexpr const char* kClaimsStuck =
    "schedulerName: muster, resourceClaims: [{name: gpu, resourceClaimName: stuck}]";
constexpr std::string_view kTaken =
    "{allocation: {devices: {results: [{request: gpu, driver: d, pool: p, device: d0}]}}}";

TEST(PreBinder, AnAllocationWithNoAnswerKeepsItsDeviceEvenIfItsPodIsDeleted) {
  PreBinding world;
  world.add_user("first");
  const loop::PendingWrite lost = world.allocation();
  world.answer(lost, controllers::Outcome::Kind::Unknown);
  world.cluster.erase_pod("default/first");
  world.add_user("second");
  EXPECT_THAT(world.settle<EditResourceClaim>(), IsEmpty());

  world.cluster.perform(lost.write);
  world.pass(1s);
  world.settle<EditResourceClaim>();
  EXPECT_THAT(world.devices_of("first"), SizeIs(1));
  EXPECT_THAT(world.devices_of("second"), IsEmpty());
}

TEST(PreBinder, ADeviceThatAnotherSchedulerTookMeanwhileIsNotGivenAgain) {
  PreBinding world(2);
  world.add_user("ours");
  world.show_changes();
  const loop::PendingWrite protect = world.turn().at(0);
  world.answer(protect, world.cluster.perform(protect.write).kind);
  world.create(PreBinding::claim("theirs", kTaken));
  world.settle<EditResourceClaim>();
  world.pass(1s);
  world.settle<EditResourceClaim>();
  EXPECT_THAT(world.devices_of("ours"), testing::ElementsAre("d/p/d1"));
  EXPECT_EQ(world.node_of("ours"), "b0-r0-n0");
}

TEST(PreBinder, AClaimThatPinsItsPodToANodeWithNoRoomIsFreed) {
  PreBinding world;
  world.create(lone_pods({.name = "full"}));
  world.settle<EditResourceClaim>();
  world.create(PreBinding::claim("stuck", kTaken) + lone_pods({.name = "p", .spec = kClaimsStuck}));
  EXPECT_THAT(world.settle<EditResourceClaim>(), IsEmpty());
  world.pass(1min);
  for (const loop::PendingWrite& pending : world.turn()) {
    EXPECT_FALSE(std::holds_alternative<EditResourceClaim>(pending.write.action))
        << "a bind for the pod could still land";
    world.answer(pending, world.cluster.perform(pending.write).kind);
  }
  world.settle<EditResourceClaim>();
  EXPECT_THAT(world.devices_of("stuck"), IsEmpty());
}

TEST(PreBinder, ARefusalSaysNothingOfAnEarlierCopyWithNoAnswer) {
  PreBinding world;
  world.add_user("first");
  world.answer(world.allocation(), controllers::Outcome::Kind::Unknown);
  world.pass(1s);
  world.answer(world.allocation(), controllers::Outcome::Kind::Refused);
  world.add_user("second");
  world.settle<EditResourceClaim>();
  EXPECT_THAT(world.devices_of("second"), IsEmpty());
}

TEST(PreBinder, AClaimIsFreedAfterARefusal) {
  PreBinding world;
  world.create(lone_pods({.name = "full"}));
  world.settle<EditResourceClaim>();
  world.create(PreBinding::claim("stuck", kTaken) + lone_pods({.name = "p", .spec = kClaimsStuck}));
  world.settle<EditResourceClaim>();
  world.pass(1min);
  for (const loop::PendingWrite& fence : world.turn())
    world.answer(fence, world.cluster.perform(fence.write).kind);
  world.show_changes();
  int refusals = 0;
  for (const loop::PendingWrite& pending : world.turn()) {
    refusals += std::holds_alternative<EditResourceClaim>(pending.write.action) ? 1 : 0;
    world.answer(pending, controllers::Outcome::Kind::Refused);
  }
  EXPECT_EQ(refusals, 1);
  world.pass(1min);
  world.settle<EditResourceClaim>();
  world.pass(1min);
  world.settle<EditResourceClaim>();
  EXPECT_THAT(world.devices_of("stuck"), IsEmpty());
}

TEST(PreBinder, APodWhoseRoomIsTakenMeanwhileIsNotBound) {
  PreBinding world;
  world.create(PreBinding::claim("stuck") + lone_pods({.name = "p", .spec = kClaimsStuck}));
  const loop::PendingWrite allocation = world.allocation();
  world.create(lone_pods({.name = "theirs", .spec = "nodeName: b0-r0-n0"}));
  world.answer(allocation, world.cluster.perform(allocation.write).kind);
  EXPECT_THAT(world.settle<dialects::Bind>(), IsEmpty());
}

TEST(PreBinder, APodWhoseJobGoesMeanwhileIsNotBound) {
  PreBinding world;
  world.create(PreBinding::claim("stuck") + indexed_job({.name = "job", .spec = kClaimsStuck}));
  const loop::PendingWrite allocation = world.allocation();
  world.answer(allocation, world.cluster.perform(allocation.write).kind);
  dialects::Job job = *world.cluster.job("default/job");
  job.phase = dialects::Phase::Failed;
  world.cluster.update(job);
  world.show_changes();
  for (const loop::PendingWrite& pending : world.turn())
    EXPECT_FALSE(std::holds_alternative<dialects::Bind>(pending.write.action));
}

TEST(PreBinder, AnEarlierBindThatWasSettledDoesNotCostAPodItsRoom) {
  PreBinding world;
  world.add_user("ours");
  const loop::PendingWrite allocation = world.allocation();
  world.answer(allocation, world.cluster.perform(allocation.write).kind);
  world.show_changes();
  world.answer(world.turn().at(0), controllers::Outcome::Kind::Throttled);
  dialects::ResourceClaim claim = *world.cluster.device_claim("default/ours");
  claim.allocation.reset();
  world.cluster.update(claim);
  world.pass(1s);
  world.allocation();
  world.cluster.update(*world.cluster.pod("default/ours"));
  world.show_changes();
  world.scheduler.apply_changes(world.cluster.now());
  EXPECT_TRUE(world.scheduler.engine().is_placed(world.scheduler.cache().pod("default/ours")->id));
}

void write_unreliably(PreBinding& world, std::mt19937& random,
                      std::vector<loop::PendingWrite>& on_the_way) {
  for (const loop::PendingWrite& pending : world.turn()) {
    const auto fate = random() % 5;
    if (fate == 0) on_the_way.push_back(pending);
    const auto kind =
        fate > 1 ? world.cluster.perform(pending.write).kind : controllers::Outcome::Kind::Unknown;
    world.answer(pending, fate == 2 ? controllers::Outcome::Kind::Unknown : kind);
  }
  if (!on_the_way.empty() && random() % 4 == 0)
    world.cluster.perform(on_the_way[random() % on_the_way.size()].write);
}

// Expects that no device is allocated twice, and that every bound pod has one.
std::set<std::string> devices_given(PreBinding& world, int users) {
  std::set<std::string> given;
  for (int user = 0; user < users; ++user) {
    const std::string name = fmt::format("u{}", user);
    for (const std::string& device : world.devices_of(name))
      EXPECT_TRUE(given.insert(device).second);
    const dialects::Pod* pod = world.cluster.pod("default/" + name);
    EXPECT_FALSE(pod && pod->bound() && world.devices_of(name).empty());
  }
  return given;
}

// Writes are lost, late or unanswered, changes are seen late, and pods are deleted at any time.
TEST(PreBinder, NoDeviceIsGivenTwiceWhateverGoesWrong) {
  constexpr int kUsers = 6;
  for (int seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    PreBinding world(3);
    sim::FakeClaimController controller(world.cluster);
    for (int user = 0; user < kUsers; ++user) world.add_user(fmt::format("u{}", user));
    std::vector<loop::PendingWrite> on_the_way;
    for (int round = 0; round < 120; ++round) {
      for (size_t seen = random() % 6; seen > 0 && !world.unseen.empty(); --seen)
        world.show_next_change();
      write_unreliably(world, random, on_the_way);
      if (random() % 30 == 0)
        world.cluster.erase_pod(fmt::format("default/u{}", random() % kUsers));
      controller.run();
      world.pass(500ms);
      const std::set<std::string> given = devices_given(world, kUsers);
      ASSERT_FALSE(HasFailure()) << "seed " << seed;
      ASSERT_FALSE(round == 119 && given.empty()) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace muster::test
