#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assembly/casting/cast.h"

// What each API of groups says about its pods, as one kind of tree.
namespace muster::assembly {

struct Branch {
  std::string section = {};  // begins the names of its pod sets
  std::string name = {};     // of the increment that it is, if it is optional
  TopologyWish wish = {};
  Quorum quorum = {};   // with the pods that have succeeded
  bool is_leaf = true;  // its pods are its own, and not its children's
  bool falls_whole = false;
  std::string lacking = {};  // what its optional children are called
  Records pods = {};         // all below it
  std::vector<Branch> children = {};
};

struct Branches {
  Branch root = {};
  Records strays = {};  // that the group's object has no place for
  std::optional<Blocker> problem = {};
};

// Takes the pods that the assembly's group has, or had.
Branches branches_of(const Assembly& assembly, const Records& pods, const Stage& stage);

// The section of the leaf that such a pod is in; nothing if there is none.
std::optional<std::string> section_of(const Assembly& assembly, const dialects::Pod& pod);

}  // namespace muster::assembly
