#include "live/feed.h"

#include <gmock/gmock.h>

#include "model/overloaded.h"

namespace muster::live {
namespace {

using testing::ElementsAre;

class FeedTest : public testing::Test {
 protected:
  objects::Value pod(const std::string& name) {
    return parser.parse(R"({"metadata":{"name":")" + name + R"("}})");
  }

  void list(const std::vector<std::string>& names) {
    feed.list_began();
    for (const std::string& name : names) feed.changed(pod(name));
    feed.list_ended();
  }

  std::vector<std::string> news() {
    std::vector<News> taken;
    inbox.take(taken);
    std::vector<std::string> words;
    words.reserve(taken.size());
    for (const News& one : taken) {
      words.push_back(std::visit(
          Overloaded{
              [](const Changed& change) { return '+' + dialects::metadata_of(change.object).name; },
              [](const Deleted& change) { return '-' + dialects::metadata_of(change.object).name; },
              [](const Currency& state) {
                return std::string(state.current ? "current" : "stale");
              },
              [](Elected) { return std::string(); }},
          one));
    }
    return words;
  }

  objects::JsonParser parser;
  Inbox inbox{[] {}};
  Feed feed{dialects::kinds()[0], {[this](News news) { inbox.put(std::move(news)); }}};
};

TEST_F(FeedTest, WhatANewListLacksIsDeletedBeforeTheKindIsCurrentAgain) {
  list({"a", "b"});
  feed.changed(pod("c"));
  news();
  feed.interrupted("410");
  list({"b"});
  feed.resumed();
  EXPECT_THAT(news(), ElementsAre("stale", "stale", "+b", "-a", "-c", "stale", "current"));
}

TEST_F(FeedTest, ADeletionBringsItsLastStateAndANamelessObjectHarmsNoOther) {
  feed.changed(pod(""));
  feed.deleted(pod("a"));
  EXPECT_THAT(news(), ElementsAre("+a", "-a"));
}

}  // namespace
}  // namespace muster::live
