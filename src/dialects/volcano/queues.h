#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dialects/queue_share.h"
#include "dialects/queue_source.h"
#include "dialects/volcano/objects.h"
#include "model/settings.h"

namespace muster::dialects::volcano {

// The tree of Volcano's Queue objects. The queue "default" exists even without an object.
class VolcanoQueues final : public QueueSource {
 public:
  explicit VolcanoQueues(const Settings& settings) : settings_(settings) {}

  // A Queue's name in the engine's forest. The empty name is the root's.
  static std::string forest_name(const std::string& name);

  bool set(const Object& object, bool exists) override;
  void on_namespaces_changed() override {}
  std::optional<QueuePlacement> place(const QueueQuery& query,
                                      const Labels& namespace_annotations) override;
  bool take_growth() override { return std::exchange(has_grown_, false); }
  void build_tree(QueueForest& forest) const override;

  const std::map<std::string, VolcanoQueue>& all() const { return queues_; }
  // Whether the `--scope-*` flags include the child of the root that the queue is under.
  bool is_in_scope(const std::string& name) const;

 private:
  bool store(const VolcanoQueue& queue);
  bool erase(const std::string& name);
  void find_parents();
  bool claims(const QueueQuery& query) const;
  // The queue and its ancestors below the root. Nothing if they do not lead to the root.
  std::optional<std::vector<const VolcanoQueue*>> ancestry(std::string name) const;
  // Why the queue cannot admit a workload with these options, which may be null.
  std::optional<Blocker> blocker_of(const std::string& name, const GroupOptions* options) const;
  QueueShare share_of(std::span<const VolcanoQueue* const> ancestors) const;

  const Settings& settings_;
  std::map<std::string, VolcanoQueue> queues_;
  std::set<std::string> parents_ = {"root"};  // the queues that have children
  bool is_used_ = false;                      // a workload has been placed
  bool has_grown_ = false;
};

}  // namespace muster::dialects::volcano
