#pragma once

#include <optional>
#include <string>

#include "formats/value.h"
#include "model/time.h"

namespace muster::dialects {

// `kind` includes the API group, as in "Job.batch".
struct OwnerReference {
  std::string kind;
  std::string name;
  std::string uid = {};
  bool operator==(const OwnerReference&) const = default;
};

struct ObjectMeta {
  std::string ns = {};  // empty for a cluster-scoped object
  std::string name = {};
  std::string uid = {};
  std::string resource_version = {};
  Time created = {};
  bool deleting = false;
  bool has_finalizers = false;   // read only for a Workload
  bool old_api = false;          // served as v1beta1, which spells some fields differently
  std::string name_prefix = {};  // `generateName`

  std::string key() const { return ns.empty() ? name : ns + '/' + name; }
  bool operator==(const ObjectMeta&) const = default;
};

// Whether `found` has the wanted name but another uid, because the object was deleted and
// recreated. Objects from files have no uid.
inline bool is_different_object(const ObjectMeta& found, const OwnerReference& wanted) {
  return !found.uid.empty() && !wanted.uid.empty() && found.uid != wanted.uid;
}

enum class ResourceScope { Cluster, Namespaced };

// Throws InputError when there is no name.
ObjectMeta decode_metadata(const formats::Value& object, ResourceScope scope);
OwnerReference decode_owner(const formats::Value& reference);
std::optional<OwnerReference> decode_controller(const formats::Value& object);

// Runs `decode`, and keeps the first InputError's message. A bad field is an error on its own
// object only, and the rest of the object is still read.
template <typename Decode>
void capture_error(std::string& first_error, const Decode& decode) {
  try {
    decode();
  } catch (const formats::InputError& error) {
    if (first_error.empty()) first_error = error.what();
  }
}

}  // namespace muster::dialects
