#include "dialects/namespace.h"

#include "dialects/fields.h"
#include "model/pod.h"

namespace muster::dialects {

Namespace decode_namespace(const objects::Value& object) {
  Namespace space{.metadata = decode_metadata(object, Scope::Cluster)};
  note_problem(space.problem, [&] { space.labels = decode_labels(object["metadata"]["labels"]); });
  note_problem(space.problem, [&] {
    for (const objects::Value& field : object["metadata"]["annotations"].fields()) {
      if (field.key().starts_with("yunikorn.apache.org/") ||
          field.key().starts_with("scheduling.volcano.sh/"))
        space.annotations.set(field.key(), field.is_object() ? field.json() : field.text());
    }
  });
  space.labels.set(kNamespaceNameLabel, space.metadata.name);
  return space;
}

}  // namespace muster::dialects
