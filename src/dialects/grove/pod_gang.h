#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "dialects/core/pod.h"
#include "model/workload.h"

// Grove's PodGang: the roles of a service, each with a minimum, and the domains that they share.
namespace muster::dialects::grove {

struct PodGang {
  // Has a leaf for each pod group, with its name and its minimum, and no members.
  Group tree = {};
  std::set<std::string> groups = {};
  std::map<std::string, std::string> groups_by_pod = {};
  int minimum = 0;  // summed over its pod groups

  // The name of the pod's group, or null if it is in none.
  const std::string* group_of(const Pod& pod) const;
  bool operator==(const PodGang&) const = default;
};

// Throws InputError.
PodGang decode_pod_gang(const formats::Value& spec);

}  // namespace muster::dialects::grove
