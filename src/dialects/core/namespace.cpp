#include "dialects/core/namespace.h"

#include "dialects/fields.h"
#include "model/pod.h"

namespace muster::dialects {

Namespace decode_namespace(const formats::Value& object) {
  Namespace ns{.metadata = decode_metadata(object, ResourceScope::Cluster)};
  capture_error(ns.error, [&] { ns.labels = decode_labels(object["metadata"]["labels"]); });
  capture_error(ns.error, [&] {
    for (const formats::Value& field : object["metadata"]["annotations"].fields()) {
      if (field.key().starts_with("yunikorn.apache.org/") ||
          field.key().starts_with("scheduling.volcano.sh/"))
        ns.annotations.set(field.key(), field.is_object() ? field.json() : field.text());
    }
  });
  ns.labels.set(kNamespaceNameLabel, ns.metadata.name);
  return ns;
}

}  // namespace muster::dialects
