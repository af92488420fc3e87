#include "dialects/yunikorn/config.h"

#include <algorithm>

#include <absl/functional/function_ref.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include "dialects/fields.h"
#include "formats/documents.h"
#include "formats/yaml.h"

namespace muster::dialects::yunikorn {
namespace {

using formats::InputError;
using formats::Value;

constexpr const char* kFile = "queues.yaml";
constexpr size_t kMaxListedQueues = 50'000;
constexpr size_t kMaxTemplateBytes = 4096;  // each queue below it gets a copy

bool has(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::count(names, name) > 0;
}

std::optional<int> decode_most(const Value& value) {
  const int most = decode_int32(value, 0, INT32_MAX, 0);
  return most == 0 ? std::nullopt : std::optional(most);
}

void add_acl(const Value& acl, Principals& principals) {
  std::string text = acl.text();
  absl::StripTrailingAsciiWhitespace(&text);
  const std::vector<std::string> lists = absl::StrSplit(text, ' ');
  if (lists.size() > 2) acl.reject("has more than one space; it is \"user,user group,group\"");
  for (size_t list = 0; list < lists.size(); ++list) {
    for (const absl::string_view name : absl::StrSplit(lists[list], ',', absl::SkipEmpty()))
      (list == 0 ? principals.users : principals.groups).emplace_back(name);
  }
}

void decode_properties(const Value& map, QueueSettings& queue_settings) {
  for (const Value& field : map.fields())
    queue_settings.properties[std::string(field.key())] = field.text();
  queue_settings.is_fair = decode_choice<bool>(
      map, "application.sort.policy",
      {{"", queue_settings.is_fair}, {"fifo", false}, {"stateaware", false}, {"fair", true}});
  queue_settings.by_priority = decode_choice<bool>(
      map, "application.sort.priority",
      {{"", queue_settings.by_priority}, {"enabled", true}, {"disabled", false}});
  queue_settings.has_priority_fence = decode_choice<bool>(
      map, "priority.policy", {{"", false}, {"default", false}, {"fence", true}});
  queue_settings.priority_offset = decode_int32(map["priority.offset"], INT32_MIN, INT32_MAX, 0);
  queue_settings.has_preemption_fence =
      decode_choice<bool>(map, "preemption.policy",
                          {{"", false}, {"default", false}, {"disabled", false}, {"fence", true}});
  queue_settings.is_preemption_disabled |=
      equals_ignoring_case(map["preemption.policy"].text(), "disabled");
  queue_settings.preemption_delay =
      decode_duration(map["preemption.delay"]).value_or(queue_settings.preemption_delay);
  queue_settings.weight = decode_number(map["muster.dev/weight"], 1);
}

void check_within(const Amounts& amounts, const Amounts& most, std::string_view message) {
  for (const auto& [resource, amount] : amounts) {
    if (most.contains(resource) && amount > most.at(resource))
      throw InputError(fmt::format("{} in {}", message, resource));
  }
}

// A list whose only entry is not a plain name is a regular expression.
std::shared_ptr<const RE2> pattern_in(const std::vector<std::string>& names) {
  if (names.size() != 1 || names[0] == "*" ||
      names[0].find_first_of("^$*+?()[]{}|\\") == std::string::npos) {
    return nullptr;
  }
  auto pattern = std::make_shared<RE2>(names[0], RE2::Quiet);
  if (!pattern->ok()) throw InputError(pattern->error());
  return pattern;
}

// Reads queues.yaml. It tracks the path of the current field, so that an error can name its line.
class QueuesYamlReader {
 public:
  void read(const Value& file) {
    bool has_default = false;
    each(file, "partitions", [&](const Value& partition) {
      if (!equals_ignoring_case(partition["name"].text(), "default")) return;
      if (std::exchange(has_default, true))
        throw InputError("there are two partitions named default");
      read_partition(partition);
    });
    if (!has_default) throw InputError("there is no partition named default");
  }

  YuniKornConfig config;
  std::vector<std::string> field_path;

 private:
  void at(const Value& parent, const char* key, absl::FunctionRef<void(const Value&)> visit) {
    field_path.emplace_back(key);
    visit(parent[key]);
    field_path.pop_back();
  }

  void each(const Value& parent, const char* key, absl::FunctionRef<void(const Value&)> visit) {
    at(parent, key, [&](const Value& list) {
      size_t index = 0;
      for (const Value& item : list.items()) {
        field_path.push_back(std::to_string(index++));
        visit(item);
        field_path.pop_back();
      }
    });
  }

  void expect(const Value& map, std::initializer_list<std::string_view> known) {
    for (const std::string& field : fields_other_than(map, known)) {
      field_path.push_back(field);
      throw InputError(fmt::format("there is no field {}", field));
    }
  }

  void read_partition(const Value& partition) {
    expect(partition, {"name", "queues", "placementrules", "limits", "nodesortpolicy", "preemption",
                       "usergroupresolver", "statedumpfilepath"});
    const std::vector<Value> top = partition["queues"].items();
    const bool has_root = top.size() == 1 && equals_ignoring_case(top[0]["name"].text(), "root");
    if (!has_root) config.queues["root"].is_parent = true;
    each(partition, "queues",
         [&](const Value& queue) { read_queue(queue, has_root ? "" : "root"); });
    read_limits(partition, config.queues["root"]);
    each(partition, "placementrules",
         [&](const Value& rule) { config.rules.push_back(read_rule(rule)); });
    if (config.rules.empty()) config.rules.emplace_back();
    at(partition, "preemption", [&](const Value& preemption) {
      config.preempts = preemption["enabled"].boolean().value_or(true);
    });
  }

  void read_settings(const Value& fields, QueueSettings& queue_settings) {
    at(fields, "resources", [&](const Value& resources) {
      expect(resources, {"guaranteed", "max"});
      at(resources, "guaranteed",
         [&](const Value& map) { queue_settings.guaranteed = yunikorn::decode_amounts(map); });
      at(resources, "max",
         [&](const Value& map) { queue_settings.max = yunikorn::decode_amounts(map); });
      check_within(queue_settings.guaranteed, queue_settings.max, "guaranteed is above max");
    });
    at(fields, "maxapplications",
       [&](const Value& most) { queue_settings.max_applications = decode_most(most); });
    at(fields, "properties", [&](const Value& map) { decode_properties(map, queue_settings); });
  }

  void read_queue(const Value& fields, const std::string& parent) {
    expect(fields, {"name", "parent", "queues", "resources", "maxapplications", "submitacl",
                    "adminacl", "limits", "childtemplate", "properties"});
    const std::string name = absl::AsciiStrToLower(fields["name"].text());
    if (!is_queue_name(name)) throw InputError(fmt::format("\"{}\" is not a queue's name", name));
    const std::string path = parent.empty() ? name : parent + '.' + name;
    if (std::ranges::count(path, '.') >= std::ptrdiff_t{kMaxDepth})
      throw InputError(fmt::format("queues are over {} deep", kMaxDepth));
    if (config.queues.size() == kMaxListedQueues)
      throw InputError(fmt::format("there are over {} queues", kMaxListedQueues));
    if (config.queues.contains(path)) throw InputError(fmt::format("{} is listed twice", path));
    const YuniKornQueue none;
    const YuniKornQueue& above = parent.empty() ? none : config.queues.at(parent);
    YuniKornQueue& queue = config.queues[path] = {.settings = above.settings.for_child(),
                                                  .child_template = above.child_template};
    queue.is_parent = parent.empty() || fields["parent"].boolean().value_or(false) ||
                      !fields["queues"].items().empty();
    read_settings(fields, queue.settings);
    if (parent.empty() && queue.settings.max.size() + queue.settings.guaranteed.size() > 0)
      throw InputError("the root cannot have resources");
    check_within(queue.settings.max, above.settings.max,
                 path + " has a higher max than its parent");
    for (const char* key : {"submitacl", "adminacl"})
      at(fields, key, [&](const Value& acl) { add_acl(acl, queue.submitters); });
    read_limits(fields, queue);
    at(fields, "childtemplate", [&](const Value& terms) {
      expect(terms, {"resources", "maxapplications", "properties"});
      if (terms.json().size() > kMaxTemplateBytes)
        terms.reject(fmt::format("is over {} KiB", kMaxTemplateBytes >> 10));
      if (terms) read_settings(terms, queue.child_template.emplace(queue.settings.for_child()));
    });
    each(fields, "queues", [&](const Value& child) { read_queue(child, path); });
  }

  void read_limits(const Value& parent, YuniKornQueue& queue) {
    each(parent, "limits", [&](const Value& fields) {
      expect(fields, {"limit", "users", "groups", "maxapplications", "maxresources"});
      const UserLimit limit{{fields["users"].texts(), fields["groups"].texts()},
                            decode_most(fields["maxapplications"]),
                            yunikorn::decode_amounts(fields["maxresources"])};
      if (limit.principals.users.empty() && limit.principals.groups.empty())
        throw InputError("a limit needs users or groups");
      if (!limit.max_applications && limit.max.empty())
        throw InputError("a limit needs maxapplications or maxresources");
      queue.limits.push_back(limit);
    });
  }

  PlacementRule read_rule(const Value& fields) {
    using enum PlacementRule::Source;
    expect(fields, {"name", "value", "create", "parent", "filter"});
    PlacementRule rule{
        decode_choice<PlacementRule::Source>(
            fields, "name",
            {{"provided", Provided}, {"user", User}, {"fixed", Fixed}, {"tag", Tag}}),
        absl::AsciiStrToLower(fields["value"].text()), fields["create"].boolean().value_or(false)};
    if (rule.value.empty() && (rule.source == Fixed || rule.source == Tag))
      throw InputError("value is missing");
    at(fields, "parent", [&](const Value& parent) {
      if (parent) rule.parent = std::make_shared<PlacementRule>(read_rule(parent));
    });
    if (rule.parent && rule.source == Fixed && rule.value.starts_with("root."))
      throw InputError("a fixed rule with a whole path cannot have a parent");
    at(fields, "filter", [&](const Value& filter) {
      expect(filter, {"type", "users", "groups"});
      rule.denies =
          decode_choice<bool>(filter, "type", {{"", false}, {"allow", false}, {"deny", true}});
      rule.filter = {filter["users"].texts(), filter["groups"].texts()};
      rule.user_pattern = pattern_in(rule.filter.users);
      rule.group_pattern = pattern_in(rule.filter.groups);
    });
    return rule;
  }
};

}  // namespace

bool Principals::names_user(const User& user) const {
  return user.is_known && has(users, user.name);
}

bool Principals::include(const User& user) const {
  return has(users, "*") || has(groups, "*") || names_user(user) ||
         std::ranges::any_of(user.groups, [&](const std::string& one) { return has(groups, one); });
}

QueueSettings QueueSettings::for_child() const {
  return {.is_fair = is_fair,
          .by_priority = by_priority,
          .is_preemption_disabled = is_preemption_disabled,
          .preemption_delay = preemption_delay};
}

bool PlacementRule::applies_to(const User& user) const {
  if (filter.users.empty() && filter.groups.empty()) return !denies;
  const auto matches_group = [&](const std::string& one) {
    return RE2::PartialMatch(one, *group_pattern);
  };
  const bool is_meant = filter.include(user) ||
                        (user_pattern && RE2::PartialMatch(user.name, *user_pattern)) ||
                        (group_pattern && std::ranges::any_of(user.groups, matches_group));
  return is_meant != denies;
}

std::string parent_of(const std::string& path) {
  const size_t dot = path.rfind('.');
  return dot == std::string::npos ? "" : path.substr(0, dot);
}

bool is_queue_name(const std::string& name) {
  constexpr size_t kLongest = 64;
  return !name.empty() && name.size() <= kLongest && std::ranges::all_of(name, [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("_:#/@-").find(c) != std::string_view::npos;
  });
}

Amounts decode_amounts(const Value& map) {
  Amounts amounts;
  for (const Value& field : map.fields()) {
    std::string resource(field.key());
    if (equals_ignoring_case(resource, "vcore")) resource = kCpu;
    if (equals_ignoring_case(resource, kMemory)) resource = kMemory;
    const std::optional<Amount> amount = parse_amount(resource, field.text());
    if (!amount)
      field.reject(fmt::format("\"{}\" is not a quantity such as 2, 500m or 4Gi", field.text()));
    amounts[resource] = *amount;
  }
  return amounts;
}

YuniKornConfig decode_config(const std::string& text) {
  QueuesYamlReader reader;
  formats::read_documents(text, kFile, [&](const Value& file, const formats::Origin& origin) {
    if (!reader.config.queues.empty()) origin.reject("there must be only one document");
    try {
      reader.read(file);
    } catch (const InputError& error) {
      formats::Origin{kFile, formats::line_of(text, reader.field_path)}.reject(error.what());
    }
  });
  if (reader.config.queues.empty()) formats::Origin{kFile, 1}.reject("it is empty");
  reader.config.text = text;
  return std::move(reader.config);
}

const YuniKornConfig& default_config() {
  static const YuniKornConfig config = decode_config(R"(partitions:
- name: default
  placementrules: [{name: tag, value: namespace, create: true}]
  queues: [{name: root, submitacl: "*"}]
)");
  return config;
}

YuniKornConfigMap decode_config_map(const Value& object) {
  YuniKornConfigMap map{decode_metadata(object, ResourceScope::Namespaced)};
  capture_error(map.error, [&] {
    if (const Value file = object["data"][kFile])
      map.config = std::make_shared<YuniKornConfig>(decode_config(file.text()));
  });
  return map;
}

}  // namespace muster::dialects::yunikorn
