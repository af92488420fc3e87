#include "service/informer.h"

#include <gmock/gmock.h>

#include "model/overloaded.h"

namespace muster::service {
namespace {

using testing::ElementsAre;

class FeedTest : public testing::Test {
 protected:
  formats::Value pod(const std::string& name) {
    return parser.parse(R"({"metadata":{"name":")" + name + R"("}})");
  }

  void list(const std::vector<std::string>& names) {
    informer.list_began();
    for (const std::string& name : names) informer.changed(pod(name));
    informer.list_ended();
  }

  std::vector<std::string> news() {
    std::vector<WatchEvent> taken;
    event_queue.take(taken);
    std::vector<std::string> words;
    words.reserve(taken.size());
    for (const WatchEvent& one : taken) {
      words.push_back(
          std::visit(Overloaded{[](const ObjectChanged& change) {
                                  return '+' + dialects::metadata_of(change.object).name;
                                },
                                [](const ObjectDeleted& change) {
                                  return '-' + dialects::metadata_of(change.object).name;
                                },
                                [](const SyncState& state) {
                                  return std::string(state.is_synced ? "current" : "stale");
                                },
                                [](Elected) { return std::string(); }},
                     one));
    }
    return words;
  }

  formats::JsonParser parser;
  EventQueue event_queue{[] {}};
  Informer informer{dialects::kinds()[0],
                    {[this](WatchEvent events) { event_queue.put(std::move(events)); }}};
};

TEST_F(FeedTest, WhatANewListLacksIsDeletedBeforeTheKindIsCurrentAgain) {
  list({"a", "b"});
  informer.changed(pod("c"));
  news();
  informer.interrupted("410");
  list({"b"});
  informer.resumed();
  EXPECT_THAT(news(), ElementsAre("stale", "stale", "+b", "-a", "-c", "stale", "current"));
}

TEST_F(FeedTest, ADeletionBringsItsLastStateAndANamelessObjectHarmsNoOther) {
  informer.changed(pod(""));
  informer.deleted(pod("a"));
  EXPECT_THAT(news(), ElementsAre("+a", "-a"));
}

}  // namespace
}  // namespace muster::service
