#include "dialects/queue_sources.h"

#include <variant>

#include "dialects/catalog.h"

namespace muster::dialects {

bool QueueSources::set(const Object& object, bool exists) {
  if (const auto* ns = std::get_if<Namespace>(&object))
    return set_annotations(ns->metadata.name, exists ? ns->annotations : Labels{});
  bool has_changed = false;
  for (QueueSource* source : all_) has_changed |= source->set(object, exists);
  return has_changed;
}

std::optional<QueuePlacement> QueueSources::place(const QueueQuery& query) {
  const Labels& annotations = annotations_of(query.ns);
  for (QueueSource* source : all_) {
    if (std::optional<QueuePlacement> placement = source->place(query, annotations))
      return placement;
  }
  return std::nullopt;
}

bool QueueSources::take_growth() {
  bool has_grown = false;
  for (QueueSource* source : all_) has_grown |= source->take_growth();
  return has_grown;
}

void QueueSources::build_tree(QueueForest& forest) const {
  for (const QueueSource* source : all_) source->build_tree(forest);
}

const Labels& QueueSources::annotations_of(const std::string& ns) const {
  static const Labels none;
  const auto known = namespace_annotations_.find(ns);
  return known == namespace_annotations_.end() ? none : known->second;
}

bool QueueSources::set_annotations(const std::string& ns, const Labels& annotations) {
  if (annotations == annotations_of(ns)) return false;
  if (annotations == Labels{}) {
    namespace_annotations_.erase(ns);
  } else {
    namespace_annotations_[ns] = annotations;
  }
  for (QueueSource* source : all_) source->on_namespaces_changed();
  return true;
}

}  // namespace muster::dialects
