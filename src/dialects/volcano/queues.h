#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "dialects/queue_placement.h"
#include "dialects/volcano/group.h"
#include "dialects/volcano/objects.h"
#include "model/settings.h"

namespace muster::cache {

class VolcanoQueues {
 public:
  static constexpr std::string_view kPrefix = "volcano/";  // of their names in the forest

  explicit VolcanoQueues(const VolcanoSettings& settings) : settings_(settings) {}

  // Both return whether more than a status has changed.
  bool set(const dialects::volcano::VolcanoQueue& queue);
  bool remove(const std::string& name);

  QueuePlacement place(std::string queue, const Labels& namespace_annotations,
                       const dialects::volcano::GroupOptions* terms);
  // Why it admits nothing; empty if it does.
  std::string inactive_reason(const std::string& name) const;
  void build_tree(QueueForest& forest) const;
  // Whether the tree has grown since this was last asked.
  bool take_growth() { return std::exchange(has_grown_, false); }

  const std::map<std::string, dialects::volcano::VolcanoQueue>& all() const { return queues_; }
  // Whether the pilot has its branch of the root.
  bool is_in_scope(const std::string& name, const ManagedScope& managed_scope) const;

 private:
  // Itself and its ancestors, without the root; nothing if they do not lead there.
  std::optional<std::vector<const dialects::volcano::VolcanoQueue*>> ancestry(
      std::string name) const;
  QueueShare share_of(std::span<const dialects::volcano::VolcanoQueue* const> line) const;
  void find_parents();

  const VolcanoSettings& settings_;
  std::map<std::string, dialects::volcano::VolcanoQueue> queues_;
  std::set<std::string> parents_ = {"root"};
  bool is_used_ = false;
  bool has_grown_ = false;
};

}  // namespace muster::cache
