#include "dialects/core/index_set.h"

#include <algorithm>
#include <string>
#include <utility>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

namespace muster::dialects {

void IndexSet::add_listed(const formats::Value& list) {
  for (const absl::string_view run : absl::StrSplit(list.text(), ',', absl::SkipWhitespace())) {
    const std::pair<std::string, std::string> ends = absl::StrSplit(run, absl::MaxSplits('-', 1));
    int first = 0;
    int last = 0;
    if (!absl::SimpleAtoi(ends.first, &first) ||
        !absl::SimpleAtoi(ends.second.empty() ? ends.first : ends.second, &last) || last < first) {
      list.reject("expected indexes such as 1,3-5");
    }
    add(first, last);
  }
}

void IndexSet::add(int first, int last) {
  int64_t begin = first;
  int64_t end = int64_t{last} + 1;
  auto run = runs_.upper_bound(begin);
  if (run != runs_.begin() && std::prev(run)->second >= begin) --run;
  for (; run != runs_.end() && run->first <= end; run = runs_.erase(run)) {
    begin = std::min(begin, run->first);
    end = std::max(end, run->second);
    size_ -= run->second - run->first;
  }
  runs_.emplace(begin, end);
  size_ += end - begin;
}

void IndexSet::add(const IndexSet& other) {
  for (const auto& [first, end] : other.runs_)
    add(static_cast<int>(first), static_cast<int>(end - 1));
}

int64_t IndexSet::next_absent(int64_t index) const {
  const auto after = runs_.upper_bound(index);
  return after == runs_.begin() ? index : std::max(index, std::prev(after)->second);
}

}  // namespace muster::dialects
