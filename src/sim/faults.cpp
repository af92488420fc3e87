#include "sim/faults.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <random>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "dialects/fields.h"
#include "formats/table.h"
#include "sim/traces/trace.h"

namespace muster::sim {
namespace {

using formats::InputError;
using Faults = std::vector<NodeFault>;

constexpr double kSecondsPerDay = 86'400;
constexpr double kMostDays = kMaxTraceSeconds / kSecondsPerDay;
constexpr double kMostDrawnFaults = 1e6;

NodeFault fault_of(std::string node, double day, const std::string& type) {
  const bool begins = dialects::equals_ignoring_case(type, "fault_start");
  if (!begins && !dialects::equals_ignoring_case(type, "fault_end"))
    throw InputError(fmt::format("event_type: \"{}\" is neither fault_start nor fault_end", type));
  if (node.empty()) throw InputError("node_id is missing");
  if (std::isnan(day) || day < 0 || day > kMostDays)
    throw InputError("event_time must be a number of days from 0");
  return {from_seconds(day * kSecondsPerDay), std::move(node), begins};
}

// Reads the format of the InfiniteHBD trace: a JSON list, or the same fields as a table.
Faults read_trace(const std::filesystem::path& file) {
  Faults faults;
  const auto add = [&](const formats::Origin& origin, const auto& read) {
    try {
      faults.push_back(read());
    } catch (const InputError& error) {
      origin.reject(error.what());
    }
  };
  const std::string extension = absl::AsciiStrToLower(file.extension().string());
  const std::string text = formats::read_file(file);
  if (extension == ".csv" || extension == ".tsv") {
    const std::array<formats::Layout, 1> layouts = {{{"node_id", "event_time", "event_type"}}};
    formats::read_table(text, file, layouts, [&](size_t /*layout*/, const formats::TableRow& row) {
      const double day = row.required_number("event_time", kMostDays);
      add(row.origin(), [&] { return fault_of(row.text("node_id"), day, row.text("event_type")); });
    });
    return faults;
  }
  formats::read_documents(text, file, [&](const formats::Value& event, const auto& origin) {
    add(origin, [&] {
      double day = -1;
      if (!absl::SimpleAtod(event["event_time"].text(), &day)) day = -1;
      return fault_of(event["node_id"].text(), day, event["event_type"].text());
    });
  });
  return faults;
}

// Replaces std::shuffle, whose results differ between standard libraries: a seed must give the same
// run everywhere.
template <typename Item>
void shuffle(std::vector<Item>& items, std::mt19937_64& random) {
  for (size_t left = items.size(); left > 1; --left)
    std::swap(items[left - 1], items[random() % left]);
}

// Maps each node of the trace that the cluster lacks to a random cluster node that the trace does
// not name. Faults are dropped when no such node is left.
void map_to_cluster_nodes(Faults& faults, std::vector<std::string> nodes, std::mt19937_64& random,
                          std::vector<std::string>& notices) {
  std::set<std::string> named;
  for (const NodeFault& fault : faults) named.insert(fault.node);
  std::erase_if(nodes, [&](const std::string& node) { return named.erase(node) > 0; });
  std::vector<std::string> strangers(named.begin(), named.end());
  shuffle(nodes, random);
  shuffle(strangers, random);
  std::map<std::string, std::string> places;
  for (size_t index = 0; index < strangers.size(); ++index)
    places[strangers[index]] = index < nodes.size() ? nodes[index] : "";
  for (NodeFault& fault : faults) {
    if (const auto place = places.find(fault.node); place != places.end())
      fault.node = place->second;
  }
  std::erase_if(faults, [](const NodeFault& fault) { return fault.node.empty(); });
  if (strangers.empty()) return;
  notices.push_back(fmt::format(
      "the cluster lacks {} of the fault trace's nodes, and {} of them were dealt to its own",
      strangers.size(), std::min(strangers.size(), nodes.size())));
}

void draw_faults(const FaultSource& source, const std::vector<std::string>& nodes, Duration horizon,
                 std::mt19937_64& random, Faults& faults) {
  const double mean_gap = 1000 * kSecondsPerDay / source.rate;
  const double end = std::chrono::duration<double>(horizon).count();
  if (end / mean_gap * static_cast<double>(nodes.size()) > kMostDrawnFaults)
    throw InputError(fmt::format("--failure-rate would make over {} faults", kMostDrawnFaults));
  const auto gap = [&] {
    const double chance = std::ldexp(static_cast<double>(random() >> 11), -53);
    return -mean_gap * std::log1p(-chance);
  };
  const double repair = std::chrono::duration<double>(source.repair_time).count();
  for (const std::string& node : nodes) {
    double second = gap();
    while (second < end) {
      faults.push_back({from_seconds(second), node, true});
      faults.push_back({from_seconds(second + repair), node, false});
      second += repair + gap();
    }
  }
}

}  // namespace

Faults list_faults(const FaultSource& source, const std::vector<std::string>& nodes,
                   Duration horizon, std::vector<std::string>& notices) {
  std::mt19937_64 random(source.seed);
  Faults faults = source.trace.empty() ? Faults() : read_trace(source.trace);
  if (!source.trace.empty() && faults.empty()) notices.emplace_back("the fault trace is empty");
  map_to_cluster_nodes(faults, nodes, random, notices);
  if (source.rate > 0) draw_faults(source, nodes, horizon, random, faults);
  std::ranges::stable_sort(faults, {},
                           [](const NodeFault& one) { return std::pair(one.at, !one.begins); });
  return faults;
}

}  // namespace muster::sim
