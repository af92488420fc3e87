#include "dialects/object.h"

#include "dialects/fields.h"

namespace muster::dialects {

Metadata decode_metadata(const objects::Value& object, Scope scope) {
  const objects::Value fields = object["metadata"];
  Metadata metadata{.name = fields["name"].text(),
                    .uid = fields["uid"].text(),
                    .version = fields["resourceVersion"].text(),
                    .deleting = static_cast<bool>(fields["deletionTimestamp"])};
  metadata.old_api = object["apiVersion"].text().ends_with("/v1beta1");
  // Only a manifest lacks a name, and the simulator completes this one.
  metadata.name_prefix = fields["generateName"].text();
  if (metadata.name.empty()) metadata.name = metadata.name_prefix;
  if (metadata.name.empty()) throw objects::InputError("metadata.name is missing");
  if (scope == Scope::Namespaced) {
    metadata.space = fields["namespace"].text();
    if (metadata.space.empty()) metadata.space = "default";
  }
  metadata.created = decode_time(fields["creationTimestamp"]);
  return metadata;
}

// Other API groups have kinds named Job too.
Owner decode_owner(const objects::Value& reference) {
  const std::string version = reference["apiVersion"].text();
  const size_t slash = version.find('/');
  std::string kind = reference["kind"].text();
  if (slash != std::string::npos) kind += '.' + version.substr(0, slash);
  return {std::move(kind), reference["name"].text(), reference["uid"].text()};
}

std::optional<Owner> decode_controller(const objects::Value& object) {
  for (const objects::Value& owner : object["metadata"]["ownerReferences"].items()) {
    if (owner["controller"].boolean().value_or(false)) return decode_owner(owner);
  }
  return std::nullopt;
}

}  // namespace muster::dialects
