#include "dialects/catalog.h"

#include <gmock/gmock.h>

#include "formats/documents.h"

namespace muster::dialects {
namespace {

template <typename Type>
Type decode_kind(const std::string& yaml) {
  std::optional<Object> decoded;
  formats::read_documents(yaml, "test", [&](const formats::Value& object, const formats::Origin&) {
    decoded = find_kind(object)->decode(object);
  });
  return std::get<Type>(decoded.value());
}

std::string next_run(const std::string& schedule, const std::string& zone = "") {
  const Time friday = parse_time("2027-01-01T12:00:00Z").value();
  const Time next = CronSchedule(schedule, zone).next_after(friday);
  return next == kNever ? "never" : format_time(next);
}

TEST(CronSchedule, FindsTheNextRun) {
  EXPECT_EQ(next_run("*/20 * * * *"), "2027-01-01T12:20:00Z");
  EXPECT_EQ(next_run("0 12 * * *"), "2027-01-02T12:00:00Z");
  EXPECT_EQ(next_run("5  9-17/4 * * MON-wed"), "2027-01-04T09:05:00Z");
  EXPECT_EQ(next_run("0 0 15 * sun"), "2027-01-03T00:00:00Z");
  EXPECT_EQ(next_run("@Monthly"), "2027-02-01T00:00:00Z");
  EXPECT_EQ(next_run("0 0 29 feb ?"), "2028-02-29T00:00:00Z");
  EXPECT_EQ(next_run("0 0 31 2 *"), "never");
}

TEST(CronSchedule, RefusesNonsense) {
  for (const char* schedule : {"", "* * * *", "60 * * * *", "*/0 * * * *", "5-1 * * * *"})
    EXPECT_THROW(next_run(schedule), formats::InputError) << schedule;
  EXPECT_THROW(next_run("@daily", "../../etc/passwd"), formats::InputError);
}

std::string executor_memory(const std::string& application, const std::string& executor) {
  const auto spark = decode_kind<FrameworkJob>(
      "{apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, metadata: {name: a}, "
      "spec: {driver: {}, executor: {" +
      executor + "}, " + application + "}}");
  if (!spark.error.empty()) return spark.error;
  return format_amount(kMemory, spark.roles.at(1).pods.shape->requests[kMemory]);
}

TEST(SparkApplication, IsSizedAsSparkSizesItsPods) {
  EXPECT_EQ(executor_memory("", ""), "1408Mi");
  EXPECT_EQ(executor_memory("", "memory: 8G"), "9011Mi");
  EXPECT_EQ(executor_memory("type: Python", "memory: 8g"), "11468Mi");
  EXPECT_EQ(executor_memory("memoryOverheadFactor: '0.5'", "memory: 2048m"), "3Gi");
  EXPECT_EQ(executor_memory("", "memory: 1g, memoryOverhead: '1024'"), "2Gi");
  EXPECT_THAT(executor_memory("", "memory: lots"), testing::HasSubstr("is not a size"));
}

}  // namespace
}  // namespace muster::dialects
