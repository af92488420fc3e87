#include "service/webhook/json_patch.h"

#include <algorithm>

#include <absl/strings/escaping.h>
#include <boost/json/serialize.hpp>

#include "dialects/json_edits.h"

namespace muster::webhook {

namespace json = boost::json;
using dialects::FieldKeys;

JsonPatch::JsonPatch(const formats::Value& object) : result_(dialects::copy_of(object)) {}

void JsonPatch::set(FieldKeys keys, More more, const json::value& value) {
  keys.insert(keys.end(), more.begin(), more.end());
  json::error_code error;
  const json::value* known = result_.find_pointer(dialects::json_pointer(keys), error);
  if (known && *known == value) return;
  json::value* parent = &result_;
  for (size_t depth = 1; depth <= keys.size(); ++depth) {
    const std::string pointer = dialects::json_pointer(std::span(keys).first(depth));
    json::value* child = result_.find_pointer(pointer, error);
    if (depth == keys.size() || !child || !child->is_structured()) {
      child = &dialects::mapping_at(*parent, {})[keys[depth - 1]];
      *child = depth == keys.size() ? value : json::object();
      steps_.push_back({{"op", "add"}, {"path", pointer}, {"value", *child}});
    }
    parent = child;
  }
}

void JsonPatch::append(FieldKeys keys, More more, const json::value& item) {
  keys.insert(keys.end(), more.begin(), more.end());
  json::array list = list_at(keys);
  if (std::ranges::count(list, item) == 0) list.push_back(item);
  set(std::move(keys), {}, list);
}

FieldKeys JsonPatch::item_with(FieldKeys list, std::string_view field, std::string_view value) {
  const json::array items = list_at(list);
  const auto* const found = std::ranges::find_if(items, [&](const json::value& item) {
    const json::value* own = item.is_object() ? item.get_object().if_contains(field) : nullptr;
    return own && *own == json::string(value);
  });
  if (found == items.end()) append(list, {}, json::object{{field, value}});
  list.push_back(std::to_string(found - items.begin()));
  return list;
}

json::array JsonPatch::list_at(const FieldKeys& keys) const {
  json::error_code error;
  const json::value* known = result_.find_pointer(dialects::json_pointer(keys), error);
  return known && known->is_array() ? known->get_array() : json::array();
}

std::string JsonPatch::result() const { return json::serialize(result_); }

std::string JsonPatch::answer(json::object response) const {
  if (!steps_.empty()) {
    response["patchType"] = "JSONPatch";
    response["patch"] = absl::Base64Escape(json::serialize(steps_));
  }
  return json::serialize(json::object{{"apiVersion", "admission.k8s.io/v1"},
                                      {"kind", "AdmissionReview"},
                                      {"response", std::move(response)}});
}

}  // namespace muster::webhook
