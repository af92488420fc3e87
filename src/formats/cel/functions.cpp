#include "formats/cel/functions.h"

#include <algorithm>
#include <map>

namespace muster::cel {
namespace {

CelValue size_of(Arguments all) {
  if (const auto* list = std::get_if<CelList>(all.data())) return std::ssize(**list);
  if (const auto* map = std::get_if<MapRef>(all.data())) return std::ssize((*map)->entries);
  return std::ranges::count_if(text(all[0]), [](char c) { return (c & 0xC0) != 0x80; });
}

const CelValue* content_of(const CelValue& value) {
  return as<Optional>(value, "an optional value").value.get();
}

CelValue value_of(Arguments all) {
  if (const CelValue* content = content_of(all[0])) return *content;
  throw Error("an optional value is absent");
}

// The functions that work on several types, or on optional values.
std::vector<Function> general_functions() {
  return {
      {"size", 1, 1, size_of},
      {"compareTo", 2, 2, [](Arguments a) -> CelValue { return compare(a[0], a[1]); }},
      {"isGreaterThan", 2, 2, [](Arguments a) -> CelValue { return compare(a[0], a[1]) > 0; }},
      {"isLessThan", 2, 2, [](Arguments a) -> CelValue { return compare(a[0], a[1]) < 0; }},
      {"optional.of", 1, 1, [](Arguments a) { return optional_of(a[0]); }},
      {"optional.none", 0, 0, [](Arguments) -> CelValue { return Optional{}; }},
      {"hasValue", 1, 1, [](Arguments a) -> CelValue { return content_of(a[0]) != nullptr; }},
      {"value", 1, 1, value_of},
      {"or", 2, 2, [](Arguments a) { return content_of(a[0]) ? a[0] : a[1]; }},
      {"orValue", 2, 2, [](Arguments a) { return content_of(a[0]) ? value_of(a) : a[1]; }},
  };
}

}  // namespace

const Function* find_function(std::string_view name, size_t arguments) {
  static const auto by_name = [] {
    std::map<std::string_view, Function> all;
    for (const auto group : {general_functions, conversion_functions, list_functions,
                             quantity_functions, string_functions, version_functions}) {
      for (const Function& function : group()) all.emplace(function.name, function);
    }
    return all;
  }();
  const auto known = by_name.find(name);
  if (known == by_name.end()) return nullptr;
  const Function& function = known->second;
  const bool fits = arguments >= function.fewest_arguments && arguments <= function.most_arguments;
  return fits ? &function : nullptr;
}

int64_t cost_of_search(Arguments all) {
  constexpr int64_t kComparisonsPerStep = 100;
  return weight_of(all[0]) * weight_of(all[1]) / kComparisonsPerStep;
}

}  // namespace muster::cel
