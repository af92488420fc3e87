#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <boost/json/value.hpp>
#include <pugixml.hpp>

#include "tools/importers/import.h"

// Hadoop YARN's queues, which become a queues.yaml. All functions throw InputError.
namespace muster::importers {

struct YarnQueue {
  std::string name;
  bool is_parent = false;
  Amounts guaranteed = {};
  Amounts max = {};
  std::map<std::string, std::string> fields = {};  // as queues.yaml names them
  std::map<std::string, std::string> properties = {};
  boost::json::array limits = {};
  std::vector<YarnQueue> children = {};
};

struct YarnTree {
  YarnQueue root = {"root"};
  boost::json::array rules = {};
  std::vector<std::string> left_out = {};
};

YarnTree read_capacity_scheduler(const pugi::xml_node& configuration, const Amounts& total);
YarnTree read_fair_scheduler(const pugi::xml_node& allocations, const Amounts& total);

// Renders the tree as YuniKorn's ConfigMap, and checks that Muster can read the result.
ImportResult render(const YarnTree& tree);

// The rest are helpers for the two readers.

// Refuses a queue that is too deep, or whose path is too long to copy for each of its children.
void check_path(const std::string& path);
// Returns Kubernetes' name for one of YARN's resources.
std::string resource_named(const std::string& name);
// Returns an element's text, trimmed.
std::string text_of(const pugi::xml_node& node);
bool is_named(const pugi::xml_node& node, std::string_view name);
double parse_number(const std::string& text);
// Parses "[memory=10240,vcores=12]", "10240 mb, 12 vcores", "50%" or "50% memory, 25% cpu". Returns
// nothing for a percentage when there is no total.
std::optional<Amounts> parse_resources(const std::string& text, const Amounts& total);
Amounts scaled(Amounts amounts, double factor);
boost::json::object encode(const Amounts& amounts);
// Returns an ACL with one space between its users and its groups, and no other space.
std::string tidy_acl(const std::string& acl);
boost::json::object limit_for(const std::string& user, const char* field, boost::json::value most);

}  // namespace muster::importers
