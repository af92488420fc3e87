// Reads YARN's fair-scheduler.xml, which has nested queues and settings beside them.

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "formats/value.h"
#include "tools/importers/yarn.h"

namespace muster::importers {
namespace {

namespace json = boost::json;
using formats::InputError;

std::string attribute(const pugi::xml_node& node, const char* name) {
  for (const pugi::xml_attribute one : node.attributes()) {
    if (absl::AsciiStrToLower(one.name()) == name)
      return std::string(absl::StripAsciiWhitespace(one.value()));
  }
  return {};
}

bool is_queue(const pugi::xml_node& node) {
  return is_named(node, "queue") || is_named(node, "pool");
}

class FairReader {
 public:
  explicit FairReader(const Amounts& total) : total_(total) {}

  YarnTree read(const pugi::xml_node& allocations) {
    tree_.root.fields["submitacl"] = "*";
    tree_.root.properties["application.sort.policy"] = "fair";
    for (const pugi::xml_node node : allocations.children()) {
      if (node.type() == pugi::node_element) read_top(node);
    }
    if (tree_.rules.empty()) {
      for (const char* name : {"provided", "user"})
        tree_.rules.push_back({{"name", name}, {"create", true}});
    }
    if (!usual_most_.empty()) give_default(tree_.root);
    return std::move(tree_);
  }

 private:
  void leave(const pugi::xml_node& node, const std::string& where, std::string_view why = {}) {
    tree_.left_out.push_back(fmt::format("<{}> in {}{}", node.name(), where, why));
  }

  void give_default(YarnQueue& parent) const {
    for (YarnQueue& queue : parent.children) {
      queue.fields.try_emplace("maxapplications", usual_most_);
      give_default(queue);
    }
  }

  void read_top(const pugi::xml_node& node) {
    if (is_queue(node) && absl::AsciiStrToLower(attribute(node, "name")) == "root") {
      read_queue(node, "root", tree_.root);
    } else if (is_queue(node) || is_named(node, "defaultQueueSchedulingPolicy")) {
      read_field(node, "root", tree_.root);
    } else if (is_named(node, "user")) {
      for (const pugi::xml_node field : node.children()) {
        is_named(field, "maxRunningApps") ? add_limit(attribute(node, "name"), field)
                                          : leave(field, "<user>");
      }
    } else if (is_named(node, "userMaxAppsDefault")) {
      add_limit("*", node);
    } else if (is_named(node, "queueMaxAppsDefault")) {
      usual_most_ = text_of(node);
    } else if (is_named(node, "queuePlacementPolicy")) {
      for (const pugi::xml_node rule : node.children()) read_rule(rule);
    } else {
      leave(node, "<allocations>");
    }
  }

  void add_limit(const std::string& user, const pugi::xml_node& most) {
    tree_.root.limits.push_back(limit_for(user, "maxapplications", json::string(text_of(most))));
  }

  void read_rule(const pugi::xml_node& node) {
    const std::string name = absl::AsciiStrToLower(attribute(node, "name"));
    const bool creates = absl::AsciiStrToLower(attribute(node, "create")) != "false";
    const auto fixed = [](const pugi::xml_node& rule) {
      const std::string queue = attribute(rule, "queue");
      return json::object{
          {"name", "fixed"}, {"value", queue.empty() ? "root.default" : queue}, {"create", true}};
    };
    if (name == "specified" || name == "user") {
      tree_.rules.push_back({{"name", name == "user" ? "user" : "provided"}, {"create", creates}});
    } else if (name == "default") {
      tree_.rules.push_back(fixed(node));
    } else if (name == "nesteduserqueue" && attribute(node.first_child(), "name") == "default") {
      tree_.rules.push_back(
          {{"name", "user"}, {"create", creates}, {"parent", fixed(node.first_child())}});
    } else if (name != "reject") {
      tree_.left_out.push_back("the placement rule " + attribute(node, "name"));
    }
  }

  void read_queue(const pugi::xml_node& node, const std::string& path, YarnQueue& queue) {
    check_path(path);
    queue.is_parent = absl::AsciiStrToLower(attribute(node, "type")) == "parent";
    for (const pugi::xml_node field : node.children()) {
      if (field.type() == pugi::node_element) read_field(field, path, queue);
    }
  }

  void read_field(const pugi::xml_node& field, const std::string& path, YarnQueue& queue) {
    const std::string name = absl::AsciiStrToLower(field.name());
    const std::string text = absl::AsciiStrToLower(text_of(field));
    if (is_queue(field)) {
      YarnQueue& child =
          queue.children.emplace_back(YarnQueue{absl::AsciiStrToLower(attribute(field, "name"))});
      read_queue(field, path + '.' + child.name, child);
    } else if (name == "minresources" || name == "maxresources") {
      const std::optional<Amounts> amounts = parse_resources(text_of(field), total_);
      if (!amounts) return leave(field, path, ", which needs --total");
      (name == "minresources" ? queue.guaranteed : queue.max) = *amounts;
    } else if (name == "weight") {
      queue.properties["muster.dev/weight"] = fmt::to_string(parse_number(text));
    } else if (name == "maxrunningapps") {
      queue.fields["maxapplications"] = text;
    } else if (name.ends_with("schedulingpolicy")) {
      queue.properties["application.sort.policy"] = text == "fifo" ? "fifo" : "fair";
    } else if (name == "aclsubmitapps" || name == "acladministerapps") {
      queue.fields[name == "aclsubmitapps" ? "submitacl" : "adminacl"] =
          tidy_acl(field.text().get());
    } else if (name == "minsharepreemptiontimeout") {
      queue.properties["preemption.delay"] = text + 's';
    } else if (name == "allowpreemptionfrom") {
      if (text == "false") queue.properties["preemption.policy"] = "disabled";
    } else {
      leave(field, path);
    }
  }

  const Amounts& total_;
  YarnTree tree_;
  std::string usual_most_;  // the default limit on a queue's applications
};

}  // namespace

YarnTree read_fair_scheduler(const pugi::xml_node& allocations, const Amounts& total) {
  return FairReader(total).read(allocations);
}

}  // namespace muster::importers
