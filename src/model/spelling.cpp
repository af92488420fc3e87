#include "model/spelling.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <absl/strings/ascii.h>

namespace muster {
namespace {

// Swapping two adjacent characters counts as one edit.
size_t edit_distance(const std::string& left, const std::string& right) {
  std::vector<size_t> older;
  std::vector<size_t> last(right.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (size_t row = 0; row < left.size(); ++row) {
    std::vector<size_t> next = {row + 1};
    for (size_t at = 0; at < right.size(); ++at) {
      size_t least = std::min({next[at], last[at + 1], last[at]}) + 1;
      if (left[row] == right[at]) least = last[at];
      if (row > 0 && at > 0 && left[row] == right[at - 1] && left[row - 1] == right[at])
        least = std::min(least, older[at - 1] + 1);
      next.push_back(least);
    }
    older = std::exchange(last, std::move(next));
  }
  return last.back();
}

}  // namespace

// A known word of which `typed` is a prefix counts as just close enough.
std::string did_you_mean(std::string_view typed, const std::vector<std::string>& known) {
  constexpr size_t kLongestName = 253;  // the work grows with the square of the length
  if (typed.size() > kLongestName) return "";
  const size_t farthest = typed.size() < 4 ? 1 : std::max<size_t>(2, typed.size() / 4);
  const std::string lower = absl::AsciiStrToLower(std::string(typed));
  const std::string* best = nullptr;
  size_t least = farthest + 1;
  for (const std::string& word : known) {
    const bool is_in_reach =
        std::max(word.size(), typed.size()) - std::min(word.size(), typed.size()) <= farthest;
    size_t distance = is_in_reach ? edit_distance(lower, absl::AsciiStrToLower(word)) : least;
    if (typed.size() >= 3 && word.starts_with(typed)) distance = std::min(distance, farthest);
    if (distance >= least) continue;
    least = distance;
    best = &word;
  }
  return best ? "; did you mean " + *best + '?' : "";
}

}  // namespace muster
