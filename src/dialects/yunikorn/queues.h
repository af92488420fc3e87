#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "dialects/queue_source.h"
#include "dialects/yunikorn/config.h"
#include "model/settings.h"

namespace muster::dialects::yunikorn {

// The queues of YuniKorn's current queues.yaml, and the queues that its placement rules have
// created. A queue's path is its names from the root, as in "root.team.dev".
class YuniKornQueues final : public QueueSource {
 public:
  static constexpr std::string_view kPrefix = "yunikorn/";  // before a path, in the engine's forest
  static constexpr size_t kMaxQueues = 50'000;

  explicit YuniKornQueues(const YuniKornSettings& settings) : settings_(settings) {}

  bool set(const Object& object, bool exists) override;
  // A created queue takes its parent and its quota from a namespace's annotations.
  void on_namespaces_changed() override { queues_.clear(); }
  std::optional<QueuePlacement> place(const QueueQuery& query,
                                      const Labels& namespace_annotations) override;
  bool take_growth() override { return std::exchange(has_grown_, false); }
  void build_tree(QueueForest& forest) const override;

  const YuniKornConfig& config() const;
  // Every queue by its path.
  const std::map<std::string, YuniKornQueue>& all() const {
    return queues_.empty() ? config().queues : queues_;
  }

 private:
  struct StoredConfig {
    // The last version that was valid, which stays in force while a later one has an error.
    std::shared_ptr<const YuniKornConfig> config = {};
    std::string error = {};
  };
  // What the placement rules read of a workload.
  struct RuleInput {
    const std::string& queue;
    const std::string& ns;
    const Labels& namespace_annotations;
    const User& user;
  };
  struct RuleResult {
    std::string path = {};  // empty if no rule gives a usable queue
    std::string error = {};
  };

  bool store(const YuniKornConfigMap& map);
  // The ConfigMap that takes precedence, or null.
  const StoredConfig* current() const;
  RuleResult apply_rules(const RuleInput& input) const;
  std::string apply(const PlacementRule& rule, const RuleInput& input) const;
  // Why the user cannot run work in a queue of this path, or an empty string.
  std::string rejection_reason(const std::string& path, const User& user) const;
  void create(const std::string& path, const Labels* annotations);
  void add_usage_limits(const std::string& path, QueuePlacement& placement) const;

  const YuniKornSettings& settings_;
  std::map<std::string, StoredConfig> configs_;  // by the ConfigMap's name
  std::map<std::string, YuniKornQueue> queues_;  // empty until a workload is placed
  bool has_grown_ = false;
};

}  // namespace muster::dialects::yunikorn
