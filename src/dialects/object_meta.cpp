#include "dialects/object_meta.h"

#include "dialects/fields.h"

namespace muster::dialects {

ObjectMeta decode_metadata(const formats::Value& object, ResourceScope scope) {
  const formats::Value fields = object["metadata"];
  ObjectMeta metadata{.name = fields["name"].text(),
                      .uid = fields["uid"].text(),
                      .resource_version = fields["resourceVersion"].text(),
                      .deleting = static_cast<bool>(fields["deletionTimestamp"])};
  metadata.old_api = object["apiVersion"].text().ends_with("/v1beta1");
  // Only a manifest can lack a name, and the simulator completes the prefix.
  metadata.name_prefix = fields["generateName"].text();
  if (metadata.name.empty()) metadata.name = metadata.name_prefix;
  if (metadata.name.empty()) throw formats::InputError("metadata.name is missing");
  if (scope == ResourceScope::Namespaced) {
    metadata.ns = fields["namespace"].text();
    if (metadata.ns.empty()) metadata.ns = "default";
  }
  metadata.created = decode_time(fields["creationTimestamp"]);
  return metadata;
}

// The kind is qualified by its group, because other API groups have kinds named Job too.
OwnerReference decode_owner(const formats::Value& reference) {
  const std::string version = reference["apiVersion"].text();
  const size_t slash = version.find('/');
  std::string kind = reference["kind"].text();
  if (slash != std::string::npos) kind += '.' + version.substr(0, slash);
  return {std::move(kind), reference["name"].text(), reference["uid"].text()};
}

std::optional<OwnerReference> decode_controller(const formats::Value& object) {
  for (const formats::Value& owner : object["metadata"]["ownerReferences"].items()) {
    if (owner["controller"].boolean().value_or(false)) return decode_owner(owner);
  }
  return std::nullopt;
}

}  // namespace muster::dialects
