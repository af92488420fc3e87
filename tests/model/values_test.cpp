#include <gtest/gtest.h>

#include "model/intern_cache.h"
#include "model/labels.h"
#include "model/resources.h"
#include "model/shape_pool.h"
#include "model/timer_queue.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

TEST(Quantities, AreReadInEveryNotationAndRoundedUp) {
  for (const auto& [text, millicores] : std::initializer_list<std::pair<const char*, Amount>>{
           {"2", 2000}, {"0.5", 500}, {".5", 500}, {"500m", 500}, {"1n", 1}, {"1e-2", 10}}) {
    EXPECT_EQ(parse_amount(kCpu, text), millicores) << text;
  }
  for (const auto& [text, bytes] :
       std::initializer_list<std::pair<const char*, Amount>>{{"1.5Gi", 1'610'612'736},
                                                             {"129e6", 129'000'000},
                                                             {"1k", 1000},
                                                             {"1500m", 2},
                                                             {"9E", kMaxAmount},
                                                             {"1e999999", kMaxAmount},
                                                             {"0", 0}}) {
    EXPECT_EQ(parse_amount(kMemory, text), bytes) << text;
  }
  for (const char* text : {"", "-1", "1GB", "1 Gi", "1.2.3", "Gi", "1,5"}) {
    EXPECT_EQ(parse_amount(kMemory, text), std::nullopt) << text;
  }
}

TEST(Durations, AreReadAsPeopleTypeThem) {
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(parse_duration(" 1H 30M "), 90min);
  EXPECT_EQ(parse_duration("2d1h"), 49h);
  EXPECT_EQ(parse_duration("1.5"), 1500ms);
  for (const char* text : {"", "-1s", "soon", "1y", "inf", "nand", "999999d"}) {
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
  }
}

TEST(Selectors, TreatAnAbsentOrNonNumericLabelAsKubernetesDoes) {
  const Labels labels = {{"size", "10"}, {"model", "h100"}};
  EXPECT_TRUE(matches({{"zone", Operator::NotIn, {"a"}}}, labels));
  EXPECT_FALSE(matches({{"zone", Operator::In, {""}}}, labels));
  EXPECT_TRUE(matches({{"size", Operator::Gt, {"9"}}, {"zone", Operator::DoesNotExist}}, labels));
  EXPECT_FALSE(matches({{"size", Operator::Lt, {"10"}}}, labels));
  EXPECT_FALSE(matches({{"model", Operator::Lt, {"10"}}}, labels));
}

TEST(ShapePool, GivesEqualShapesOneAddressAndForgetsThem) {
  ShapePool pool;
  ShapeRef first = pool.intern({.requests = {{"cpu", 1}}});
  EXPECT_EQ(pool.intern({.requests = {{"cpu", 1}}}), first);
  EXPECT_NE(pool.intern({.requests = {{"cpu", 2}}}), first);
  first.reset();
  EXPECT_EQ(pool.size(), 0);
}

TEST(TimerQueue, HoldsOneTimeForEachKey) {
  TimerQueue<int> timer_queue;
  timer_queue.set(2, Time{1s});
  timer_queue.set(2, Time{5s});
  timer_queue.set(1, Time{5s});
  timer_queue.set_no_later_than(1, Time{9s});
  EXPECT_EQ(timer_queue.take_due(Time{4s}), std::nullopt);
  EXPECT_EQ(timer_queue.take_due(Time{5s}), 1);
  EXPECT_EQ(timer_queue.take_due(Time{5s}), 2);
  EXPECT_EQ(timer_queue.next_deadline(), kNever);
}

TEST(CopyOnWrite, AnEditLeavesItsCopiesAlone) {
  CopyOnWrite<std::string> first;
  EXPECT_EQ(*first, "");
  first.edit() = "a";
  CopyOnWrite<std::string> second = first;
  EXPECT_EQ(second.get(), first.get());
  second.edit() += "b";
  EXPECT_EQ(*first, "a");
  EXPECT_EQ(*second, "ab");
}

TEST(Labels, ShareWhatIsEqualAndStayWhatTheyWere) {
  InternCache<Labels::Entry> intern_cache;
  Labels first = {{"app", "a"}};
  Labels second = {{"index", "1"}, {"app", "a"}};
  first.intern(intern_cache);
  second.intern(intern_cache);
  EXPECT_EQ(first.find("app"), second.find("app"));
  second.set("app", "b");
  EXPECT_EQ(first, (Labels{{"app", "a"}}));
  EXPECT_EQ(second, (Labels{{"app", "b"}, {"index", "1"}}));
  EXPECT_LT(first, second);
}

TEST(Resources, KeepCountOfTheirAccelerators) {
  Resources requests = {{"cpu", 4000}, {"nvidia.com/gpu", 4}, {"google.com/tpu", 2}};
  EXPECT_EQ(requests.accelerators(), 6);
  requests.lower_to({{"nvidia.com/gpu", 1}});
  EXPECT_EQ(requests, (Resources{{"nvidia.com/gpu", 1}}));
  EXPECT_EQ(requests.times(3).accelerators(), 3);
}

}  // namespace
}  // namespace muster
