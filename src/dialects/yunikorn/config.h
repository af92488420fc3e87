#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dialects/object.h"
#include "dialects/tenancy.h"
#include "model/resources.h"

namespace re2 {
class RE2;
}

// YuniKorn's queues.yaml, and the ConfigMaps that hold it.
namespace muster::dialects::yunikorn {

inline constexpr std::string_view kConfigs = "yunikorn-configs";
inline constexpr std::string_view kDefaults = "yunikorn-defaults";
inline constexpr size_t kMaxDepth = 32;

struct People {
  std::vector<std::string> users = {};  // either list may hold "*"
  std::vector<std::string> groups = {};

  // A user who is not known is named by nothing but "*".
  bool names_user(const User& user) const;
  bool include(const User& user) const;
};

struct Limit {
  People people = {};
  std::optional<int> most_applications = {};
  Amounts max = {};
};

// What a queue has in common with a template for its children.
struct Terms {
  Amounts guaranteed = {};
  Amounts max = {};
  std::optional<int> most_applications = {};
  std::map<std::string, std::string> properties = {};  // as they were written
  // These four pass from a queue to its children.
  bool is_fair = false;
  bool by_priority = true;
  bool is_spared = false;
  Duration preemption_delay = std::chrono::seconds(30);
  bool has_preemption_fence = false;
  bool has_priority_fence = false;
  int32_t priority_offset = 0;
  double weight = 1;

  Terms for_child() const;
};

struct Queue {
  bool is_parent = false;
  Terms terms = {};
  People submitters = {};  // with the administrators
  std::vector<Limit> limits = {};
  std::optional<Terms> child_template = {};  // its own, or the nearest above
  bool is_managed = true;
};

struct Rule {
  enum class Source { Provided, User, Fixed, Tag };

  Source source = Source::Provided;
  std::string value = {};
  bool creates = false;
  std::shared_ptr<const Rule> parent = {};
  bool denies = false;
  People filter = {};
  std::shared_ptr<const re2::RE2> user_pattern = {};
  std::shared_ptr<const re2::RE2> group_pattern = {};

  bool lets_through(const User& user) const;
};

struct Config {
  std::map<std::string, Queue> queues = {};  // by path, so a parent comes before its children
  std::vector<Rule> rules = {};
  bool preempts = true;
  std::string text = {};
};

// Empty for the root.
std::string parent_of(const std::string& path);
bool is_queue_name(const std::string& name);

// Both throw InputError; the first with "queues.yaml:line: cause".
Config decode_config(const std::string& text);
Amounts decode_amounts(const objects::Value& map);
const Config& default_config();

struct ConfigMap {
  Metadata metadata;
  std::shared_ptr<const Config> config = {};  // null if it has none, or none that can be read
  std::string problem = {};
};

ConfigMap decode_config_map(const objects::Value& object);

}  // namespace muster::dialects::yunikorn
