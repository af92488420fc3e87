#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "dialects/queue_source.h"
#include "dialects/volcano/queues.h"
#include "dialects/yunikorn/queues.h"
#include "model/settings.h"

namespace muster::dialects {

// Every QueueSource, and the namespace annotations that they read. A source is registered here and
// nowhere else. The methods apply QueueSource's methods of the same name to all the sources.
class QueueSources {
 public:
  explicit QueueSources(const Settings& settings)
      : volcano_(settings), yunikorn_(settings.yunikorn) {}

  // Also takes Namespaces.
  bool set(const Object& object, bool exists);
  // The answer of the first source that takes the workload.
  std::optional<QueuePlacement> place(const QueueQuery& query);
  bool take_growth();
  void build_tree(QueueForest& forest) const;

  // For the code that reports on one API's queues.
  const volcano::VolcanoQueues& volcano() const { return volcano_; }
  const yunikorn::YuniKornQueues& yunikorn() const { return yunikorn_; }

 private:
  const Labels& annotations_of(const std::string& ns) const;
  bool set_annotations(const std::string& ns, const Labels& annotations);

  volcano::VolcanoQueues volcano_;
  yunikorn::YuniKornQueues yunikorn_;
  std::array<QueueSource*, 2> all_ = {&volcano_, &yunikorn_};
  std::map<std::string, Labels> namespace_annotations_;  // only those that are not empty
};

}  // namespace muster::dialects
