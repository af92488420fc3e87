// Reads YARN's capacity-scheduler.xml, which has flat properties whose names hold the queues'
// paths.

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "formats/value.h"
#include "tools/importers/yarn.h"

namespace muster::importers {
namespace {

namespace json = boost::json;
using formats::InputError;

constexpr std::string_view kPrefix = "yarn.scheduler.capacity.";

class CapacityReader {
 public:
  CapacityReader(const pugi::xml_node& configuration, const Amounts& total) : total_(total) {
    for (const pugi::xml_node property : configuration.children()) {
      std::string name;
      std::string value;
      for (const pugi::xml_node field : property.children()) {
        if (is_named(field, "name")) name = absl::AsciiStrToLower(text_of(field));
        if (is_named(field, "value")) value = field.text().get();
      }
      if (!name.empty()) properties_[name] = value;
      if (name.empty() && property.type() == pugi::node_element)
        tree_.left_out.push_back(fmt::format("<{}>", property.name()));
    }
  }

  YarnTree read() {
    if (!properties_.contains(std::string(kPrefix) + "root.queues"))
      throw InputError(fmt::format("{}root.queues is missing", kPrefix));
    tree_.root.fields["submitacl"] = "*";
    read_queue("root", total_, tree_.root);
    read_mappings();
    for (const auto& [name, value] : properties_) {
      if (!absl::StripAsciiWhitespace(value).empty())
        tree_.left_out.push_back(fmt::format("{} = {}", name, value));
    }
    return std::move(tree_);
  }

 private:
  // Removes and returns a property. The properties that remain at the end are reported as left out.
  std::optional<std::string> take_raw(const std::string& key) {
    auto entry = properties_.extract(std::string(kPrefix) + key);
    return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
  }

  std::string take(const std::string& key) {
    return std::string(absl::StripAsciiWhitespace(take_raw(key).value_or("")));
  }

  void leave(const std::string& key, const std::string& value, std::string_view why = {}) {
    tree_.left_out.push_back(fmt::format("{}{} = {}{}", kPrefix, key, value, why));
  }

  // `share` is the queue's guaranteed resources, as far as they are known.
  void read_queue(const std::string& path, const Amounts& share, YarnQueue& queue) {
    check_path(path);
    note_endings(path);
    read_policies(path, share, queue);
    const std::string names = absl::AsciiStrToLower(take(path + ".queues"));
    for (const absl::string_view name :
         absl::StrSplit(names, absl::ByAnyChar(",; \t\r\n"), absl::SkipEmpty()))
      queue.children.push_back({std::string(name)});
    const Amounts& most = queue.max.empty() ? total_ : queue.max;
    for (YarnQueue& child : queue.children) {
      const std::string own = path + '.' + child.name;
      try {
        read_capacity(own, share, most, child);
      } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", own, error.what()));
      }
      read_queue(own, child.guaranteed, child);
    }
  }

  void read_capacity(const std::string& path, const Amounts& parent_share,
                     const Amounts& parent_most, YarnQueue& queue) {
    std::string capacity = take(path + ".capacity");
    if (capacity.ends_with('%')) capacity.pop_back();
    if (capacity.starts_with('[')) {
      queue.guaranteed = parse_resources(capacity, parent_share).value_or(Amounts{});
    } else if (capacity.ends_with('w')) {
      queue.properties["muster.dev/weight"] =
          fmt::to_string(parse_number(capacity.substr(0, capacity.size() - 1)));
    } else if (!capacity.empty()) {
      queue.properties["muster.dev/weight"] = fmt::to_string(parse_number(capacity));
      queue.guaranteed = scaled(parent_share, parse_number(capacity) / 100);
      if (parent_share.empty())
        leave(path + ".capacity", capacity,
              ", as a guarantee: it is only a weight without --total");
    }
    std::string most = take(path + ".maximum-capacity");
    if (most.ends_with('%')) most.pop_back();
    if (most.empty() ||
        (!most.starts_with('[') && (parse_number(most) < 0 || parse_number(most) >= 100))) {
      if (parent_most != total_) queue.max = parent_most;
      return;
    }
    queue.max =
        parse_resources(most.starts_with('[') ? most : most + '%', parent_most).value_or(Amounts{});
    if (queue.max.empty()) leave(path + ".maximum-capacity", most, ", which needs --total");
  }

  void read_policies(const std::string& path, const Amounts& share, YarnQueue& queue) {
    if (path == "root") take("root.capacity");
    if (const auto acl = take_raw(path + ".acl_submit_applications"))
      queue.fields["submitacl"] = tidy_acl(*acl);
    if (const auto acl = take_raw(path + ".acl_administer_queue"))
      queue.fields["adminacl"] = tidy_acl(*acl);
    if (const std::string most = take(path + ".max-parallel-apps"); !most.empty())
      queue.fields["maxapplications"] = most;
    if (const std::string order = take(path + ".ordering-policy");
        order == "fair" || order == "fifo") {
      queue.properties["application.sort.policy"] = order;
    } else if (!order.empty()) {
      leave(path + ".ordering-policy", order);
    }
    if (const std::string priority = take(path + ".priority"); !priority.empty())
      queue.properties["priority.offset"] = priority;
    if (absl::AsciiStrToLower(take(path + ".disable_preemption")) == "true")
      queue.properties["preemption.policy"] = "disabled";
    if (const std::string state = take(path + ".state");
        !state.empty() && absl::AsciiStrToLower(state) != "running")
      leave(path + ".state", state);
    const std::string factor = take(path + ".user-limit-factor");
    if (factor.empty() || parse_number(factor) < 0) return;
    if (share.empty())
      return leave(path + ".user-limit-factor", factor, ", which needs a guarantee");
    queue.limits.push_back(
        limit_for("*", "maxresources", encode(scaled(share, parse_number(factor)))));
  }

  // Indexes a path by its suffixes, because a mapping may name a leaf alone. That means the first
  // queue of the name.
  void note_endings(const std::string& path) {
    paths_.try_emplace(path, path);
    for (size_t dot = path.find('.'); dot != std::string::npos; dot = path.find('.', dot + 1))
      paths_.try_emplace(path.substr(dot + 1), path);
  }

  // Returns the placement rule for one queue mapping, or null if it has no equivalent.
  json::value rule_for(const std::vector<std::string>& parts) const {
    if (parts.size() != 3 || (parts[0] != "u" && parts[0] != "g")) return nullptr;
    const std::string target = absl::AsciiStrToLower(parts[2]);
    const bool is_by_user = target.ends_with("%user");
    const std::string named =
        is_by_user ? target.substr(0, std::max<size_t>(target.size(), 6) - 6) : target;
    const auto path = paths_.find(named.empty() ? "root" : named);
    if (path == paths_.end()) return nullptr;
    json::object rule = {{"name", "fixed"}, {"value", path->second}};
    if (is_by_user) rule = {{"name", "user"}, {"parent", json::object(rule)}};
    if (parts[1] != "%user")
      rule["filter"].emplace_object()[parts[0] == "u" ? "users" : "groups"] =
          json::array(1, json::string(parts[1]));
    return rule;
  }

  void read_mappings() {
    const std::string mappings = take("queue-mappings");
    for (const absl::string_view entry :
         absl::StrSplit(mappings, absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty())) {
      json::value rule = rule_for(absl::StrSplit(entry, ':'));
      rule.is_null() ? leave("queue-mappings", std::string(entry))
                     : tree_.rules.push_back(std::move(rule));
    }
    const bool overrides = absl::AsciiStrToLower(take("queue-mappings-override.enable")) == "true";
    tree_.rules.insert(overrides ? tree_.rules.end() : tree_.rules.begin(),
                       json::object{{"name", "provided"}});
  }

  const Amounts& total_;
  std::map<std::string, std::string> properties_;
  std::map<std::string, std::string> paths_;  // by each of their suffixes
  YarnTree tree_;
};

}  // namespace

YarnTree read_capacity_scheduler(const pugi::xml_node& configuration, const Amounts& total) {
  return CapacityReader(configuration, total).read();
}

}  // namespace muster::importers
