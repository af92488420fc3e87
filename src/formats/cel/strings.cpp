#include <algorithm>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include "formats/cel/functions.h"

namespace muster::cel {
namespace {

constexpr int64_t kCostOfPattern = 10'000;
constexpr int64_t kCostOfMatchedByte = 100;

// CEL counts a string's positions in code points. This converts them to and from byte offsets.
class CodePoints {
 public:
  explicit CodePoints(std::string_view string) {
    for (size_t at = 0; at < string.size(); ++at) {
      if ((string[at] & 0xC0) != 0x80) offsets_.push_back(at);
    }
    offsets_.push_back(string.size());
  }

  int64_t size() const { return std::ssize(offsets_) - 1; }

  // The end of the string is a position too.
  size_t offset(int64_t index) const {
    if (index < 0 || index > size()) throw Error(fmt::format("index out of range: {}", index));
    return offsets_[index];
  }

  int64_t index(size_t offset) const {
    if (offset == std::string::npos) return -1;
    return std::ranges::lower_bound(offsets_, offset) - offsets_.begin();
  }

 private:
  std::vector<size_t> offsets_;
};

CelValue char_at(Arguments all) {
  const CodePoints points(text(all[0]));
  const int64_t index = integer(all[1]);
  const size_t start = points.offset(index);
  return text(all[0]).substr(start, points.offset(std::min(index + 1, points.size())) - start);
}

CelValue substring(Arguments all) {
  const CodePoints points(text(all[0]));
  const int64_t start = integer(all[1]);
  const int64_t end = all.size() > 2 ? integer(all[2]) : points.size();
  const size_t offset = points.offset(start);
  if (start > end) throw Error(fmt::format("a substring starts at {} and ends at {}", start, end));
  return text(all[0]).substr(offset, points.offset(end) - offset);
}

int64_t index_in_list(const std::vector<CelValue>& list, const CelValue& wanted, bool is_last) {
  int64_t found = -1;
  for (int64_t at = 0; at < std::ssize(list) && (is_last || found < 0); ++at) {
    if (equal(list[at], wanted)) found = at;
  }
  return found;
}

// `indexOf` and `lastIndexOf` are methods of both strings and lists.
template <bool IsLast>
CelValue index_of(Arguments all) {
  if (std::holds_alternative<CelList>(all[0]) && all.size() == 2)
    return index_in_list(items(all[0]), all[1], IsLast);
  const std::string& string = text(all[0]);
  const std::string& wanted = text(all[1]);
  const CodePoints points(string);
  size_t from = IsLast ? string.size() : 0;
  if (all.size() > 2) {
    from = points.offset(std::min(integer(all[2]), points.size()));
    if (from == string.size() && !wanted.empty()) return int64_t{-1};
  }
  return points.index(IsLast ? string.rfind(wanted, from) : string.find(wanted, from));
}

// The offsets of the first `most` occurrences that do not overlap, or of all if `most` is negative.
// The empty string occurs before each code point and at the end.
std::vector<size_t> occurrences(const std::string& string, const std::string& wanted,
                                int64_t most) {
  std::vector<size_t> found;
  for (size_t at = string.find(wanted); at != std::string::npos && std::ssize(found) != most;
       at = string.find(wanted, at + std::max<size_t>(wanted.size(), 1))) {
    if (!wanted.empty() || (string[at] & 0xC0) != 0x80) found.push_back(at);
  }
  return found;
}

CelValue replace(Arguments all) {
  const std::string& string = text(all[0]);
  const std::string& old_part = text(all[1]);
  const std::string& new_part = text(all[2]);
  std::string result;
  size_t done = 0;
  for (const size_t at : occurrences(string, old_part, all.size() > 3 ? integer(all[3]) : -1)) {
    result.append(string, done, at - done).append(new_part);
    done = at + old_part.size();
  }
  return result.append(string, done);
}

int64_t cost_of_replace(Arguments all) {
  return cost_of_search(all) + weight_of(all[0]) * weight_of(all[2]);
}

// When the number of parts is limited, the last part holds the rest of the string.
CelValue split(Arguments all) {
  const std::string& string = text(all[0]);
  const std::string& separator = text(all[1]);
  const int64_t most = all.size() > 2 ? integer(all[2]) : -1;
  if (most == 0 || (string.empty() && separator.empty())) return list_of({});
  std::vector<CelValue> parts;
  size_t done = 0;
  for (const size_t at : occurrences(string, separator, -1)) {
    if (std::ssize(parts) + 1 == most) break;
    if (separator.empty() && (at == 0 || at == string.size())) continue;
    parts.emplace_back(string.substr(done, at - done));
    done = at + separator.size();
  }
  parts.emplace_back(string.substr(done));
  return list_of(std::move(parts));
}

CelValue trim(Arguments all) {
  static const RE2 padded(R"((?s)[\s\v\x{85}\pZ]*(.*?)[\s\v\x{85}\pZ]*)");
  std::string inner;
  return RE2::FullMatch(text(all[0]), padded, &inner) ? inner : all[0];
}

// Leaves the first match in `found`, unless that is null.
bool search(Arguments all, re2::StringPiece* found) {
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(int64_t{256} << 10);
  const RE2 pattern(text(all[1]), options);
  if (!pattern.ok()) throw Error(pattern.error());
  const std::string& string = text(all[0]);
  return pattern.Match(string, 0, string.size(), RE2::UNANCHORED, found, found ? 1 : 0);
}

CelValue first_match(Arguments all) {
  re2::StringPiece found;
  return search(all, &found) ? std::string(found) : std::string();
}

int64_t cost_of_pattern(Arguments all) {
  return kCostOfPattern + kCostOfMatchedByte * weight_of(all[0]);
}

}  // namespace

std::vector<Function> string_functions() {
  return {
      {"startsWith", 2, 2,
       [](Arguments a) -> CelValue { return text(a[0]).starts_with(text(a[1])); }},
      {"endsWith", 2, 2, [](Arguments a) -> CelValue { return text(a[0]).ends_with(text(a[1])); }},
      {"contains", 2, 2,
       [](Arguments a) -> CelValue { return text(a[0]).find(text(a[1])) != std::string::npos; },
       cost_of_search},
      {"lowerAscii", 1, 1,
       [](Arguments a) -> CelValue { return absl::AsciiStrToLower(text(a[0])); }},
      {"upperAscii", 1, 1,
       [](Arguments a) -> CelValue { return absl::AsciiStrToUpper(text(a[0])); }},
      {"charAt", 2, 2, char_at},
      {"substring", 2, 3, substring},
      {"indexOf", 2, 3, index_of<false>, cost_of_search},
      {"lastIndexOf", 2, 3, index_of<true>, cost_of_search},
      {"replace", 3, 4, replace, cost_of_replace},
      {"split", 2, 3, split, cost_of_search},
      {"trim", 1, 1, trim},
      {"matches", 2, 2, [](Arguments a) -> CelValue { return search(a, nullptr); },
       cost_of_pattern},
      {"find", 2, 2, first_match, cost_of_pattern},
  };
}

}  // namespace muster::cel
