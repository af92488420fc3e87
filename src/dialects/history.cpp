#include "dialects/history.h"

#include <algorithm>
#include <array>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;
using objects::Value;
using std::chrono::seconds;

constexpr int64_t kFormat = 1;
constexpr std::array<std::string_view, 4> kFates = {"Waiting", "Started", "Succeeded", "Failed"};

Fate decode_fate(const Value& word) {
  const auto* fate = std::ranges::find(kFates, word.text());
  if (fate == kFates.end())
    throw objects::InputError("outcomes: \"" + word.text() + "\" is no fate");
  return static_cast<Fate>(fate - kFates.begin());
}

void decode_data(const Value& data, History& history) {
  check_format(data["format"], kFormat, history.is_newer);
  objects::JsonParser parser;
  const auto entries = [&](std::string_view key) {
    return data[key] ? parser.parse(data[key].text()).fields() : std::vector<Value>();
  };
  for (const Value& entry : entries("outcomes")) {
    history.outcomes[std::string(entry.key())] = {decode_fate(entry["fate"]),
                                                  decode_time(entry["created"])};
  }
  for (const Value& entry : entries("runTimes")) {
    History::RunTimes times{.updated = decode_time(entry["updated"])};
    for (const Value& time : entry["seconds"].items()) {
      times.latest.emplace_back(seconds(decode_integer(time, 0, INT32_MAX, 0)));
    }
    if (!times.latest.empty()) history.run_times[std::string(entry.key())] = std::move(times);
  }
}

}  // namespace

History decode_history(const Value& object) {
  History history{.metadata = decode_metadata(object, Scope::Namespaced)};
  note_problem(history.problem, [&] { decode_data(object["data"], history); });
  return history;
}

std::map<std::string, std::string> encode_history(const History& history) {
  json::object outcomes;
  for (const auto& [name, outcome] : history.outcomes) {
    outcomes[name] = {{"fate", kFates.at(static_cast<size_t>(outcome.fate))},
                      {"created", format_time(outcome.created)}};
  }
  json::object run_times;
  for (const auto& [likeness, times] : history.run_times) {
    json::array latest;
    for (const Duration time : times.latest)
      latest.emplace_back(std::chrono::ceil<seconds>(time).count());
    run_times[likeness] = {{"seconds", std::move(latest)}, {"updated", format_time(times.updated)}};
  }
  return {{"format", std::to_string(kFormat)},
          {"outcomes", json::serialize(outcomes)},
          {"runTimes", json::serialize(run_times)}};
}

}  // namespace muster::dialects
