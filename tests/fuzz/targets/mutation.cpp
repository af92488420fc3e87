#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>

#include "fuzz/targets/targets.h"

namespace muster::fuzz {
namespace {

struct Stretch {
  size_t begin = 0;
  size_t size = 0;
};

size_t below(size_t limit, std::mt19937& random) { return limit == 0 ? 0 : random() % limit; }

Stretch any_word(const std::string& text, std::mt19937& random) {
  size_t begin = below(text.size(), random);
  while (begin < text.size() && !absl::ascii_isalnum(text[begin])) ++begin;
  size_t end = begin;
  while (begin > 0 && absl::ascii_isalnum(text[begin - 1])) --begin;
  while (end < text.size() && absl::ascii_isalnum(text[end])) ++end;
  return {begin, end - begin};
}

Stretch any_number(const std::string& text, std::mt19937& random) {
  constexpr const char* kDigits = "0123456789";
  const size_t begin = text.find_first_of(kDigits, below(text.size(), random));
  if (begin == std::string::npos) return any_word(text, random);
  return {begin, std::min(text.find_first_not_of(kDigits, begin), text.size()) - begin};
}

// The value of a field in compact JSON.
Stretch any_value(const std::string& text, std::mt19937& random) {
  const size_t colon = text.find("\":", below(text.size(), random));
  if (colon == std::string::npos) return any_word(text, random);
  const size_t begin = colon + 2;
  size_t end = begin;
  bool is_quoted = false;
  for (int depth = 0; end < text.size(); ++end) {
    const char mark = text[end];
    is_quoted ^= mark == '"' && text[end - 1] != '\\';
    if (is_quoted) continue;
    depth += static_cast<int>(mark == '{' || mark == '[');
    depth -= static_cast<int>(mark == '}' || mark == ']');
    if (depth < 0 || (depth == 0 && mark == ',')) break;
  }
  return {begin, end - begin};
}

Stretch any_bytes(const std::string& text, std::mt19937& random) {
  const size_t begin = below(text.size(), random);
  return {begin, std::min(below(16, random), text.size() - begin)};
}

}  // namespace

std::string mutate(std::string text, std::span<const std::string> seeds, std::mt19937& random) {
  constexpr std::array kNumbers = {"0",
                                   "-1",
                                   "100000",
                                   "2147483647",
                                   "-2147483648",
                                   "4294967296",
                                   "9223372036854775807",
                                   "-9223372036854775808",
                                   "100000000000000000000",
                                   "1e308",
                                   "0.5",
                                   "nan",
                                   "inf"};
  constexpr std::array kValues = {"null",   "true", "[]",    "{}",     "[{}]",
                                  "[null]", "[[]]", R"("")", R"("x")", "7"};
  const auto put = [&](auto find, std::string_view other) {
    const Stretch place = find(text, random);
    return text.replace(place.begin, place.size, other);
  };
  const auto borrow = [&](auto find) {
    const std::string& seed = seeds[below(seeds.size(), random)];
    const Stretch place = find(seed, random);
    return put(find, seed.substr(place.begin, place.size));
  };
  switch (below(8, random)) {
    case 0:
    case 1:
      return put(any_number, kNumbers.at(below(kNumbers.size(), random)));
    case 2:
    case 3:
      return put(any_value, kValues.at(below(kValues.size(), random)));
    case 4:
      return put(any_value, std::string(300, '[') + std::string(300, ']'));
    case 5:
      return borrow(any_value);
    case 6:
      return borrow(any_word);
    default:
      return borrow(any_bytes);
  }
}

}  // namespace muster::fuzz
