// Random trees of queues and random arrivals, held to what must be true of any run.
#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "engine/queue_world.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using Reach = PreemptionPolicy::Scope;

class Sharing {
 public:
  Sharing(int seed, bool fair) : random_(seed), world_({.fair_sharing = fair}) {
    plant("root", "", 0);
    world_.engine.set_queues(forest_);
    for (int index = 0; index < 12; ++index) {
      nodes_.push_back(gpu_node(fmt::format("b{}-r{}-n{}", index / 6, index / 3, index)));
      world_.engine.set_node(nodes_.back());
    }
    for (const Amount gpus : {2, 4, 8}) profiles_.push_back(profile_of(gpu_shape(gpus)));
  }

  void make_queues_back_off() { world_.spend_retry_budget(); }

  void change_demand() {
    world_.now += 1s;
    if (below(4) == 0 && !world_.gangs.empty()) {
      world_.finish(
          std::next(world_.gangs.begin(), below(static_cast<int>(world_.gangs.size())))->first);
      return;
    }
    const std::string& queue = leaves_[below(static_cast<int>(leaves_.size()))];
    const int pods = 1 + below(3);
    const ProfileRef& profile = profiles_[below(3)];
    const int priority = below(3);
    world_.submit(
        queue, pods, profile, priority,
        below(2) == 0 ? TopologyRequest{} : TopologyRequest{TopologyRequest::Kind::Required, kRack},
        {.expected = 10h});  // endless work also evicts to keep to its queue's nodes
  }

  // One attempt at a time, so that each set of victims is judged against the state it was chosen
  // in.
  void come_to_rest() {
    int preemptions = 0;
    for (bool busy = true; busy;) {
      world_.execute(world_.engine.decide(world_.now, 0));
      const engine::Decisions decisions = world_.engine.decide(world_.now, 1);
      world_.bind(decisions);
      if (!decisions.evictions.empty()) {
        ASSERT_LT(++preemptions, 50) << "it does not come to rest";
        check_victims(decisions.evictions);
      }
      busy = world_.execute(decisions) || decisions.next_deadline == world_.now;
      check_limits();
      evictions += static_cast<int>(world_.leaving.size());
      world_.let_victims_go();
    }
    for (const auto& [id, gang] : world_.gangs) {
      if (world_.runs(id) || queue_of(gang).strict) continue;
      EXPECT_FALSE(fits_without(id, {})) << "a gang that fits was left waiting";
    }
  }

  int evictions = 0;

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }

  // Returns what the queue lends to its parent.
  Amount plant(const std::string& name, const std::string& parent, int depth) {
    const size_t index = forest_.queues.size();
    forest_.queues.push_back(queue_with(name, 0, parent));
    const bool is_leaf = depth == 2 || (depth == 1 && below(2) == 0);
    Amount entitled = Amount{8} * below(is_leaf ? 4 : 2);
    for (int child = is_leaf ? 0 : 2 + below(2); child > 0; --child) {
      entitled += plant(fmt::format("{}.{}", name, child), name, depth + 1);
    }
    Queue& queue = forest_.queues[index];
    Quota& quota = queue.quotas[0];
    quota.nominal = entitled;
    if (depth > 0 && below(4) == 0) quota.guaranteed = entitled / 2;
    if (depth > 0 && below(4) == 0) quota.max = entitled + Amount{8} * below(3);
    queue.weight = 1 + below(3);
    queue.strict = below(6) == 0;
    queue.preemption = {
        std::array{Reach::Never, Reach::LowerPriority, Reach::LowerOrNewer}[below(3)],
        std::array{Reach::Never, Reach::LowerPriority, Reach::Any, Reach::Any}[below(4)]};
    if (below(4) == 0) queue.preemption.while_borrowing = 1;
    if (is_leaf) leaves_.push_back(name);
    return entitled - quota.guaranteed;
  }

  const Queue& queue_of(const QueueWorld::Gang& gang) const {
    return *std::ranges::find(forest_.queues, gang.spec.queue_binding->queue, &Queue::name);
  }

  Amount use_of(const Queue& queue) const {
    Amount use = 0;
    for (const auto& [id, gang] : world_.gangs) {
      if (!world_.engine.admission(id) || gang.spec.queue_binding->queue != queue.name) continue;
      use += std::ssize(gang.spec.root.members) *
             gang.spec.root.members[0].profile->shape->requests[kGpu];
    }
    for (const Queue& child : forest_.queues) {
      if (child.parent == queue.name)
        use += std::max<Amount>(0, use_of(child) - child.quotas[0].guaranteed);
    }
    return use;
  }

  void check_limits() const {
    for (const Queue& queue : forest_.queues) {
      const Quota& quota = queue.quotas[0];
      EXPECT_LE(use_of(queue), queue.parent.empty() ? quota.nominal : quota.max) << queue.name;
    }
    std::map<std::string, Amount> gpus;
    for (const auto& [id, gang] : world_.gangs) {
      for (const auto& [rank, node] : gang.nodes) {
        EXPECT_LE(gpus[node] += gang.spec.root.members[0].profile->shape->requests[kGpu], 8)
            << node;
      }
    }
  }

  // By a new engine that may evict nobody.
  bool fits_without(WorkloadId waiting, const std::vector<WorkloadId>& gone) const {
    engine::Engine novice({});
    QueueForest meek = forest_;
    for (Queue& queue : meek.queues) queue.preemption = {};
    novice.set_queues(meek);
    novice.set_topology(network());
    for (const Node& node : nodes_) novice.set_node(node);
    for (const auto& [id, gang] : world_.gangs) {
      if ((id != waiting && gang.nodes.empty()) || std::ranges::count(gone, id) > 0) continue;
      novice.set_workload(id, gang.spec);
      for (const auto& [rank, node] : gang.nodes) {
        const Member& member = gang.spec.root.members[rank];
        novice.set_assigned_pod(member.pod, {node, member.profile});
      }
    }
    return !novice.decide(world_.now, INT64_MAX).admissions.empty();
  }

  void check_victims(const std::vector<WorkloadId>& victims) const {
    const auto preemptor =
        static_cast<WorkloadId>(std::stoi(world_.engine.eviction(victims[0])->subject));
    EXPECT_TRUE(fits_without(preemptor, victims)) << "the victims do not make room";
    for (const WorkloadId spared : victims) {
      std::vector<WorkloadId> rest = victims;
      std::erase(rest, spared);
      EXPECT_FALSE(fits_without(preemptor, rest)) << "a victim is needless";
    }
  }

  std::mt19937 random_;
  QueueWorld world_;
  QueueForest forest_{.flavors = {kGpuFlavor}};
  std::vector<std::string> leaves_;
  std::vector<Node> nodes_;
  std::vector<ProfileRef> profiles_;
};

class RandomQueues : public testing::TestWithParam<bool> {};

TEST_P(RandomQueues, ExceedNoLimitEvictNobodyNeedlesslyAndComeToRest) {
  int evictions = 0;
  for (int seed = 0; seed < 60 && !HasFailure(); ++seed) {
    Sharing sharing(seed, GetParam());
    for (int round = 0; round < 60 && !HasFailure(); ++round) {
      SCOPED_TRACE(fmt::format("seed {}, round {}", seed, round));
      sharing.change_demand();
      sharing.come_to_rest();
    }
    evictions += sharing.evictions;
  }
  EXPECT_GT(evictions, 300);
}

TEST_P(RandomQueues, DoSoEvenWhileTheyBackOff) {
  for (int seed = 0; seed < 12 && !HasFailure(); ++seed) {
    Sharing sharing(seed, GetParam());
    sharing.make_queues_back_off();
    for (int round = 0; round < 120 && !HasFailure(); ++round) {
      SCOPED_TRACE(fmt::format("seed {}, round {}", seed, round));
      sharing.change_demand();
      sharing.come_to_rest();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(FairSharing, RandomQueues, testing::Bool());

}  // namespace
}  // namespace muster::test
