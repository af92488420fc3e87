#include "dialects/queue_sources.h"

#include <gmock/gmock.h>

#include "dialects/catalog.h"
#include "dialects/topology_source.h"

namespace muster::dialects {
namespace {

using testing::Contains;
using testing::ElementsAre;

Object volcano_queue(const std::string& name, volcano::VolcanoQueue::Spec spec = {},
                     const std::string& error = "") {
  return volcano::VolcanoQueue{{.name = name}, std::move(spec), error};
}

class QueueSourcesTest : public testing::Test {
 protected:
  std::optional<QueuePlacement> place(const QueueAnnotations& annotations, bool is_ours = true) {
    return sources.place({.ns = pod.ns,
                          .object = &pod,
                          .annotations = &annotations,
                          .names_our_scheduler = is_ours,
                          .has_pods = true});
  }

  std::optional<Blocker> blocker_in(const std::string& queue) {
    return place({.queue = queue}).value_or(QueuePlacement{}).blocker;
  }

  std::string queue_for(const QueueAnnotations& annotations) {
    return place(annotations).value_or(QueuePlacement{}).queue;
  }

  std::vector<std::string> queue_names() const {
    QueueForest forest;
    sources.build_tree(forest);
    std::vector<std::string> names;
    names.reserve(forest.queues.size());
    for (const Queue& queue : forest.queues) names.push_back(queue.name);
    return names;
  }

  ObjectMeta pod{"team", "pod"};
  Settings settings;
  QueueSources sources{settings};
};

TEST_F(QueueSourcesTest, ATreeAppearsWithItsFirstWorkload) {
  EXPECT_THAT(queue_names(), ElementsAre());
  EXPECT_EQ(queue_for({}), "volcano/default");
  EXPECT_TRUE(sources.take_growth());
  EXPECT_FALSE(sources.take_growth());
  EXPECT_THAT(queue_names(), ElementsAre("volcano/root", "volcano/default"));

  EXPECT_EQ(queue_for({.system = QueueAnnotations::System::YuniKorn}), "yunikorn/root.team");
  EXPECT_TRUE(sources.take_growth());
  EXPECT_THAT(queue_names(), Contains("yunikorn/root.team"));
}

TEST_F(QueueSourcesTest, AnotherSchedulersPodIsLeftAlone) {
  EXPECT_FALSE(place({}, false));
  EXPECT_FALSE(place({.system = QueueAnnotations::System::YuniKorn}, false));
}

TEST_F(QueueSourcesTest, ANamespaceChoosesTheDefaultQueue) {
  sources.set(volcano_queue("research"), true);
  const Object ns =
      Namespace{{.name = "team"}, {}, {{std::string(kVolcanoQueueAnnotation), "research"}}};
  EXPECT_TRUE(sources.set(ns, true));
  EXPECT_FALSE(sources.set(ns, true));
  EXPECT_EQ(queue_for({}), "volcano/research");
  EXPECT_TRUE(sources.set(ns, false));
  EXPECT_EQ(queue_for({}), "volcano/default");
}

TEST_F(QueueSourcesTest, OnlyAClosedQueueHoldsItsWorkloads) {
  sources.set(volcano_queue("shut", {.is_closed = true}), true);
  sources.set(volcano_queue("invalid", {}, "a bracket is not closed"), true);
  EXPECT_EQ(blocker_in("shut"), (Blocker{Blocker::Kind::Held, "its Volcano queue shut is closed"}));
  EXPECT_EQ(blocker_in("invalid"),
            (Blocker{Blocker::Kind::Misconfigured,
                     "its Volcano queue invalid is inactive: a bracket is not closed"}));
}

TEST(HyperNodes, BecomeATopologyAndLabelsOnTheirNodes) {
  const std::unique_ptr<TopologySource> source = make_topology_source();
  const std::string level = std::string(kTierPrefix) + "1";
  const Object leaf =
      volcano::HyperNode{.metadata = {.name = "leaf"}, .tier = 1, .members = {{.name = "n0"}}};
  source->set(leaf, true);
  EXPECT_EQ(source->recompute(), TopologySource::Change::Tiers);
  EXPECT_EQ(source->recompute(), TopologySource::Change::None);
  EXPECT_THAT(source->topology().levels, ElementsAre(level, kHostnameLabel));

  Node node{.name = "n0"};
  source->label(node);
  EXPECT_EQ(node.labels, (Labels{{level, "leaf"}}));
  source->unlabel(node);
  EXPECT_EQ(node.labels, Labels{});

  source->set(leaf, false);
  EXPECT_EQ(source->recompute(), TopologySource::Change::Tiers);
  EXPECT_THAT(source->topology().levels, ElementsAre());
}

}  // namespace
}  // namespace muster::dialects
