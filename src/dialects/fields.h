#pragma once

#include <array>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "formats/value.h"
#include "model/labels.h"
#include "model/node_rules.h"
#include "model/resources.h"
#include "model/time.h"

// Readers for the fields that many kinds share. All throw InputError.
namespace muster::dialects {

// The names of the taint effects, in the order of the enum Effect.
inline constexpr std::array kEffectNames = {"NoSchedule", "PreferNoSchedule", "NoExecute"};

bool equals_ignoring_case(std::string_view left, std::string_view right);

// Reads a field that must be one of the listed words, in any case. An absent field reads as "".
template <typename T>
T decode_choice(const formats::Value& parent, std::string_view key,
                std::initializer_list<std::pair<std::string_view, T>> choices) {
  const std::string word = parent[key].text();
  for (const auto& [name, choice] : choices) {
    if (equals_ignoring_case(word, name)) return choice;
  }
  throw formats::InputError(std::string(key) +
                            (word.empty() ? " is missing" : ": \"" + word + "\" is not known"));
}

// A whole number from `least` to `most`, or `absent`.
int64_t decode_integer(const formats::Value& value, int64_t least, int64_t most, int64_t absent);
int32_t decode_int32(const formats::Value& value, int32_t least, int32_t most, int32_t absent);

// Checks the format version of data that Muster stored. If it is above `known`, sets `is_newer` and
// throws InputError.
void check_format(const formats::Value& format, int64_t known, bool& is_newer);

// A quantity of 0 or more, such as 0.5 or 500m, or `absent`.
double decode_number(const formats::Value& value, double absent);
// Returns the epoch if the value is absent or is not a time.
Time decode_time(const formats::Value& value);
std::optional<Duration> decode_duration(const formats::Value& value);
// Reads a whole number of seconds, clamped to the range from 0 to INT32_MAX.
std::optional<Duration> decode_seconds(const formats::Value& value);
// The text of the first value that is present and not empty, or an empty string.
std::string first_nonempty(std::initializer_list<formats::Value> choices);
// Reads a list of strings, or a single string.
std::vector<std::string> decode_one_or_more(const formats::Value& value);
// The names of the mapping's fields that are not in `known`.
std::vector<std::string> fields_other_than(const formats::Value& map,
                                           std::initializer_list<std::string_view> known);

Operator decode_operator(const formats::Value& requirement);
std::vector<Taint> decode_taints(const formats::Value& list);
Labels decode_labels(const formats::Value& map);
// Limits the number of resource names, since each costs a column in the ledger or a cell in every
// queue.
void check_resource_count(std::ptrdiff_t names);
// Reads any number of resources. decode_resources and decode_amounts limit the number.
Amounts decode_any_amounts(const formats::Value& map);
Resources decode_resources(const formats::Value& map);
Amounts decode_amounts(const formats::Value& map);
Selector decode_equalities(const formats::Value& map);
Selector decode_label_selector(const formats::Value& selector);
NodeTerm decode_node_term(const formats::Value& term);
NodeSelector decode_node_selector(const formats::Value& selector);
std::optional<Effect> decode_effect(const formats::Value& parent);

// The condition of that type in `status.conditions`; absent if there is none.
formats::Value find_condition(const formats::Value& status, std::string_view type);
bool has_condition(const formats::Value& status, std::string_view type);

}  // namespace muster::dialects
