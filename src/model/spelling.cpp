#include "model/spelling.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <absl/strings/ascii.h>

namespace muster {
namespace {

size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : left) {
    size_t diagonal = row[0]++;
    for (size_t at = 0; at < right.size(); ++at) {
      const size_t cost = absl::ascii_tolower(letter) == absl::ascii_tolower(right[at]) ? 0 : 1;
      const size_t least = std::min({row[at] + 1, row[at + 1] + 1, diagonal + cost});
      diagonal = std::exchange(row[at + 1], least);
    }
  }
  return row.back();
}

}  // namespace

// A word that it begins counts as just close enough.
std::string did_you_mean(std::string_view typed, const std::vector<std::string>& known) {
  const size_t farthest = typed.size() < 4 ? 1 : std::max<size_t>(2, typed.size() / 4);
  const std::string* best = nullptr;
  size_t least = farthest + 1;
  for (const std::string& word : known) {
    const bool is_in_reach =
        std::max(word.size(), typed.size()) - std::min(word.size(), typed.size()) <= farthest;
    size_t distance = is_in_reach ? edit_distance(typed, word) : least;
    if (typed.size() >= 3 && word.starts_with(typed)) distance = std::min(distance, farthest);
    if (distance >= least) continue;
    least = distance;
    best = &word;
  }
  return best ? "; did you mean " + *best + '?' : "";
}

}  // namespace muster
