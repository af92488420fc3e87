#pragma once

#include <chrono>
#include <thread>
#include <type_traits>

#include <gmock/gmock.h>

namespace muster::test {

using testing::AssertionResult;

// Calls `look` until what it returns matches `expected`, which is a value or a matcher:
//
//   ASSERT_TRUE(eventually([&] { return api().list(kPod); }, SizeIs(2)));
//
// A failure prints the last value. The limit is generous because only a failing test waits for it.
[[nodiscard]] AssertionResult eventually(const auto& look, const auto& expected,
                                         std::chrono::seconds limit = std::chrono::seconds(90)) {
  using Seen = std::decay_t<decltype(look())>;
  static_assert(!std::is_same_v<Seen, bool>, "return what you look at, so that it can be printed");
  const auto matcher = testing::SafeMatcherCast<const Seen&>(expected);
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    const Seen& seen = look();
    if (matcher.Matches(seen)) return testing::AssertionSuccess();
    if (std::chrono::steady_clock::now() < deadline) continue;
    testing::StringMatchResultListener explanation;
    matcher.MatchAndExplain(seen, &explanation);
    return testing::AssertionFailure()
           << "waited " << limit.count() << " s for a value that "
           << testing::DescribeMatcher<const Seen&>(matcher) << ", and last saw "
           << testing::PrintToString(seen) << ' ' << explanation.str();
  }
}

// Joining two waits would turn their messages into "false". Assert each by itself.
void operator&&(const AssertionResult& first, const AssertionResult& second) = delete;

}  // namespace muster::test
