#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dialects/core/queue_annotations.h"
#include "dialects/object_meta.h"
#include "model/resources.h"

namespace re2 {
class RE2;
}

// YuniKorn's queues.yaml, and the ConfigMaps that hold it.
namespace muster::dialects::yunikorn {

inline constexpr std::string_view kConfigs = "yunikorn-configs";
inline constexpr std::string_view kDefaults = "yunikorn-defaults";
inline constexpr size_t kMaxDepth = 32;

// The users and groups of an ACL, a limit or a filter.
struct Principals {
  std::vector<std::string> users = {};  // either list may hold "*"
  std::vector<std::string> groups = {};

  // An unknown user matches only "*".
  bool names_user(const User& user) const;
  bool include(const User& user) const;
};

struct UserLimit {
  Principals principals = {};
  std::optional<int> max_applications = {};
  Amounts max = {};
};

// The settings that a queue and a child template have in common.
struct QueueSettings {
  Amounts guaranteed = {};
  Amounts max = {};
  std::optional<int> max_applications = {};
  std::map<std::string, std::string> properties = {};  // as written
  // A queue's children inherit these four.
  bool is_fair = false;
  bool by_priority = true;
  bool is_preemption_disabled = false;
  Duration preemption_delay = std::chrono::seconds(30);
  bool has_preemption_fence = false;
  bool has_priority_fence = false;
  int32_t priority_offset = 0;
  double weight = 1;

  QueueSettings for_child() const;
};

struct YuniKornQueue {
  bool is_parent = false;
  QueueSettings settings = {};
  Principals submitters = {};  // including administrators
  std::vector<UserLimit> limits = {};
  std::optional<QueueSettings> child_template = {};  // its own, or the nearest ancestor's
  bool is_managed = true;
};

struct PlacementRule {
  enum class Source { Provided, User, Fixed, Tag };

  Source source = Source::Provided;
  std::string value = {};
  bool creates = false;
  std::shared_ptr<const PlacementRule> parent = {};
  bool denies = false;
  Principals filter = {};
  std::shared_ptr<const re2::RE2> user_pattern = {};
  std::shared_ptr<const re2::RE2> group_pattern = {};

  bool applies_to(const User& user) const;
};

struct YuniKornConfig {
  std::map<std::string, YuniKornQueue> queues =
      {};  // by path, so a parent comes before its children
  std::vector<PlacementRule> rules = {};
  bool preempts = true;
  std::string text = {};
};

// The parent's path, which is empty for the root.
std::string parent_of(const std::string& path);
bool is_queue_name(const std::string& name);

// Both throw InputError. decode_config's message is "queues.yaml:line: cause".
YuniKornConfig decode_config(const std::string& text);
Amounts decode_amounts(const formats::Value& map);
const YuniKornConfig& default_config();

struct YuniKornConfigMap {
  ObjectMeta metadata;
  std::shared_ptr<const YuniKornConfig> config = {};  // null if missing or unreadable
  std::string error = {};
};

YuniKornConfigMap decode_config_map(const formats::Value& object);

}  // namespace muster::dialects::yunikorn
