#include "dialects/fields.h"

#include <algorithm>

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

namespace muster::dialects {
namespace {

using formats::Value;

void append_requirements(const Value& list, Selector& selector) {
  for (const Value& item : list.items()) {
    selector.push_back({item["key"].text(), decode_operator(item), item["values"].texts()});
  }
}

}  // namespace

bool equals_ignoring_case(std::string_view left, std::string_view right) {
  return absl::EqualsIgnoreCase({left.data(), left.size()}, {right.data(), right.size()});
}

int64_t decode_integer(const Value& value, int64_t least, int64_t most, int64_t absent) {
  const std::optional<int64_t> number = value.integer();
  if (!number) return absent;
  if (number < least) value.reject(fmt::format("must be at least {}, not {}", least, *number));
  if (number > most) value.reject(fmt::format("{} is over the limit of {}", *number, most));
  return *number;
}

int32_t decode_int32(const Value& value, int32_t least, int32_t most, int32_t absent) {
  return static_cast<int32_t>(decode_integer(value, least, most, absent));
}

double decode_number(const Value& value, double absent) {
  if (!value) return absent;
  double number = 0;
  if (absl::SimpleAtod(value.text(), &number) && number >= 0 && number <= kMaxAmount) return number;
  const std::optional<Amount> thousandths = parse_amount(kCpu, value.text());
  if (!thousandths)
    value.reject(fmt::format("must be a quantity of 0 or more, not {}", value.text()));
  return to_units(kCpu, *thousandths);
}

Time decode_time(const Value& value) { return parse_time(value.text()).value_or(Time{}); }

std::optional<Duration> decode_duration(const Value& value) {
  if (!value) return std::nullopt;
  const std::optional<Duration> duration = parse_duration(value.text());
  if (!duration)
    value.reject(fmt::format("\"{}\" is not a time such as 90s or 1h30m", value.text()));
  return duration;
}

std::optional<Duration> decode_seconds(const Value& value) {
  if (!value) return std::nullopt;
  return std::chrono::seconds(std::clamp<int64_t>(*value.integer(), 0, INT32_MAX));
}

std::string first_nonempty(std::initializer_list<Value> choices) {
  for (const Value& choice : choices) {
    if (std::string text = choice.text(); !text.empty()) return text;
  }
  return {};
}

std::vector<std::string> decode_one_or_more(const Value& value) {
  return value.is_array() || !value ? value.texts() : std::vector{value.text()};
}

std::vector<std::string> fields_other_than(const Value& map,
                                           std::initializer_list<std::string_view> known) {
  std::vector<std::string> others;
  for (const Value& field : map.fields()) {
    const auto is_it = [&](std::string_view name) {
      return equals_ignoring_case(name, field.key());
    };
    if (field && std::ranges::none_of(known, is_it)) others.emplace_back(field.key());
  }
  return others;
}

Operator decode_operator(const Value& requirement) {
  return decode_choice<Operator>(requirement, "operator",
                                 {{"In", Operator::In},
                                  {"NotIn", Operator::NotIn},
                                  {"Exists", Operator::Exists},
                                  {"DoesNotExist", Operator::DoesNotExist},
                                  {"Gt", Operator::Gt},
                                  {"Lt", Operator::Lt}});
}

std::vector<Taint> decode_taints(const Value& list) {
  std::vector<Taint> taints;
  for (const Value& taint : list.items()) {
    taints.push_back({taint["key"].text(), taint["value"].text(),
                      decode_effect(taint).value_or(Effect::NoSchedule)});
  }
  return taints;
}

Labels decode_labels(const Value& map) {
  std::vector<Labels::Entry> entries;
  for (const Value& label : map.fields()) entries.emplace_back(label.key(), label.text());
  return Labels(std::move(entries));
}

void check_resource_count(std::ptrdiff_t names) {
  constexpr std::ptrdiff_t kMaxResources = 1000;
  if (names > kMaxResources)
    throw formats::InputError(fmt::format("names over {} resources", kMaxResources));
}

Amounts decode_any_amounts(const Value& map) {
  Amounts amounts;
  for (const Value& entry : map.fields()) {
    if (!entry) continue;
    const std::string quantity = entry.text();
    const std::optional<Amount> amount = parse_amount(entry.key(), quantity);
    if (!amount)
      entry.reject(fmt::format("\"{}\" is not a quantity such as 2, 500m or 4Gi", quantity));
    amounts.insert_or_assign(std::string(entry.key()), *amount);
  }
  return amounts;
}

Amounts decode_amounts(const Value& map) {
  Amounts amounts = decode_any_amounts(map);
  check_resource_count(std::ssize(amounts));
  return amounts;
}

Resources decode_resources(const Value& map) { return Resources::of(decode_amounts(map)); }

Selector decode_equalities(const Value& map) {
  Selector selector;
  for (const auto& [key, value] : decode_labels(map))
    selector.push_back({key, Operator::In, {value}});
  return selector;
}

Selector decode_label_selector(const Value& selector) {
  Selector requirements = decode_equalities(selector["matchLabels"]);
  append_requirements(selector["matchExpressions"], requirements);
  return requirements;
}

NodeTerm decode_node_term(const Value& term) {
  NodeTerm decoded;
  append_requirements(term["matchExpressions"], decoded.labels);
  append_requirements(term["matchFields"], decoded.name);
  for (const Requirement& field : decoded.name) {
    if (field.key != "metadata.name") term["matchFields"].reject("only metadata.name is known");
  }
  return decoded;
}

NodeSelector decode_node_selector(const Value& selector) {
  NodeSelector terms;
  for (const Value& item : selector["nodeSelectorTerms"].items()) {
    // An empty term matches no node.
    if (NodeTerm term = decode_node_term(item); term != NodeTerm{})
      terms.push_back(std::move(term));
  }
  return terms;
}

std::optional<Effect> decode_effect(const Value& parent) {
  return decode_choice<std::optional<Effect>>(parent, "effect",
                                              {{"", std::nullopt},
                                               {"NoSchedule", Effect::NoSchedule},
                                               {"PreferNoSchedule", Effect::PreferNoSchedule},
                                               {"NoExecute", Effect::NoExecute}});
}

Value find_condition(const Value& status, std::string_view type) {
  for (const Value& condition : status["conditions"].items()) {
    if (equals_ignoring_case(condition["type"].text(), type)) return condition;
  }
  return {};
}

bool has_condition(const Value& status, std::string_view type) {
  return equals_ignoring_case(find_condition(status, type)["status"].text(), "True");
}

void check_format(const formats::Value& format, int64_t known, bool& is_newer) {
  is_newer = format.integer() > known;
  if (!is_newer) return;
  format.reject(fmt::format(
      "it was written by a later version of Muster, in format {}; this one reads up to {}",
      format.text(), known));
}

}  // namespace muster::dialects
