#pragma once

#include <optional>
#include <string>

#include "dialects/core/group_options.h"
#include "dialects/core/queue_annotations.h"
#include "dialects/object_meta.h"
#include "dialects/queue_placement.h"
#include "model/labels.h"
#include "model/queue.h"

namespace muster::dialects {

struct Object;

// What a workload says about the queue that it wants. Each pointer is null if it has no such thing.
struct QueueQuery {
  const std::string& ns;
  const ObjectMeta* object = nullptr;             // its owner, or else its first pod
  const QueueAnnotations* annotations = nullptr;  // of its pods or its templates
  const GroupOptions* group_options = nullptr;    // of its PodGroup, or of the owner itself
  // A name for the workload that is unique in the cluster, if it is a group with a minimum.
  std::string group_name = {};
  bool names_our_scheduler = false;
  bool has_pods = false;
  bool is_planned_gang = false;  // it is one gang, whose pods are known from templates
};

// The queue tree of another scheduler's API, in which Muster runs that scheduler's workloads.
// Unlike Kueue's queues, such a tree chooses a workload's queue itself, and no Workload object
// records the admission.
class QueueSource {
 public:
  QueueSource() = default;
  QueueSource(const QueueSource&) = delete;
  QueueSource& operator=(const QueueSource&) = delete;
  virtual ~QueueSource() = default;

  // Stores or removes an object, and ignores the kinds of other APIs. Returns whether the tree must
  // be built again, and every workload placed again.
  virtual bool set(const Object& object, bool exists) = 0;
  // Drops what was derived from the annotations of namespaces. Every workload is then placed again.
  virtual void on_namespaces_changed() = 0;

  // Chooses the workload's queue, and may create it. Returns nothing for another API's workload.
  virtual std::optional<QueuePlacement> place(const QueueQuery& query,
                                              const Labels& namespace_annotations) = 0;
  // Whether `place` has added queues since the last call, so that the tree must be built again.
  virtual bool take_growth() = 0;
  // Adds the tree to the forest, unless it is unused.
  virtual void build_tree(QueueForest& forest) const = 0;
};

}  // namespace muster::dialects
