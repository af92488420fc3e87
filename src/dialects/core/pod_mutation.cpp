#include "dialects/core/pod_mutation.h"

#include <algorithm>

#include <absl/hash/hash.h>
#include <boost/json/serialize.hpp>

#include "dialects/json_edits.h"
#include "formats/editable.h"

namespace muster::dialects {
namespace {

using formats::Value;

template <typename Item>
void apply_difference(const std::vector<Item>& before, const std::vector<Item>& after,
                      std::vector<Item>& items) {
  const auto has = [](const std::vector<Item>& list, const Item& item) {
    return std::ranges::find(list, item) != list.end();
  };
  std::erase_if(items, [&](const Item& item) { return has(before, item) && !has(after, item); });
  for (const Item& item : after) {
    if (!has(before, item) && !has(items, item)) items.push_back(item);
  }
}

void apply_difference(const Resources& before, const Resources& after, Resources& amounts) {
  Resources named = before;
  named.raise_to(after);
  for (const auto& [name, most] : named) {
    if (after[name] != before[name])
      amounts.set(name, std::max<Amount>(0, amounts[name] + after[name] - before[name]));
  }
}

// Omits the timed node tolerations that every pod is given, since they make no node eligible.
std::vector<Toleration> lasting_tolerations(const PodTemplate& pods) {
  std::vector<Toleration> tolerations = pods.shape->node_rules.tolerations;
  std::erase_if(tolerations, [](const Toleration& one) {
    return one.duration && one.key.starts_with("node.kubernetes.io/");
  });
  return tolerations;
}

bool is_extended_resource(const std::string& name) {
  return name.find('/') != std::string::npos && name.find("kubernetes.io/") == std::string::npos;
}

std::vector<Toleration> missing_extended_tolerations(const PodTemplate& pods) {
  std::vector<Toleration> missing;
  for (const auto& [name, amount] : pods.shape->requests) {
    Toleration toleration{.key = name, .effect = Effect::NoSchedule};
    if (is_extended_resource(name) &&
        std::ranges::count(pods.shape->node_rules.tolerations, toleration) == 0)
      missing.push_back(std::move(toleration));
  }
  return missing;
}

void add_containers(const Value& containers, std::string& text) {
  for (const Value& container : containers.items()) {
    for (const Value& field : container.fields()) {
      if (field.key() != "command" && field.key() != "args" && field.key() != "env")
        text.append(field.key()).append(field.json());
    }
  }
}

}  // namespace

void PodMutation::apply_to(PodTemplate& pods) const {
  PodShape shape = *pods.shape;
  apply_difference(before.shape->requests, after.shape->requests, shape.requests);
  apply_difference(before.shape->exclusive_resources, after.shape->exclusive_resources,
                   shape.exclusive_resources);
  const NodeRules& old_rules = before.shape->node_rules;
  const NodeRules& new_rules = after.shape->node_rules;
  apply_difference(old_rules.required, new_rules.required, shape.node_rules.required);
  apply_difference(old_rules.preferred, new_rules.preferred, shape.node_rules.preferred);
  apply_difference(lasting_tolerations(before), lasting_tolerations(after),
                   shape.node_rules.tolerations);
  // The API server fills a template's own terms with the labels of the one pod that was sent.
  if (before.shape->inter_pod_terms.empty())
    apply_difference({}, after.shape->inter_pod_terms, shape.inter_pod_terms);
  if (shape != *pods.shape) pods.shape = std::make_shared<PodShape>(std::move(shape));

  PodCommon& common = pods.common.edit();
  apply_difference(before.common->limits, after.common->limits, common.limits);
  apply_difference(before.common->claims, after.common->claims, common.claims);
  if (before.common->extended_requests != after.common->extended_requests)
    common.extended_requests = after.common->extended_requests;
  if (before.common->cards != after.common->cards) common.cards = after.common->cards;
  for (const auto& [key, value] : after.labels) {
    if (!pods.labels.find(key)) pods.labels.set(key, value);
  }
}

std::optional<bool> PodMutation::tolerates_extended_resources() const {
  if (missing_extended_tolerations(before).empty()) return std::nullopt;
  return missing_extended_tolerations(after).empty();
}

uint64_t mutation_key(const std::string& ns, const PodTemplate& pods) {
  formats::JsonParser parser;
  const Value source = parser.parse(*pods.source);
  std::string text = ns + '\n';
  for (const auto& [key, value] : pods.labels) {
    const bool names_job = key.ends_with("job-name") || key.ends_with("controller-uid");
    if (!names_job) text.append(key).append("=").append(value).append("\n");
  }
  for (const Value& annotation : source["metadata"]["annotations"].fields()) {
    if (!annotation.key().starts_with("muster.dev/"))
      text.append(annotation.key()).append(annotation.json());
  }
  for (const Value& field : source["spec"].fields()) {
    text += field.key();
    if (field.key() == "containers" || field.key() == "initContainers") {
      add_containers(field, text);
    } else {
      text += field.json();
    }
  }
  return absl::HashOf(text);
}

PodTemplate with_zero_requests(const PodTemplate& pods) {
  boost::json::value source = formats::parse_editable(*pods.source);
  for (const char* key : {"initContainers", "containers"}) {
    for (boost::json::value& container : list_in(mapping_at(source, {"spec"}), key)) {
      for (const char* list : {"requests", "limits"}) {
        for (auto& [name, amount] : mapping_at(container, {"resources", list})) amount = "0";
      }
    }
  }
  formats::JsonParser parser;
  PodTemplate reduced = decode_pod_template(parser.parse(boost::json::serialize(source)));
  reduced.labels = pods.labels;
  return reduced;
}

bool has_extended_tolerations(const PodTemplate& pods) {
  return std::ranges::any_of(pods.shape->requests, is_extended_resource, &Resources::Entry::name) &&
         missing_extended_tolerations(pods).empty();
}

void tolerate_extended_resources(PodTemplate& pods) {
  const std::vector<Toleration> missing = missing_extended_tolerations(pods);
  if (missing.empty()) return;
  PodShape shape = *pods.shape;
  std::ranges::copy(missing, std::back_inserter(shape.node_rules.tolerations));
  pods.shape = std::make_shared<PodShape>(std::move(shape));
}

}  // namespace muster::dialects
