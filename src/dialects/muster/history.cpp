#include "dialects/muster/history.h"

#include <algorithm>
#include <array>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;
using formats::Value;
using std::chrono::seconds;

constexpr int64_t kFormat = 1;
constexpr std::array<std::string_view, 4> kOutcomeNames = {"Waiting", "Started", "Succeeded",
                                                           "Failed"};

RunOutcome decode_outcome(const Value& word) {
  const auto* name = std::ranges::find(kOutcomeNames, word.text());
  if (name == kOutcomeNames.end())
    throw formats::InputError("outcomes: \"" + word.text() + "\" is no fate");
  return static_cast<RunOutcome>(name - kOutcomeNames.begin());
}

void decode_data(const Value& data, HistoryObject& history) {
  check_format(data["format"], kFormat, history.is_newer);
  formats::JsonParser parser;
  const auto entries = [&](std::string_view key) {
    return data[key] ? parser.parse(data[key].text()).fields() : std::vector<Value>();
  };
  for (const Value& entry : entries("outcomes")) {
    history.outcomes[std::string(entry.key())] = {decode_outcome(entry["fate"]),
                                                  decode_time(entry["created"])};
  }
  for (const Value& entry : entries("runTimes")) {
    HistoryObject::RunTimes times{.updated = decode_time(entry["updated"])};
    for (const Value& time : entry["seconds"].items()) {
      times.latest.emplace_back(seconds(decode_integer(time, 0, INT32_MAX, 0)));
    }
    if (!times.latest.empty()) history.run_times[std::string(entry.key())] = std::move(times);
  }
}

}  // namespace

HistoryObject decode_history(const Value& object) {
  HistoryObject history{.metadata = decode_metadata(object, ResourceScope::Namespaced)};
  capture_error(history.error, [&] { decode_data(object["data"], history); });
  return history;
}

std::map<std::string, std::string> encode_history(const HistoryObject& history) {
  json::object outcomes;
  for (const auto& [name, outcome] : history.outcomes) {
    outcomes[name] = {{"fate", kOutcomeNames.at(static_cast<size_t>(outcome.outcome))},
                      {"created", format_time(outcome.created)}};
  }
  json::object run_times;
  for (const auto& [runtime_key, times] : history.run_times) {
    json::array latest;
    for (const Duration time : times.latest)
      latest.emplace_back(std::chrono::ceil<seconds>(time).count());
    run_times[runtime_key] = {{"seconds", std::move(latest)},
                              {"updated", format_time(times.updated)}};
  }
  return {{"format", std::to_string(kFormat)},
          {"outcomes", json::serialize(outcomes)},
          {"runTimes", json::serialize(run_times)}};
}

}  // namespace muster::dialects
