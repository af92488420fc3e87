#pragma once

#include <optional>
#include <string>

#include "model/time.h"
#include "objects/value.h"

namespace muster::dialects {

struct Owner {
  std::string kind;
  std::string name;
  std::string uid = {};
  bool operator==(const Owner&) const = default;
};

struct Metadata {
  std::string space = {};  // the namespace; empty for a cluster-scoped object
  std::string name = {};
  std::string uid = {};
  std::string version = {};  // the resourceVersion
  Time created = {};
  bool deleting = false;
  bool has_finalizers = false;  // it is read only of a Workload
  bool old_api = false;         // it is served as v1beta1, in which some fields are spelt otherwise
  std::string name_prefix = {};  // its generateName

  std::string key() const { return space.empty() ? name : space + '/' + name; }
  bool operator==(const Metadata&) const = default;
};

// Whether one was deleted and the other made under its name. Objects from files have no uid.
inline bool is_namesake(const Metadata& found, const Owner& wanted) {
  return !found.uid.empty() && !wanted.uid.empty() && found.uid != wanted.uid;
}

enum class Scope { Cluster, Namespaced };

// Throws InputError when there is no name.
Metadata decode_metadata(const objects::Value& object, Scope scope);
Owner decode_owner(const objects::Value& reference);
std::optional<Owner> decode_controller(const objects::Value& object);

// Runs `decode`, and keeps the first complaint in `problem`: a bad field is an error on its own
// object, and the rest of that object is still read.
template <typename Decode>
void note_problem(std::string& problem, const Decode& decode) {
  try {
    decode();
  } catch (const objects::InputError& error) {
    if (problem.empty()) problem = error.what();
  }
}

}  // namespace muster::dialects
