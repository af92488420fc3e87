#include "service/views/json.h"

#include <algorithm>
#include <cstdint>

#include "scheduler/status/messages.h"

namespace muster::views {

boost::json::value encode_time(Time time) {
  return time == kNever ? boost::json::value() : boost::json::string(format_time(time));
}

boost::json::value encode_number(double number) {
  const auto whole = static_cast<int64_t>(std::min(number, 1e18));
  return static_cast<double>(whole) == number || number > 1e18 ? boost::json::value(whole) : number;
}

boost::json::value encode_thousandths(Amount thousandths) {
  return encode_number(static_cast<double>(thousandths) / kWholeCard);
}

boost::json::array encode_strings(std::span<const std::string> strings) {
  boost::json::array list(strings.begin(), strings.end());
  return list;
}

boost::json::array encode_suggestions(std::span<const engine::Suggestion> suggestions) {
  boost::json::array list;
  for (const engine::Suggestion& suggestion : suggestions)
    list.emplace_back(status::describe(suggestion));
  return list;
}

}  // namespace muster::views
