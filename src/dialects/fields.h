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

// Fields that many kinds share. All throw InputError.
namespace muster::dialects {

// In the order of the enum.
inline constexpr std::array kEffectNames = {"NoSchedule", "PreferNoSchedule", "NoExecute"};

bool equals_ignoring_case(std::string_view left, std::string_view right);

// One of a field's allowed words. An absent field is the word "".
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

// Of what Muster stores. For a later one it sets `is_newer`, and throws InputError.
void check_format(const formats::Value& format, int64_t known, bool& is_newer);

// A quantity of 0 or more, such as 0.5 or 500m, or `absent`.
double decode_number(const formats::Value& value, double absent);
// The epoch, if it is absent or is no time.
Time decode_time(const formats::Value& value);
std::optional<Duration> decode_duration(const formats::Value& value);
// A whole number of them, held to what fits in 32 bits.
std::optional<Duration> decode_seconds(const formats::Value& value);
// A list of texts, or one text in its place.
std::vector<std::string> decode_one_or_more(const formats::Value& value);
// The names of the mapping's other fields.
std::vector<std::string> fields_other_than(const formats::Value& map,
                                           std::initializer_list<std::string_view> known);

Operator decode_operator(const formats::Value& requirement);
std::vector<Taint> decode_taints(const formats::Value& list);
Labels decode_labels(const formats::Value& map);
// Each name costs a column in the ledger, or a cell in each queue.
void check_resource_count(std::ptrdiff_t names);
// However many there are. The next two check their number.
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
