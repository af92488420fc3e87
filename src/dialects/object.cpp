#include "dialects/object.h"

namespace muster::dialects {

Metadata decode_metadata(const objects::Value& object, Scope scope) {
  const objects::Value fields = object["metadata"];
  Metadata metadata{.name = fields["name"].text(),
                    .uid = fields["uid"].text(),
                    .version = fields["resourceVersion"].text(),
                    .deleting = static_cast<bool>(fields["deletionTimestamp"])};
  if (metadata.name.empty()) throw objects::InputError("metadata.name is missing");
  if (scope == Scope::Namespaced) {
    metadata.space = fields["namespace"].text();
    if (metadata.space.empty()) metadata.space = "default";
  }
  if (const objects::Value created = fields["creationTimestamp"]) {
    metadata.created = parse_time(created.text()).value_or(Time{});
  }
  return metadata;
}

std::optional<Owner> decode_controller(const objects::Value& object) {
  for (const objects::Value& owner : object["metadata"]["ownerReferences"].items()) {
    if (!owner["controller"].boolean().value_or(false)) continue;
    // Other API groups have kinds named Job too.
    const std::string version = owner["apiVersion"].text();
    const size_t slash = version.find('/');
    std::string kind = owner["kind"].text();
    if (slash != std::string::npos) kind += '.' + version.substr(0, slash);
    return Owner{std::move(kind), owner["name"].text(), owner["uid"].text()};
  }
  return std::nullopt;
}

}  // namespace muster::dialects
