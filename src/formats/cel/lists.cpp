#include <algorithm>

#include <fmt/format.h>

#include "formats/cel/functions.h"

namespace muster::cel {
namespace {

// `includes` accepts a scalar too, because a driver may turn a scalar attribute into a list.
CelValue includes(Arguments all) {
  const auto* list = std::get_if<CelList>(all.data());
  return list ? is_among(all[1], **list) : equal(all[0], all[1]);
}

CelValue join(Arguments all) {
  const std::string separator = all.size() > 1 ? text(all[1]) : "";
  std::string result;
  for (bool is_first = true; const CelValue& item : items(all[0])) {
    if (!is_first) result += separator;
    result += text(item);
    is_first = false;
  }
  return result;
}

int64_t cost_of_join(Arguments all) {
  return all.size() > 1 ? std::ssize(items(all[0])) * weight_of(all[1]) : 0;
}

CelValue slice(Arguments all) {
  const std::vector<CelValue>& list = items(all[0]);
  const int64_t start = integer(all[1]);
  const int64_t end = integer(all[2]);
  if (start < 0 || start > end || end > std::ssize(list))
    throw Error(fmt::format("a list of {} has no slice from {} to {}", list.size(), start, end));
  return list_of({list.begin() + start, list.begin() + end});
}

template <int Order>
CelValue extreme(Arguments all) {
  const std::vector<CelValue>& list = items(all[0]);
  if (list.empty()) throw Error("an empty list has no min or max");
  return *std::ranges::max_element(list, [](const CelValue& one, const CelValue& other) {
    return compare(other, one) == Order;
  });
}

// `min` and `max` may compare the largest item with every other.
int64_t cost_of_extreme(Arguments all) {
  int64_t heaviest = 0;
  for (const CelValue& item : items(all[0])) heaviest = std::max(heaviest, weight_of(item));
  return heaviest * std::ssize(items(all[0]));
}

CelValue sum(Arguments all) {
  const std::vector<CelValue>& list = items(all[0]);
  const bool is_decimal = !list.empty() && std::holds_alternative<double>(list[0]);
  CelValue total = is_decimal ? CelValue(0.0) : CelValue(int64_t{0});
  for (const CelValue& item : list) total = cel::apply("+", total, item);
  return total;
}

bool has_all(const CelValue& list, const CelValue& wanted) {
  const std::vector<CelValue>& known = items(list);
  return std::ranges::all_of(items(wanted),
                             [&](const CelValue& one) { return is_among(one, known); });
}

CelValue intersects(Arguments all) {
  const std::vector<CelValue>& known = items(all[0]);
  return std::ranges::any_of(items(all[1]),
                             [&](const CelValue& one) { return is_among(one, known); });
}

int64_t cost_of_sets(Arguments all) { return weight_of(all[0]) * std::ssize(items(all[1])); }

}  // namespace

std::vector<Function> list_functions() {
  return {
      {"includes", 2, 2, includes},
      {"join", 1, 2, join, cost_of_join},
      {"slice", 3, 3, slice},
      {"min", 1, 1, extreme<-1>, cost_of_extreme},
      {"max", 1, 1, extreme<1>, cost_of_extreme},
      {"sum", 1, 1, sum},
      {"sets.contains", 2, 2, [](Arguments a) -> CelValue { return has_all(a[0], a[1]); },
       cost_of_sets},
      {"sets.equivalent", 2, 2,
       [](Arguments a) -> CelValue { return has_all(a[0], a[1]) && has_all(a[1], a[0]); },
       cost_of_sets},
      {"sets.intersects", 2, 2, intersects, cost_of_sets},
  };
}

}  // namespace muster::cel
