#include "dialects/muster/brake.h"

#include <algorithm>

#include <absl/strings/str_split.h>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

constexpr int64_t kBrakeFormat = 1;

void decode_own_part(const formats::Value& data, BrakeObject& brake) {
  check_format(data["format"], kBrakeFormat, brake.is_newer);
  const std::vector<std::string> in_force = absl::StrSplit(data["inForce"].text(), ',');
  for (const auto& [name, is_paused] : kPausable)
    brake.in_force.*is_paused = std::ranges::count(in_force, name) > 0;
  formats::JsonParser parser;
  const auto entries = [&](std::string_view key) {
    return data[key] ? parser.parse(data[key].text()).fields() : std::vector<formats::Value>();
  };
  for (const formats::Value& minute : entries("evicted"))
    brake.evicted[parse_time(minute.key()).value_or(Time{})] =
        decode_integer(minute, 0, INT32_MAX, 0);
  for (const formats::Value& entry : entries("crashes")) {
    brake.crashes[std::string(entry.key())] = {decode_int32(entry["count"], 1, INT16_MAX, 1),
                                               decode_time(entry["last"])};
  }
}

}  // namespace

BrakeObject decode_brake(const formats::Value& object) {
  BrakeObject brake{.metadata = decode_metadata(object, ResourceScope::Namespaced)};
  capture_error(brake.error, [&] { decode_own_part(object["data"], brake); });
  for (const auto& pausable : kPausable) {
    bool& is_paused = brake.pauses.*pausable.second = true;
    capture_error(brake.error, [&] {
      is_paused = decode_choice<bool>(object["data"], pausable.first,
                                      {{"", false}, {"Running", false}, {"Paused", true}});
    });
  }
  return brake;
}

std::string encode_brake(const BrakeObject& brake) {
  namespace json = boost::json;
  std::vector<std::string_view> in_force;
  for (const auto& [name, is_paused] : kPausable) {
    if (brake.in_force.*is_paused) in_force.push_back(name);
  }
  json::object evicted;
  for (const auto& [minute, accelerators] : brake.evicted)
    evicted[format_time(minute)] = accelerators;
  json::object crashes;
  for (const auto& [name, known] : brake.crashes)
    crashes[name] = {{"count", known.count}, {"last", format_time(known.last)}};
  const json::object data = {{"format", std::to_string(kBrakeFormat)},
                             {"inForce", fmt::format("{}", fmt::join(in_force, ","))},
                             {"evicted", json::serialize(evicted)},
                             {"crashes", json::serialize(crashes)}};
  return json::serialize(json::object{{"apiVersion", "v1"},
                                      {"kind", "ConfigMap"},
                                      {"metadata", json::object{{"name", kBrakeName}}},
                                      {"data", data}});
}

}  // namespace muster::dialects
