#include "clients/kube/reflector.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "clients/kube/fake_transport.h"
#include "support/recording_sink.h"

namespace muster::kube {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr const char* kFirstPage = "/api/v1/pods?limit=128";

std::string object(const std::string& name, const std::string& version) {
  return fmt::format(R"({{"metadata":{{"name":"{}","resourceVersion":"{}"}}}})", name, version);
}

Response page(const std::string& name, const std::string& version, const std::string& next = "") {
  return {.status = 200,
          .body = fmt::format(
              R"({{"metadata":{{"resourceVersion":"{}","continue":"{}"}},"items":[{}]}})", version,
              next, name.empty() ? "" : object(name, "1"))};
}

std::string event(const std::string& type, const std::string& body) {
  return fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, body);
}

class ReflectorTest : public testing::Test {
 protected:
  void start(std::vector<std::string> paths = {"/api/v1/pods"}) {
    reflector.emplace(transport, std::move(paths), sink, 1);
  }

  // Leaves a watch from version 10 that has been open for a while.
  void start_watching(std::vector<std::string> paths = {"/api/v1/pods"}) {
    start(std::move(paths));
    transport.finish(page("a", "10"));
    transport.feed("");
    transport.advance(5s);
    sink.take();
  }

  std::string next_path() {
    transport.await_request();
    return transport.request().path;
  }

  FakeTransport transport;
  tests::RecordingSink sink;
  std::optional<Reflector> reflector;
};

TEST_F(ReflectorTest, ListsInPagesAndThenWatches) {
  start({"/api/v1/pods?labelSelector=x"});
  EXPECT_EQ(next_path(), "/api/v1/pods?labelSelector=x&limit=128");
  transport.finish(page("a", "10", "n/+="));
  EXPECT_EQ(next_path(), "/api/v1/pods?labelSelector=x&limit=128&continue=n%2F%2B%3D");
  transport.finish(page("", "10", "more"));
  transport.finish(page("b", "10"));
  EXPECT_THAT(next_path(), HasSubstr("x&watch=1&resourceVersion=10&allowWatchBookmarks=true&"));

  transport.feed(event("ADDED", object("c", "11")) + event("MODIFIED", object("a", "12")) +
                 event("DELETED", object("b", "13")));
  transport.advance(5s);
  EXPECT_THAT(sink.take(), ElementsAre("began", "+a", "+b", "ended", "+c", "+a", "-b"));
}

TEST_F(ReflectorTest, ALongListHasLargerPagesUpToSomeMegabytes) {
  const auto second_page = [this](int remaining, size_t object_bytes) {
    transport.finish(
        {.status = 200,
         .body = fmt::format(
             R"({{"metadata":{{"resourceVersion":"1","continue":"n","remainingItemCount":{}}},)"
             R"("items":[{}]}})",
             remaining, object(std::string(object_bytes, 'a'), "1"))});
    return next_path();
  };
  start();
  EXPECT_THAT(second_page(1'000, 10), HasSubstr("limit=128&"));
  start();
  EXPECT_THAT(second_page(31'999, 10), HasSubstr("limit=1000&"));
  reflector->relist();
  EXPECT_THAT(second_page(14'999, 10), HasSubstr("limit=5000&"));
  start();
  EXPECT_THAT(second_page(1'000'000, 32'000), HasSubstr("limit=261&"));
}

TEST_F(ReflectorTest, AnOptionalKindThatMayNoLongerBeWatchedCountsAsEmpty) {
  sink.is_optional = true;
  start_watching();
  transport.finish({.status = 403});
  EXPECT_EQ(next_path(), kFirstPage);
  transport.finish({.status = 403});
  EXPECT_THAT(sink.take(), ElementsAre("began", "ended"));
}

TEST_F(ReflectorTest, ExpiredContinueTokenStartsTheListOver) {
  start();
  transport.finish(page("a", "10", "next"));
  transport.finish({.status = 410});
  EXPECT_EQ(next_path(), kFirstPage);
  transport.finish(page("b", "20"));
  transport.feed("");
  transport.advance(1s);
  EXPECT_THAT(sink.take(),
              ElementsAre("began", "+a", "interrupted", "began", "+b", "ended", "resumed"));
}

TEST_F(ReflectorTest, BrokenPageIsAskedForAgain) {
  start();
  transport.finish(page("a", "10", "next"));
  transport.feed(R"({"items":[)");
  transport.finish({.error = "reset"});
  EXPECT_THAT(next_path(), HasSubstr("continue=next"));
  transport.finish(page("b", "10"));
  EXPECT_THAT(sink.take(), ElementsAre("began", "+a", "interrupted", "+b", "ended"));
}

TEST_F(ReflectorTest, AnswerThatIsNoListDoesNotEmptyTheSink) {
  start();
  for (const char* body : {"<html>", "{}", "[]", R"({"items":3})"}) {
    transport.finish({.status = 200, .body = body});
    EXPECT_THAT(sink.take(), ElementsAre("interrupted")) << body;
    EXPECT_EQ(next_path(), kFirstPage);
  }
}

TEST_F(ReflectorTest, OversizedPageIsAskedForInSmallerOnes) {
  start();
  const std::string flood(Reflector::kMaxPageBytes + 1, ' ');
  for (const char* limit : {"16", "2", "1"}) {
    transport.feed(flood);
    EXPECT_EQ(next_path(), fmt::format("/api/v1/pods?limit={}", limit));
  }
  transport.feed(flood);
  EXPECT_EQ(sink.message, "/api/v1/pods: a page is over 32 MiB");
}

TEST_F(ReflectorTest, WaitsAsLongAsTheServerAsks) {
  start();
  transport.finish({.status = 429, .retry_after = 9s});
  EXPECT_EQ(transport.await_request(), 9s);
  transport.finish(page("a", "10"));
  transport.feed(event("ERROR", R"({"code":429,"details":{"retryAfterSeconds":8}})"));
  EXPECT_EQ(transport.await_request(), 8s);
  EXPECT_THAT(next_path(), HasSubstr("watch=1"));
}

TEST_F(ReflectorTest, KeepsTryingWhileUnauthorized) {
  start();
  for (const Duration least : {800ms, 1600ms, 3200ms}) {
    transport.finish({.status = 401, .body = R"({"message":"Unauthorized"})"});
    EXPECT_GE(transport.await_request(), least);
  }
  EXPECT_EQ(sink.message, "/api/v1/pods: HTTP 401: Unauthorized");
}

TEST_F(ReflectorTest, LinesMaySplitAnywhere) {
  start_watching();
  const std::string two = event("ADDED", object("b", "11")) + event("DELETED", object("a", "12"));
  for (size_t size = 1; size <= two.size(); ++size) {
    for (size_t at = 0; at < two.size(); at += size) transport.feed(two.substr(at, size));
    ASSERT_THAT(sink.take(), ElementsAre("+b", "-a")) << size;
  }
}

TEST_F(ReflectorTest, ReadsAnObjectOfSeveralMegabytes) {
  start_watching();
  const std::string name(3 << 20, 'x');
  const std::string line = event("ADDED", object(name, "11"));
  for (size_t at = 0; at < line.size(); at += 16384) transport.feed(line.substr(at, 16384));
  EXPECT_TRUE(sink.take() == std::vector{fmt::format("+{}", name)});
}

TEST_F(ReflectorTest, EndlessLineEndsTheWatch) {
  start_watching();
  transport.feed(std::string(Reflector::kMaxLineBytes + 1, 'x'));
  EXPECT_EQ(sink.message, "/api/v1/pods: an event is over 30 MiB");
  EXPECT_EQ(next_path(), kFirstPage);
}

TEST_F(ReflectorTest, CleanEndResumesAtOnceFromTheBookmark) {
  start_watching();
  transport.feed(event("BOOKMARK", object("", "42")));
  transport.finish({.status = 200});
  EXPECT_EQ(transport.await_request(), 0s);
  EXPECT_THAT(next_path(), HasSubstr("resourceVersion=42&"));
  EXPECT_THAT(sink.take(), IsEmpty());
}

TEST_F(ReflectorTest, BrokenWatchResumesAfterTheLastWholeEvent) {
  start_watching();
  transport.feed(event("ADDED", object("b", "11")) + R"({"type":"ADD)");
  transport.finish({.error = "reset"});
  EXPECT_THAT(next_path(), HasSubstr("resourceVersion=11&"));
  transport.advance(5s);
  EXPECT_THAT(sink.take(), ElementsAre("+b", "interrupted"));

  transport.feed(event("ADDED", object("c", "12")));
  transport.advance(1s);
  EXPECT_THAT(sink.take(), ElementsAre("+c", "resumed"));
}

TEST_F(ReflectorTest, WatchThatOpensOnlyToFailDoesNotResume) {
  start_watching();
  transport.finish({.error = "reset"});
  transport.await_request();
  transport.feed("");
  transport.advance(10ms);
  transport.feed(event("ERROR", R"({"code":410})"));
  transport.advance(10s);
  EXPECT_THAT(sink.take(), ElementsAre("interrupted", "interrupted"));
}

TEST_F(ReflectorTest, UnusableVersionCausesAList) {
  const std::string too_large =
      R"({"code":504,"details":{"causes":[{"reason":"ResourceVersionTooLarge"}]}})";
  const std::vector<Response> answers = {
      {.status = 410},
      {.status = 504, .body = too_large},
      {.status = 200, .body = event("ERROR", too_large)},
      {.status = 200, .body = event("ERROR", R"({"code":410})") + event("ADDED", object("b", "9"))},
      {.status = 200, .body = "not JSON\n"},
      {.status = 200, .body = event("ADDED", "{}")}};
  for (const Response& answer : answers) {
    start_watching();
    transport.finish(answer);
    EXPECT_EQ(next_path(), kFirstPage) << answer.body;
    EXPECT_THAT(sink.take(), ElementsAre("interrupted")) << answer.body;
  }
}

TEST_F(ReflectorTest, WatchThatOutlastsItsTimeIsReplaced) {
  start_watching();
  const Request watch = transport.request();
  const std::chrono::seconds asked(std::stoi(watch.path.substr(watch.path.rfind('=') + 1)));
  EXPECT_GE(asked, 60s);
  EXPECT_LE(asked, 120s);
  transport.advance(asked);
  EXPECT_THAT(sink.take(), IsEmpty());
  transport.advance(1min);
  EXPECT_THAT(sink.take(), ElementsAre("interrupted"));
  EXPECT_THAT(next_path(), HasSubstr("resourceVersion=10&"));
}

TEST_F(ReflectorTest, BacksOffUntilAWatchLasts) {
  start();
  transport.finish(page("a", "10"));
  for (const Duration least : {800ms, 1600ms, 3200ms}) {
    transport.finish({.status = 200});
    EXPECT_GE(transport.await_request(), least);
  }
  transport.feed("");
  transport.advance(5s);
  transport.finish({.error = "reset"});
  EXPECT_LE(transport.await_request(), 1s);
}

TEST_F(ReflectorTest, MissingCollectionIsEmptyUntilOneVersionAppears) {
  start({"/apis/x/v2/things", "/apis/x/v1/things"});
  for (int probe = 0; probe < 3; ++probe) {
    transport.finish({.status = 404});
    transport.finish({.status = 404});
    EXPECT_EQ(transport.await_request(), 3s);
  }
  EXPECT_THAT(sink.take(), ElementsAre("began", "ended"));

  EXPECT_THAT(next_path(), StartsWith("/apis/x/v2/things?limit"));
  transport.finish({.status = 404});
  transport.finish(page("a", "10"));
  EXPECT_THAT(next_path(), StartsWith("/apis/x/v1/things?watch"));
  EXPECT_THAT(sink.take(), ElementsAre("began", "+a", "ended"));
}

TEST_F(ReflectorTest, ThrottledProbeIsNoInterruption) {
  start({"/apis/x/v1/things"});
  transport.finish({.status = 404});
  transport.await_request();
  transport.finish({.status = 429, .retry_after = 4s});
  EXPECT_EQ(transport.await_request(), 4s);
  transport.finish(page("a", "10"));
  EXPECT_THAT(sink.take(), ElementsAre("began", "ended", "began", "+a", "ended"));
}

TEST_F(ReflectorTest, RemovedCollectionBecomesEmpty) {
  start_watching({"/apis/x/v1/things"});
  transport.finish({.status = 200});
  transport.finish({.status = 404});
  transport.await_request();
  transport.finish({.status = 404});
  EXPECT_THAT(sink.take(), ElementsAre("interrupted", "began", "ended", "resumed"));
}

TEST_F(ReflectorTest, CoreCollectionIsNeverTakenForMissing) {
  start();
  transport.finish({.status = 404});
  EXPECT_THAT(sink.take(), ElementsAre("interrupted"));
}

TEST_F(ReflectorTest, RelistReplacesTheWatch) {
  start_watching();
  reflector->relist();
  EXPECT_EQ(transport.request().path, kFirstPage);
  transport.finish(page("b", "20"));
  EXPECT_THAT(sink.take(), ElementsAre("began", "+b", "ended"));
}

TEST_F(ReflectorTest, AShortWatchThatBroughtNewsIsReopenedAtOnce) {
  start();
  transport.finish(page("a", "10"));
  sink.take();
  transport.finish({.status = 200, .body = event("ADDED", object("b", "11"))});
  EXPECT_THAT(transport.request().path, HasSubstr("watch=1&resourceVersion=11&"));
  EXPECT_THAT(sink.take(), ElementsAre("+b"));
}

TEST_F(ReflectorTest, ABusyWatchCatchesUpWithNoList) {
  start_watching();
  reflector->catch_up();
  transport.finish_newest(page("a", "100"));
  for (const char* version : {"11", "99", "101", "102"}) {
    transport.advance(200ms);
    transport.feed(event("MODIFIED", object(version, version)));
  }
  transport.advance(5s);
  EXPECT_THAT(sink.take(), ElementsAre("+11", "+99", "+101", "caught up", "+102"));
}

TEST_F(ReflectorTest, CatchesUpByAListWhereTheWatchCannotShowIt) {
  for (const Response& answer : {page("a", "100"), page("a", "opaque"), Response{.status = 500}}) {
    start_watching();
    reflector->catch_up();
    transport.finish_newest(answer);
    transport.advance(1s);
    EXPECT_EQ(transport.request().path, kFirstPage);
    EXPECT_THAT(sink.take(), IsEmpty());
  }
}

TEST_F(ReflectorTest, RelistOfAMissingCollectionEndsToo) {
  start({"/apis/x/v1/things"});
  transport.finish({.status = 404});
  reflector->relist();
  transport.finish({.status = 404});
  EXPECT_THAT(sink.take(), ElementsAre("began", "ended", "began", "ended"));
}

TEST_F(ReflectorTest, LeavesNothingBehind) {
  start_watching();
  reflector.reset();
  EXPECT_TRUE(transport.is_idle());
}

}  // namespace
}  // namespace muster::kube
