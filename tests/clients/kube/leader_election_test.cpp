#include "clients/kube/leader_election.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "clients/kube/fake_transport.h"
#include "formats/value.h"

namespace muster::kube {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The API server's side of one Lease.
struct LeaseStore {
  Response answer(const Request& request) {
    if (request.method == "GET") return lease ? found() : Response{.status = 404};
    formats::JsonParser parser;
    const formats::Value sent = parser.parse(request.body);
    const bool current =
        request.method == "POST"
            ? !lease
            : lease && sent["metadata"]["resourceVersion"].text() == std::to_string(version);
    if (!current) return {.status = 409};
    set(sent["spec"].json());
    return found();
  }

  void set(const std::string& spec) {
    lease = spec;
    ++version;
  }

  Response found() const {
    return {.status = 200,
            .body = fmt::format(
                R"({{"metadata":{{"resourceVersion":"{}","labels":{{"a":"b"}}}},"spec":{}}})",
                version, *lease)};
  }

  Lease::Spec spec() const { return decode_lease(found().body).spec; }

  std::optional<std::string> lease;
  int version = 0;
};

class LeaderElectionTest : public testing::Test {
 protected:
  void start(ElectionOptions options = {"kube-system", "muster", "me"}) {
    election.emplace(
        transport, std::move(options),
        ElectionCallbacks{.won = [this] { calls.emplace_back("won"); },
                          .lost = [this](const std::string&) { calls.emplace_back("lost"); },
                          .failed = [this](const std::string& message) { failure = message; }});
  }

  void start_leading() {
    start();
    serve(0s);
    ASSERT_THAT(std::exchange(calls, {}), ElementsAre("won"));
  }

  void answer() {
    methods.push_back(transport.request().method);
    transport.finish(store.answer(transport.request()));
  }

  // Answers every request at once, for this long.
  void serve(Duration duration) {
    for (const Instant end = transport.now() + duration;; transport.advance(100ms)) {
      while (transport.has_request()) answer();
      if (transport.now() >= end) return;
    }
  }

  void other_renews(int second, int duration = 15) {
    store.set(fmt::format(R"({{"holderIdentity":"other","leaseDurationSeconds":{},)"
                          R"("renewTime":"1999-01-01T00:00:{:02}.000000Z","leaseTransitions":4}})",
                          duration, second));
  }

  void stop() {
    election->stop([this] { calls.emplace_back("stopped"); });
  }

  bool leads() const { return transport.now() < election->leads_until(); }

  FakeTransport transport;
  LeaseStore store;
  std::optional<LeaderElection> election;
  std::vector<std::string> calls;
  std::vector<std::string> methods;
  std::string failure;
};

TEST_F(LeaderElectionTest, CreatesAMissingLease) {
  start();
  const std::string leases = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases";
  EXPECT_EQ(transport.request().path, leases + "/muster");
  answer();
  EXPECT_EQ(transport.request().path, leases);
  EXPECT_FALSE(leads());
  answer();
  EXPECT_TRUE(leads());
  const std::string now = "2026-01-02T03:04:05.000000Z";
  EXPECT_EQ(store.spec(), (Lease::Spec{"me", 15s, now, now, 0}));
}

TEST_F(LeaderElectionTest, RenewsWithOneWriteThatKeepsTheMetadata) {
  start_leading();
  serve(5s);
  EXPECT_THAT(methods, ElementsAre("GET", "POST", "PUT", "PUT"));
  EXPECT_EQ(store.spec().acquire_time, "2026-01-02T03:04:05.000000Z");
  EXPECT_EQ(store.spec().renew_time, "2026-01-02T03:04:09.000000Z");
  serve(1min);
  EXPECT_THAT(calls, IsEmpty());
  transport.await_request();
  EXPECT_THAT(transport.request().body, HasSubstr(R"("labels":{"a":"b"})"));
}

TEST_F(LeaderElectionTest, WaitsWhileTheHolderRenewsWhateverItsClockSays) {
  start();
  for (int second = 0; second < 60; second += 10) {
    other_renews(second);
    serve(10s);
  }
  EXPECT_THAT(calls, IsEmpty());
}

TEST_F(LeaderElectionTest, TakesOverAfterTheHoldersOwnDuration) {
  other_renews(0, 40);
  start();
  serve(39s);
  EXPECT_FALSE(leads());
  serve(1s);
  EXPECT_TRUE(leads());
  EXPECT_EQ(store.spec().transitions, 5);
}

TEST_F(LeaderElectionTest, DeletingTheLeaseDoesNotMakeTwoLeaders) {
  other_renews(0);
  start();
  serve(1s);
  store.lease.reset();
  serve(13s);
  EXPECT_FALSE(leads());
  serve(2s);
  EXPECT_TRUE(leads());
}

TEST_F(LeaderElectionTest, LeaderRestoresADeletedLease) {
  start_leading();
  store.lease.reset();
  serve(20s);
  EXPECT_EQ(store.spec().holder, "me");
  EXPECT_THAT(calls, IsEmpty());
}

TEST_F(LeaderElectionTest, LosingARaceIsNoFailure) {
  start();
  answer();
  other_renews(0);
  serve(10s);
  EXPECT_THAT(calls, IsEmpty());
  EXPECT_EQ(failure, "");
}

TEST_F(LeaderElectionTest, RecognisesItsOwnWriteWhoseAnswerWasLost) {
  start();
  for (int round = 0; round < 2; ++round) {  // the first write, then a renewal
    while (transport.request().method == "GET") answer();
    store.answer(transport.request());
    transport.advance(5s);
    serve(0s);
    EXPECT_TRUE(leads());
    transport.await_request();
  }
  EXPECT_THAT(calls, ElementsAre("won"));
  EXPECT_EQ(store.spec().transitions, 0);
}

TEST_F(LeaderElectionTest, LeadershipCountsFromWhenTheWriteWasSent) {
  start();
  answer();
  const Instant sent = transport.now();
  transport.advance(4s);
  answer();
  EXPECT_EQ(election->leads_until(), sent + 10s);
}

TEST_F(LeaderElectionTest, LosesAtTheDeadlineWhileARequestHangs) {
  start_leading();
  transport.advance(10s - 1ms);
  EXPECT_TRUE(transport.has_request());
  EXPECT_THAT(calls, IsEmpty());
  transport.advance(1ms);
  EXPECT_THAT(calls, ElementsAre("lost"));
  EXPECT_TRUE(transport.is_idle());
}

TEST_F(LeaderElectionTest, LosesAsSoonAsItSeesAnotherHolder) {
  start_leading();
  other_renews(0);
  serve(4s);
  EXPECT_THAT(calls, ElementsAre("lost"));
  EXPECT_FALSE(leads());
}

TEST_F(LeaderElectionTest, PauseEndsLeadershipBeforeAnyCallbackRuns) {
  start_leading();
  transport.await_request();
  transport.pause(9s);
  EXPECT_FALSE(leads());
  answer();
  EXPECT_FALSE(leads());
  transport.advance(0s);
  EXPECT_THAT(calls, ElementsAre("lost"));
}

TEST_F(LeaderElectionTest, AnswerThatComesTooLateWinsNothing) {
  start();
  answer();
  transport.pause(11s);
  answer();
  EXPECT_THAT(calls, IsEmpty());
}

TEST_F(LeaderElectionTest, ReportsFailuresAndKeepsTrying) {
  start();
  transport.finish({.status = 403, .body = R"({"message":"forbidden"})"});
  EXPECT_EQ(failure, "Lease kube-system/muster: HTTP 403: forbidden");
  EXPECT_EQ(transport.await_request(), 2s);
  transport.finish({.status = 200, .body = "{}"});
  EXPECT_THAT(failure, HasSubstr("no resourceVersion"));
  serve(2s);
  EXPECT_TRUE(leads());
}

TEST_F(LeaderElectionTest, ReleasesOnStopEvenIfARenewalLandsLate) {
  start_leading();
  transport.await_request();
  const Request renewal = transport.request();
  stop();
  EXPECT_FALSE(leads());
  answer();
  store.answer(renewal);
  serve(10s);
  EXPECT_THAT(calls, ElementsAre("stopped"));
  EXPECT_EQ(store.spec().holder, "");
  EXPECT_EQ(store.spec().duration, 1s);

  start({"kube-system", "muster", "next"});
  serve(0s);
  EXPECT_TRUE(leads());
}

TEST_F(LeaderElectionTest, StopLeavesAnotherHolderAlone) {
  start_leading();
  other_renews(0);
  stop();
  serve(1s);
  EXPECT_THAT(calls, ElementsAre("stopped"));
  EXPECT_EQ(store.spec().holder, "other");
}

TEST_F(LeaderElectionTest, StandbyStopsWithoutARequest) {
  start();
  stop();
  transport.advance(0s);
  EXPECT_THAT(calls, ElementsAre("stopped"));
  EXPECT_TRUE(transport.is_idle());
}

TEST_F(LeaderElectionTest, StopEndsWhenTheServerIsGone) {
  start_leading();
  stop();
  transport.advance(5s);
  EXPECT_THAT(calls, ElementsAre("stopped"));
}

TEST_F(LeaderElectionTest, RefusesTimesThatAllowTwoLeaders) {
  EXPECT_THROW(start({"a", "b", "me", 10s, 10s, 2s}), std::invalid_argument);
  EXPECT_THROW(start({"a", "b", "me", 15s, 2s, 2s}), std::invalid_argument);
  EXPECT_THROW(start({"a", "b", ""}), std::invalid_argument);
}

}  // namespace
}  // namespace muster::kube
