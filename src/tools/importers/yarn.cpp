#include "tools/importers/yarn.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>
#include <re2/re2.h>

#include "dialects/fields.h"
#include "dialects/json_edits.h"
#include "dialects/yunikorn/config.h"

namespace muster::importers {
namespace {

namespace json = boost::json;
using formats::InputError;

// A queue's max is capped at its parent's. YARN allows a larger one, where it has no effect.
json::value encode_queue(YarnQueue queue, Amounts above) {
  json::object fields = {{"name", queue.name}};
  if (queue.is_parent && queue.children.empty()) fields["parent"] = true;
  for (const auto& [key, text] : queue.fields) fields[key] = text;
  for (auto& [resource, most] : queue.max) {
    most = above[resource] = std::min(most, above.try_emplace(resource, most).first->second);
    if (queue.guaranteed.contains(resource))
      queue.guaranteed[resource] = std::min(queue.guaranteed[resource], most);
  }
  json::object resources;
  if (!queue.guaranteed.empty()) resources["guaranteed"] = encode(queue.guaranteed);
  if (!queue.max.empty()) resources["max"] = encode(queue.max);
  if (!resources.empty()) fields["resources"] = std::move(resources);
  if (!queue.properties.empty()) fields["properties"] = dialects::mapping_of(queue.properties);
  if (!queue.limits.empty()) fields["limits"] = queue.limits;
  if (!queue.children.empty()) fields["queues"].emplace_array();
  for (YarnQueue& child : queue.children)
    fields["queues"].as_array().push_back(encode_queue(std::move(child), above));
  return fields;
}

// Lists of mappings are written as YAML blocks, and everything else as JSON, which is valid YAML.
void write_yaml(const json::object& fields, std::string indent, std::string& text) {
  for (const auto& [key, value] : fields) {
    text += fmt::format("{}{}:", indent, std::string_view(key));
    std::ranges::fill(indent, ' ');
    if (!value.is_array() || value.get_array().empty() || !value.get_array()[0].is_object()) {
      text += ' ' + json::serialize(value) + '\n';
      continue;
    }
    text += '\n';
    for (const json::value& item : value.get_array())
      write_yaml(item.as_object(), indent + "- ", text);
  }
}

}  // namespace

void check_path(const std::string& path) {
  constexpr size_t kLongestPath = 4096;
  if (std::ranges::count(path, '.') >= std::ptrdiff_t{dialects::yunikorn::kMaxDepth})
    throw InputError("the queues are nested too deep");
  if (path.size() > kLongestPath) throw InputError("the name of a queue is too long");
}

std::string resource_named(const std::string& name) {
  static const std::map<std::string, std::string> names = {{"vcore", "cpu"},
                                                           {"vcores", "cpu"},
                                                           {"mb", "memory"},
                                                           {"memory-mb", "memory"},
                                                           {"yarn.io/gpu", "nvidia.com/gpu"}};
  return names.contains(name) ? names.at(name) : name;
}

std::string text_of(const pugi::xml_node& node) {
  return std::string(absl::StripAsciiWhitespace(node.text().get()));
}

bool is_named(const pugi::xml_node& node, std::string_view name) {
  return dialects::equals_ignoring_case(node.name(), name);
}

double parse_number(const std::string& text) {
  double number = 0;
  if (!absl::SimpleAtod(text, &number) || !std::isfinite(number))
    throw InputError(fmt::format("\"{}\" is not a number", text));
  return number;
}

Amounts scaled(Amounts amounts, double factor) {
  for (auto& [resource, amount] : amounts)
    amount = std::llround(std::clamp<double>(static_cast<double>(amount) * factor, 0, kMaxAmount));
  return amounts;
}

std::optional<Amounts> parse_resources(const std::string& text, const Amounts& total) {
  static const RE2 named_first(R"(\s*([^\s=]+)\s*=\s*([0-9.]+)\s*(%|[A-Za-z]*)\s*)");
  static const RE2 named_last(R"(\s*([0-9.]+)\s*(%?)\s*(\S*)\s*)");
  Amounts amounts;
  for (const absl::string_view part :
       absl::StrSplit(text, absl::ByAnyChar("[],"), absl::SkipWhitespace())) {
    std::string name;
    std::string number;
    std::string unit;
    if (!RE2::FullMatch(std::string(part), named_first, &name, &number, &unit) &&
        !RE2::FullMatch(std::string(part), named_last, &number, &unit, &name))
      throw InputError(fmt::format("\"{}\" is not a list of resources", text));
    name = resource_named(absl::AsciiStrToLower(name));
    if (unit == "%") {
      if (total.empty() || (!name.empty() && !total.contains(name))) return std::nullopt;
      for (const auto& [resource, amount] : scaled(total, parse_number(number) / 100)) {
        if (name.empty() || name == resource) amounts[resource] = amount;
      }
      continue;
    }
    const std::optional<Amount> amount =
        parse_amount(name, number + (unit.empty() && name == kMemory ? "Mi" : unit));
    if (!amount || name.empty())
      throw InputError(fmt::format("\"{}\" is not a list of resources", text));
    amounts[name] = *amount;
  }
  return amounts;
}

json::object encode(const Amounts& amounts) {
  json::object encoded;
  for (const auto& [resource, amount] : amounts)
    encoded[resource == kCpu ? "vcore" : resource] = format_amount(resource, amount);
  return encoded;
}

std::string tidy_acl(const std::string& acl) {
  std::string text = acl;
  RE2::GlobalReplace(&text, R"(\s*,\s*)", ",");
  // A leading line break comes from the file's layout, and does not mean an empty list of users.
  RE2::GlobalReplace(&text, R"(^\s*\n\s*|\s+$)", "");
  RE2::GlobalReplace(&text, R"(\s+)", " ");
  return text == " *" ? "*" : text;
}

json::object limit_for(const std::string& user, const char* field, json::value most) {
  return {{"users", json::array(1, json::string(user))}, {field, std::move(most)}};
}

ImportResult render(const YarnTree& tree) {
  json::object partition = {{"name", "default"}, {"placementrules", tree.rules}};
  YarnQueue root = tree.root;
  root.guaranteed = root.max = {};
  partition["queues"] = json::array(1, encode_queue(std::move(root), {}));
  std::string file;
  write_yaml({{"partitions", json::array(1, partition)}}, "", file);
  dialects::yunikorn::decode_config(file);
  file.pop_back();
  return {fmt::format("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {}, namespace: "
                      "yunikorn}}\ndata:\n  queues.yaml: |\n    {}\n",
                      dialects::yunikorn::kConfigs, absl::StrReplaceAll(file, {{"\n", "\n    "}})),
          tree.left_out};
}

}  // namespace muster::importers
