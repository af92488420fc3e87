#include "tools/admin/redaction.h"

#include <absl/strings/numbers.h>
#include <boost/json/serialize.hpp>

#include "dialects/fields.h"
#include "dialects/frameworks/properties.h"
#include "dialects/json_edits.h"
#include "formats/documents.h"
#include "tools/admin/kept_fields.h"
#include "tools/admin/listing.h"

namespace muster::admin {
namespace {

namespace json = boost::json;
using dialects::FieldPath;
using dialects::FieldRef;
using dialects::PathContext;
using formats::Value;

// Returns null if the shape does not name the field. As in the decoders, letter case is ignored.
const json::value* shape_of_field(const json::object& shape, std::string_view field) {
  if (const json::value* exact = shape.if_contains(field)) return exact;
  const json::value* by_prefix = nullptr;
  for (const auto& entry : shape) {
    const std::string_view name = entry.key();
    if (dialects::equals_ignoring_case(name, field)) return &entry.value();
    if (name.ends_with('*') && field.starts_with(name.substr(0, name.size() - 1)))
      by_prefix = &entry.value();
  }
  return by_prefix;
}

json::value cut(const Value& value, const json::value& shape);

json::value cut_text(const Value& text, const json::value& shape) {
  try {
    formats::JsonParser parser;
    return json::string(json::serialize(cut(parser.parse(text.text()), shape)));
  } catch (const formats::InputError&) {
    return "unreadable";
  }
}

// Properties may be nested in any way, so they are kept by their dotted names.
json::value cut_properties(const Value& mapping, const json::value& shape) {
  json::object kept;
  for (const auto& [name, value] : dialects::Properties(mapping).under("")) {
    if (shape_of_field(shape.as_object(), name)) kept[name] = dialects::copy_of(value);
  }
  return kept;
}

// Returns the parts of a value that the shape names, or null for a scalar in the place of a
// mapping.
json::value cut(const Value& value, const json::value& shape) {
  if (shape.is_null()) return dialects::copy_of(value);
  if (const json::value* inner = shape.as_object().if_contains("$json"))
    return cut_text(value, *inner);
  if (value.is_array()) {
    json::array items;
    for (const Value& item : value.items()) {
      if (item.is_object()) items.push_back(cut(item, shape));
    }
    return items;
  }
  if (!value.is_object()) return nullptr;
  if (const json::value* inner = shape.as_object().if_contains("$properties"))
    return cut_properties(value, *inner);
  json::object fields;
  for (const Value& field : value.fields()) {
    if (const json::value* inner = shape_of_field(shape.as_object(), field.key()))
      fields[field.key()] = cut(field, *inner);
  }
  return fields;
}

void keep(const Value& object, const json::value& shape, json::value& copy) {
  json::value kept = cut(object, shape);
  for (auto& field : kept.as_object()) copy.as_object()[field.key()] = std::move(field.value());
}

// Copies from an object the fields that the paths of its kind's description point at.
class Copier {
 public:
  Copier(const Value& object, json::value& copy) : object_(object), copy_(copy) {}

  // Returns the place in the copy for a field of the object, and creates its parents.
  json::value& slot(const FieldRef& field) {
    Value from = object_;
    json::value* to = &copy_;
    for (const std::string& key : field.keys) {
      if (from.is_array()) {
        const size_t index = std::stoul(key);
        json::array& list = to->is_array() ? to->get_array() : to->emplace_array();
        if (list.size() <= index) list.resize(index + 1);
        from = from.items().at(index);
        to = &list[index];
      } else {
        from = from[key];
        to = &dialects::mapping_at(*to, {})[key];
      }
    }
    return *to;
  }

  void copy_template(const std::string& path, const PathContext& context,
                     const json::value& shape) {
    if (const FieldRef field = FieldPath(path).find(context); field.value)
      slot(field) = cut(field.value, shape);
  }

  // Copies the values that a rule's paths point at. A count that is a plain number is skipped.
  void copy_values(const Value& rule, std::initializer_list<const char*> fields,
                   const PathContext& context) {
    for (const char* field : fields) {
      for (const std::string& path : dialects::decode_one_or_more(rule[field])) {
        if (int number = 0; !absl::SimpleAtoi(path, &number)) copy_scalar(path, context);
      }
    }
  }

  // A field that a rule only tests for presence becomes `true`, unless it is in the copy already.
  void copy_tested(const Value& rule, std::initializer_list<const char*> fields,
                   const PathContext& context) {
    for (const char* field : fields) {
      for (const std::string& test : dialects::decode_one_or_more(rule[field])) {
        if (test.starts_with("condition:")) continue;
        if (const size_t end = std::min(test.find("!="), test.find('='));
            end != std::string::npos) {
          copy_scalar(test.substr(0, end), context);
        } else if (dialects::FieldTest(test).holds(context)) {
          json::value& mark = slot(FieldPath(test).find(context));
          if (mark.is_null()) mark = true;
        }
      }
    }
  }

 private:
  void copy_scalar(const std::string& path, const PathContext& context) {
    const FieldRef field = FieldPath(path).find(context);
    if (field.value && !field.value.is_object() && !field.value.is_array())
      slot(field) = dialects::copy_of(field.value);
  }

  Value object_;
  json::value& copy_;
};

// The message of a Finished condition is dropped, because it may quote a container's output.
void drop_final_message(json::value& workload) {
  for (json::value& condition :
       dialects::list_in(dialects::mapping_at(workload, {"status"}), "conditions")) {
    if (condition.as_object()["type"] == "Finished") condition.as_object().erase("message");
  }
}

}  // namespace

Redactor::Redactor(const Settings& settings) {
  formats::read_documents(kept_fields(), "kept_fields", [&](const Value& shapes, const auto&) {
    shapes_ = dialects::copy_of(shapes).as_object();
  });
  const auto add = [&](const Value& description, const formats::Origin& /*origin*/) {
    descriptions_[dialects::decode_job_kind(description).api->type] = description.json();
  };
  formats::read_documents(dialects::built_in_descriptions(), "deploy/kinds", add);
  for (const std::string& own : settings.job_kinds) formats::read_documents(own, "--config", add);
}

json::value Redactor::redact(const Value& object) const {
  json::value copy = cut(object, shape("every"));
  try {
    const std::string type = dialects::decode_owner(object).kind;
    if (const auto described = descriptions_.find(type); described != descriptions_.end()) {
      formats::JsonParser parser;
      keep_described(parser.parse(described->second), object, copy);
    } else if (const json::value* own = shape("kinds").as_object().if_contains(type)) {
      keep(object, *own, copy);
      if (type == resource_name("Workload", kKueueGroup)) drop_final_message(copy);
    }
  } catch (const formats::InputError&) {  // NOLINT(bugprone-empty-catch)
    // The scheduler could not read the rest of this object either.
  }
  return copy;
}

void Redactor::keep_described(const Value& description, const Value& object,
                              json::value& copy) const {
  keep(object, shape("described"), copy);
  const std::string builder = description["builder"].text();
  for (const auto& [name, own] : shape("builders").as_object()) {
    if (dialects::equals_ignoring_case(name, builder)) keep(object, own, copy);
  }
  if (dialects::equals_ignoring_case(builder, "AppWrapper")) keep_components(object, copy);

  Copier copier(object, copy);
  const PathContext whole{{object}, {object}};
  for (const Value& role : description["roles"].items()) {
    const FieldRef top = role["within"] ? FieldPath(role["within"].text()).find(whole) : whole.top;
    std::vector<std::string> templates = dialects::decode_one_or_more(role["template"]);
    if (templates.empty()) templates = {"template"};
    for (const FieldRef& entry : FieldPath(role["at"].text()).find_all({top, top})) {
      const PathContext context{entry, top};
      dialects::mapping_at(copier.slot(entry), {});
      for (const std::string& path : templates)
        copier.copy_template(path, context, shape("template"));
      if (role["dependsOn"])
        copier.copy_template(role["dependsOn"].text(), context, shape("dependency"));
      copier.copy_values(role,
                         {"nameFrom", "replicas", "size", "completions", "minimum", "maximum",
                          "firstReplica", "replicaTopology"},
                         context);
      copier.copy_tested(role, {"when", "elasticIf", "laterIf", "unindexedIf", "sidecarIf"},
                         context);
      for (const char* list : {"containers", "initContainers"}) {
        for (const Value& added : role[list].items()) {
          copier.copy_template(added["resourcesFrom"].text(), context, nullptr);
          copier.copy_tested(added, {"when"}, context);
        }
      }
    }
  }
  copier.copy_values(description,
                     {"suspend", "managedBy", "gangs", "topology", "priorityClass", "deadline"},
                     whole);
  copier.copy_tested(
      description, {"suspendIf", "endsIf", "resizesIf", "ignoredIf", "succeeded", "failed"}, whole);
  copier.copy_values(description["subGroups"], {"size", "topology"}, whole);
  copier.copy_tested(description["subGroups"], {"leaderExcludedIf"}, whole);
}

// An AppWrapper's components are redacted one by one, because it may wrap anything, even a Secret.
void Redactor::keep_components(const Value& wrapper, json::value& copy) const {
  Copier copier(wrapper, copy);
  for (const FieldRef& component :
       FieldPath("spec.components.*").find_all({{wrapper}, {wrapper}})) {
    const PathContext context{component, component};
    const FieldRef wrapped = FieldPath("template").find(context);
    if (!wrapped.value.is_object()) continue;
    const std::string type = dialects::decode_owner(wrapped.value).kind;
    const bool is_work =
        type == "Pod" || type == dialects::kJobOwner || descriptions_.contains(type);
    copier.slot(wrapped) = is_work ? redact(wrapped.value) : cut(wrapped.value, shape("every"));
    for (const Value& declared : component.value["podSets"].items())
      copier.copy_template(declared["path"].text(), context, shape("template"));
  }
}

}  // namespace muster::admin
