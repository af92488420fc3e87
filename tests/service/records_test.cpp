#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include "service/crash_handler.h"
#include "service/decision_log.h"
#include "support/eventually.h"
#include "tools/sandbox/temporary_folder.h"

namespace muster::service {
namespace {

// Far more than a log lets wait.
constexpr int64_t kFloodRecords = 3000;

void flood(DecisionLog& log) {
  const dialects::CreateEvent decision{.workload = "team/train", .note = std::string(10'000, 'x')};
  for (int64_t index = 0; index < kFloodRecords; ++index) log.add(decision, {});
}

TEST(DecisionLog, APipeThatNobodyReadsCostsOnlyTheRecordsThatAreCounted) {
  const sandbox::TemporaryFolder folder;
  const std::string pipe = folder.path() / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  DecisionLog log(pipe, false);
  flood(log);
  EXPECT_GT(log.dropped(), 0);

  const int reader = open(pipe.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  int64_t lines = 0;
  const auto read_or_dropped = [&] {
    std::array<char, 65536> bytes{};
    for (ssize_t size = 0; (size = read(reader, bytes.data(), bytes.size())) > 0;)
      lines += std::count(bytes.begin(), bytes.begin() + size, '\n');
    return lines + log.dropped();
  };
  EXPECT_TRUE(test::eventually(read_or_dropped, kFloodRecords));
  close(reader);
}

TEST(DecisionLog, AFullDiskStallsNeitherDecisionsNorTheExit) {
  DecisionLog log("/dev/full", false);
  flood(log);
  EXPECT_GT(log.dropped(), 0);
}

void crash_after_saying(const char* words) {
  const CrashHandler last([&] { std::fputs(words, stderr); });
  std::raise(SIGSEGV);
}

TEST(LastWords, AreSpokenOnACrashAndOnlyThen) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(crash_after_saying("farewell"), testing::KilledBySignal(SIGSEGV), "farewell");
  bool has_spoken = false;
  {
    const CrashHandler last([&] { has_spoken = true; });
  }
  EXPECT_FALSE(has_spoken);
}

}  // namespace
}  // namespace muster::service
