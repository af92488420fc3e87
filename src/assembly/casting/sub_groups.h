#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assembly/records.h"
#include "dialects/pod_group.h"

// What Volcano asks of a group's pods beyond their number.
namespace muster::assembly {

struct SubGroup {
  std::string name;  // empty for the pods that are in none
  const dialects::volcano::SubGroupPolicy* policy = nullptr;
  Records pods = {};
};

SubGroup sub_group_of(const dialects::volcano::GroupTerms& terms, const dialects::Pod& pod);

struct Division {
  std::vector<SubGroup> chosen = {};  // to start with the gang
  std::vector<SubGroup> others = {};
  Records rest = {};
  int minimum = 0;  // of the rest
  std::optional<Blocker> blocker = {};
};

Division divide(const dialects::PodGroup& group, const Records& pods, bool has_begun);

// Moves as many pods of each role to the front as it needs.
void put_roles_first(const std::map<std::string, int>& minimums, Records& live);

}  // namespace muster::assembly
