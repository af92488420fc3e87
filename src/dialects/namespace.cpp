#include "dialects/namespace.h"

#include "dialects/fields.h"
#include "model/pod.h"

namespace muster::dialects {

Namespace decode_namespace(const objects::Value& object) {
  Namespace space{.metadata = decode_metadata(object, Scope::Cluster)};
  note_problem(space.problem, [&] { space.labels = decode_labels(object["metadata"]["labels"]); });
  space.labels.set(kNamespaceNameLabel, space.metadata.name);
  return space;
}

}  // namespace muster::dialects
