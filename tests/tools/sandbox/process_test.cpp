#include "tools/sandbox/process.h"

#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <system_error>

#include <gmock/gmock.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/sandbox/programs.h"
#include "tools/sandbox/temporary_folder.h"

namespace muster::sandbox {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using testing::ThrowsMessage;

class ProcessTest : public testing::Test {
 protected:
  TemporaryFolder folder;
  std::filesystem::path log = folder.path() / "log";
};

TEST_F(ProcessTest, PassesArgumentsWithoutAShellAndLogsTheOutput) {
  Process echo({"/bin/echo", "$HOME; *"}, log);
  EXPECT_EQ(echo.wait(), 0);
  EXPECT_EQ(echo.log(), "$HOME; *\n");
}

TEST_F(ProcessTest, ReportsTheSignalThatEndedIt) {
  Process sleep({"/bin/sleep", "600"}, log);
  EXPECT_EQ(sleep.exit_code(), std::nullopt);
  sleep.signal(SIGTERM);
  EXPECT_EQ(sleep.wait(), 128 + SIGTERM);
}

TEST_F(ProcessTest, HasItsOwnGroupAndEndsWithItsObject) {
  pid_t pid = 0;
  {
    Process sleep({"/bin/sleep", "600"}, log);
    pid = sleep.pid();
    sleep.wait_until([&] { return getpgid(pid) == pid; });
  }
  EXPECT_EQ(getpgid(pid), -1);
}

TEST_F(ProcessTest, EndsWhenItsParentIsKilled) {
  // The orphan becomes our child, so that we can see how it ends.
  ASSERT_EQ(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
  if (fork() == 0) {
    Process orphan({"/bin/sh", "-c", "echo started; exec sleep 60"}, log);
    orphan.wait_until([&] { return !orphan.log().empty(); });
    raise(SIGKILL);
  }
  for (const char* who : {"the parent", "the orphan"}) {
    int status = 0;
    ASSERT_GT(::wait(&status), 0) << who;
    EXPECT_TRUE(testing::KilledBySignal(SIGKILL)(status)) << who;
  }
}

TEST_F(ProcessTest, AnEarlyExitGivesTheEndOfTheLog) {
  Process failing({"/bin/sh", "-c", "echo first; seq 100; echo no room >&2; exit 3"}, log);
  EXPECT_THAT(
      [&] { failing.wait_until([] { return false; }); },
      ThrowsMessage<std::runtime_error>(AllOf(StartsWith("sh exited with code 3"),
                                              EndsWith("100\nno room"), Not(HasSubstr("first")))));
}

TEST_F(ProcessTest, NamesAProgramThatCannotRun) {
  EXPECT_THAT([&] { Process({folder.path() / "absent"}, log); },
              ThrowsMessage<std::system_error>(EndsWith("absent: No such file or directory")));
}

TEST(Programs, AMissingOneSaysHowToGetIt) {
  EXPECT_EQ(find_program("sh").filename(), "sh");
  EXPECT_THAT([] { find_program("kube-absent"); },
              ThrowsMessage<MissingProgram>(
                  AllOf(StartsWith("kube-absent is neither"), HasSubstr("conda-forge"))));
}

}  // namespace
}  // namespace muster::sandbox
