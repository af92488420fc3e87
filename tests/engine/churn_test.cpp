// The engine keeps counts up to date in place. Whatever has happened, it must answer as one that
// has just been told the present.
#include <random>
#include <set>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "engine/world.h"

namespace muster::test {
namespace {

// The default scorer learns from history on purpose.
Settings forgetful() { return {.scorer = "pack"}; }

class Churn {
 public:
  explicit Churn(int seed) : random_(seed) {
    for (const Amount gpus : {1, 2, 4, 8}) profiles_.push_back(profile_of(gpu_shape(gpus)));
    PodShape shy = gpu_shape(1);
    shy.inter_pod_terms.push_back({.kind = InterPodTerm::Kind::AntiAffinity,
                                   .topology_key = kRack,
                                   .pods = {.labels = {{"shy", Operator::Exists}}}});
    profiles_.push_back(profile_of(shy, {{"shy", "yes"}}));
    veteran_.set_topology(network());
  }

  void change_something() {
    const std::string name = fmt::format("b{}-r{}-n{}", below(2), below(3), below(3));
    if (const size_t choice = below(10); choice < 3) {
      Node node = gpu_node(name, below(4) == 0 ? 4 : 8);
      if (below(6) == 0) node.taints.push_back({"sick"});
      if (below(6) == 0) node.labels.set(kRack, "moved");
      veteran_.set_node(nodes_[name] = node);
    } else if (choice < 4) {
      nodes_.erase(name);
      veteran_.remove_node(name);
    } else if (choice < 5) {
      occupy(++last_pod_, {name, profiles_[below(profiles_.size())]});
    } else if (!assigned_pods_.empty()) {
      const auto pod =
          std::next(assigned_pods_.begin(), static_cast<int>(below(assigned_pods_.size())));
      veteran_.remove_assigned_pod(static_cast<PodId>(pod->first));
      assigned_pods_.erase(pod);
    }
  }

  // The same gang stays in the queue until it fits, or for a few rounds. Returns whether it did.
  bool offer_gang() {
    if (!gang_ || below(8) == 0) {
      gang_ = random_gang();
      veteran_.set_workload(WorkloadId{1}, *gang_);
    }
    const std::map<int, std::string> placed = decide_and_bind(veteran_);
    EXPECT_EQ(placed, ask_a_novice());
    for (const auto& [pod, node] : placed) occupy(pod, {node, gang_->root.members[0].profile});
    if (placed.empty()) return false;
    veteran_.remove_workload(WorkloadId{1});
    gang_.reset();
    return true;
  }

  // Keeps a dozen gangs waiting, and decides in small steps. Returns how many started.
  int serve_backlog() {
    while (backlog_.size() < 12) {
      const Workload gang = random_gang();
      const auto id = static_cast<WorkloadId>(last_pod_);
      veteran_.set_workload(id, backlog_[id] = gang);
    }
    std::set<WorkloadId> started;
    for (engine::Decisions decisions{.next_deadline = {}}; decisions.next_deadline == Time{};) {
      decisions = veteran_.decide({}, 1 + static_cast<int64_t>(below(10)));
      for (const auto& [workload, pod, rank] : decisions.binds) {
        occupy(static_cast<int>(pod),
               {*veteran_.begin_bind(pod), backlog_.at(workload).root.members[0].profile});
        started.insert(workload);
      }
    }
    for (const WorkloadId id : started) veteran_.remove_workload(backlog_.extract(id).key());
    for (const auto& [id, gang] : backlog_) {
      gang_ = gang;
      EXPECT_TRUE(ask_a_novice().empty()) << "a gang that fits was left asleep";
    }
    if (!backlog_.empty()) veteran_.remove_workload(backlog_.extract(backlog_.begin()).key());
    return static_cast<int>(started.size());
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }

  Workload random_gang() {
    const int pods = 1 + static_cast<int>(below(4));
    const TopologyRequest request{TopologyRequest::Kind::Required, below(2) == 0 ? kRack : kBlock};
    last_pod_ += pods;
    return {
        .priority = static_cast<int>(below(3)),
        .root = pod_set(last_pod_ - pods + 1, pods, profiles_[below(profiles_.size())], request)};
  }

  void occupy(int pod, const AssignedPod& assigned_pod) {
    veteran_.set_assigned_pod(static_cast<PodId>(pod), assigned_pods_[pod] = assigned_pod);
  }

  std::map<int, std::string> ask_a_novice() const {
    engine::Engine novice(forgetful());
    novice.set_topology(network());
    for (const auto& [name, node] : nodes_) novice.set_node(node);
    for (const auto& [pod, assigned_pod] : assigned_pods_) {
      novice.set_assigned_pod(static_cast<PodId>(pod), assigned_pod);
    }
    novice.set_workload(WorkloadId{1}, *gang_);
    return decide_and_bind(novice);
  }

  std::mt19937 random_;
  std::vector<ProfileRef> profiles_;
  engine::Engine veteran_{forgetful()};
  std::map<std::string, Node> nodes_;
  std::map<int, AssignedPod> assigned_pods_;
  std::optional<Workload> gang_;
  std::map<WorkloadId, Workload> backlog_;
  int last_pod_ = 0;
};

TEST(Churn, HistoryLeavesNoTraceInDecisions) {
  int placed = 0;
  for (int seed = 0; seed < 30 && !HasFailure(); ++seed) {
    Churn churn(seed);
    for (int round = 0; round < 200 && !HasFailure(); ++round) {
      SCOPED_TRACE(fmt::format("seed {}, round {}", seed, round));
      churn.change_something();
      churn.change_something();
      placed += churn.offer_gang() ? 1 : 0;
    }
  }
  EXPECT_GT(placed, 1000);
}

TEST(Churn, NoGangThatFitsIsLeftAsleep) {
  int started = 0;
  for (int seed = 0; seed < 10 && !HasFailure(); ++seed) {
    Churn churn(seed);
    for (int round = 0; round < 200 && !HasFailure(); ++round) {
      SCOPED_TRACE(fmt::format("seed {}, round {}", seed, round));
      for (int change = 0; change < 3; ++change) churn.change_something();
      started += churn.serve_backlog();
    }
  }
  EXPECT_GT(started, 1000);
}

}  // namespace
}  // namespace muster::test
