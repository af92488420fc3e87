#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "formats/value.h"
#include "tools/discovery/discovered_topology.h"

namespace muster::discovery {
namespace {

using formats::Value;

// Returns the first item, since lldpcli's json0 format wraps every value in a list.
Value only(const Value& list) {
  const std::vector<Value> items = list.items();
  return items.empty() ? Value() : items[0];
}

}  // namespace

// Switches are told apart by chassis id, because two may have the same name. Nodes with several
// links share a domain if they have the same set of switches.
DiscoveredTopology discover_from_lldp(const std::string& json, const std::string& node,
                                      const std::vector<std::string>& interfaces) {
  formats::JsonParser parser;
  std::set<std::string> switches;
  for (const Value& link : only(parser.parse(json)["lldp"])["interface"].items()) {
    if (!interfaces.empty() && std::ranges::count(interfaces, link["name"].text()) == 0) continue;
    const Value chassis = only(link["chassis"]);
    switches.insert(only(chassis["name"])["value"].text() + ' ' +
                    only(chassis["id"])["value"].text());
  }
  if (switches.empty()) throw std::runtime_error("lldpd has heard from no neighbour yet");
  return topology_from_paths({{node, {fmt::format("{}", fmt::join(switches, "\n"))}}});
}

}  // namespace muster::discovery
