#pragma once

#include <map>
#include <string>

#include "dialects/queue_placement.h"
#include "dialects/yunikorn/config.h"
#include "model/settings.h"

namespace muster::cache {

// The queues of the configuration that is in force, and those that its rules have created.
class YuniKornQueues {
 public:
  static constexpr std::string_view kPrefix = "yunikorn/";  // of their names in the forest
  static constexpr size_t kMaxQueues = 50'000;

  struct Request {
    const dialects::QueueAnnotations& annotations;
    const dialects::ObjectMeta& object;
    const Labels& namespace_annotations;
  };

  explicit YuniKornQueues(const YuniKornSettings& settings) : settings_(settings) {}

  // Both return whether the configuration in force has changed. All work must then be placed again.
  bool set(const dialects::yunikorn::YuniKornConfigMap& map);
  bool remove(const dialects::ObjectMeta& map);
  // For when namespaces change, after which all work must be placed again.
  void forget_created() { queues_.clear(); }

  QueuePlacement place(const Request& request);
  void build_tree(QueueForest& forest) const;
  // Whether the tree has grown since this was last asked.
  bool take_growth() { return std::exchange(has_grown_, false); }

  const dialects::yunikorn::YuniKornConfig& config() const;
  const std::map<std::string, dialects::yunikorn::YuniKornQueue>& all() const {
    return queues_.empty() ? config().queues : queues_;
  }

 private:
  struct Source {
    std::shared_ptr<const dialects::yunikorn::YuniKornConfig> config =
        {};  // the last that could be read
    std::string error = {};
  };

  bool is_read(const dialects::ObjectMeta& map) const;
  const Source* source() const;
  std::string apply(const dialects::yunikorn::PlacementRule& rule, const Request& request,
                    const dialects::User& user) const;
  std::string rejection_reason(const std::string& path, const dialects::User& user) const;
  void create(const std::string& path, const Labels* annotations);
  void add_usage_limits(const std::string& path, QueuePlacement& placement) const;

  const YuniKornSettings& settings_;
  std::map<std::string, Source> sources_;  // by the name of the YuniKornConfigMap
  std::map<std::string, dialects::yunikorn::YuniKornQueue>
      queues_;  // empty until some work is placed
  bool has_grown_ = false;
};

}  // namespace muster::cache
