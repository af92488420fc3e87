#include "service/webhook/registration.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include <absl/strings/escaping.h>
#include <arpa/inet.h>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "clients/http/url.h"
#include "service/webhook/identity.h"

namespace muster::webhook {
namespace {

namespace json = boost::json;
using dialects::UnlabelledPolicy;

json::array list_of(std::initializer_list<std::string_view> words) {
  json::array list;
  for (const std::string_view word : words) list.emplace_back(word);
  return list;
}

json::object rule(std::string_view group, std::initializer_list<std::string_view> resources,
                  std::initializer_list<std::string_view> operations = {"CREATE"}) {
  return {{"apiGroups", list_of({group})},
          {"apiVersions", list_of({"*"})},
          {"resources", list_of(resources)},
          {"operations", list_of(operations)}};
}

// Limits a rule to these versions. The API server converts an object of any other served version to
// one of them.
template <typename Versions>
json::object in_versions(json::object rule, const Versions& versions) {
  rule["apiVersions"] = json::array(versions.begin(), versions.end());
  return rule;
}

// A kind that cannot be suspended is reviewed on updates too, because the webhook passes its queue
// label on to its pods, and an update may have dropped that label.
json::array work_rules(const Registration& registration, bool is_labelled) {
  json::array rules;
  rules.push_back(in_versions(rule("batch", {"jobs"}), std::array{"v1"}));
  if (is_labelled) rules.push_back(rule("", {"pods"}));
  for (const dialects::JobKind* kind : registration.watched_kinds) {
    const dialects::ApiResource& api = *kind->api;
    if (!api.suspend_at.empty()) {
      rules.push_back(in_versions(rule(api.group, {api.plural}), kind->versions));
    } else if (is_labelled) {
      rules.push_back(
          in_versions(rule(api.group, {api.plural}, {"CREATE", "UPDATE"}), kind->versions));
    }
  }
  return rules;
}

json::object encode(const Selector& selector) {
  constexpr std::array kOperators = {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"};
  json::array expressions;
  for (const auto& [key, op, values] : selector) {
    expressions.push_back({{"key", key},
                           {"operator", kOperators.at(static_cast<size_t>(op))},
                           {"values", json::array(values.begin(), values.end())}});
  }
  return {{"matchExpressions", std::move(expressions)}};
}

json::object webhook(const Registration& registration, std::string_view name, const char* route,
                     json::array rules) {
  const Address& address = registration.address;
  json::object client = {{"caBundle", absl::Base64Escape(registration.authorities)}};
  if (address.url.empty()) {
    client["service"] = {{"namespace", address.ns}, {"name", address.service}, {"path", route}};
  } else {
    client["url"] = address.url + route;
  }
  return {{"name", fmt::format("{}.muster.dev", name)},
          {"clientConfig", std::move(client)},
          {"rules", std::move(rules)},
          {"admissionReviewVersions", list_of({"v1"})},
          {"sideEffects", "None"},
          {"timeoutSeconds", 5}};
}

// The identity webhook gets the creation of objects that are YuniKorn's or carry a user stamp, and
// any update that changes a stamp.
void add_identity_webhooks(const Registration& registration, const Settings& settings,
                           json::array& webhooks) {
  const auto add = [&](std::string_view name, std::string_view way,
                       std::initializer_list<json::object> rules) {
    const auto stamp = [&](std::string_view object) {
      return fmt::format("{}{}.?metadata.?annotations[?'{}'].orValue('')", object, way,
                         dialects::kUserAnnotation);
    };
    const std::string scheduler = fmt::format("object{}.?spec.?schedulerName.orValue('')", way);
    std::string is_meant =
        fmt::format("{} != '' || {} == '{}'", stamp("object"), scheduler, dialects::kYuniKorn);
    if (settings.yunikorn.takes_all)
      is_meant += fmt::format(" || {} == 'default-scheduler' && request.namespace != 'kube-system'",
                              scheduler);
    json::object entry =
        webhook(registration, name, kIdentityRoute, json::array(rules.begin(), rules.end()));
    entry["matchConditions"].emplace_array().push_back(
        json::object{{"name", "meant-for-muster"},
                     {"expression", fmt::format("request.operation == 'CREATE' ? ({}) : {} != {}",
                                                is_meant, stamp("object"), stamp("oldObject"))}});
    entry["reinvocationPolicy"] = "IfNeeded";
    webhooks.push_back(std::move(entry));
  };
  const std::initializer_list<std::string_view> writes = {"CREATE", "UPDATE"};
  add("pod-identity", "", {rule("", {"pods", "pods/status"}, writes)});
  add("template-identity", ".spec.?template",
      {rule("", {"replicationcontrollers"}, writes), rule("batch", {"jobs"}, writes),
       rule("apps", {"daemonsets", "deployments", "replicasets", "statefulsets"}, writes)});
  add("cron-identity", ".spec.jobTemplate.spec.template", {rule("batch", {"cronjobs"}, writes)});
}

void confine(json::object& entry, const ManagedScope& managed_scope) {
  if (!managed_scope.is_on()) return;
  const json::object scope =
      encode({{std::string(kNamespaceNameLabel), Operator::In, managed_scope.namespaces}});
  const auto [selector, added] = entry.emplace("namespaceSelector", scope);
  if (added) return;
  selector->value().at("matchExpressions").as_array().push_back(scope.at("matchExpressions").at(0));
}

json::object fraction_webhook(const Registration& registration, const Settings& settings) {
  json::array rules;
  rules.push_back(rule("", {"pods"}));
  json::object entry =
      webhook(registration, "fractions", route_for(UnlabelledPolicy::Unmanaged), std::move(rules));
  json::array names(settings.other_names.begin(), settings.other_names.end());
  names.emplace_back(settings.scheduler_name);
  const std::string is_meant = fmt::format(
      "object.spec.?schedulerName.orValue('') in {} && "
      "object.metadata.?annotations.orValue({{}}).exists(key, key in ['gpu-fraction', "
      "'gpu-memory'])",
      json::serialize(names));
  entry["matchConditions"].emplace_array().push_back(
      json::object{{"name", "meant-for-muster"}, {"expression", is_meant}});
  return entry;
}

// This webhook only warns, so it fails open: an outage of Muster must not block such objects.
json::object version_webhook(const Registration& registration) {
  json::array rules;
  for (const auto& [kind, versions] : registration.unknown_versions)
    rules.push_back(in_versions(rule(kind->group, {kind->plural}), versions));
  json::object entry = webhook(registration, "unknown-versions",
                               route_for(UnlabelledPolicy::Unmanaged), std::move(rules));
  entry["objectSelector"] = encode({{std::string(dialects::kQueueNameLabel), Operator::Exists}});
  entry["failurePolicy"] = "Ignore";
  return entry;
}

}  // namespace

Address::Address(const std::string& text) {
  const size_t slash = text.find('/');
  if (const std::optional<http::Url> parsed =
          text.starts_with("https://") ? http::parse_url(text) : std::nullopt) {
    url = parsed->text();
    std::string host = parsed->host;
    std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
    in_addr ignored{};
    const bool is_number = host != parsed->host || inet_pton(AF_INET, host.c_str(), &ignored) == 1;
    subject = (is_number ? "IP:" : "DNS:") + host;
  } else if (slash != 0 && slash != std::string::npos && slash + 1 < text.size() &&
             text.find_first_of("/:, ", slash + 1) == std::string::npos &&
             text.find(':') == std::string::npos) {
    ns = text.substr(0, slash);
    service = text.substr(slash + 1);
    subject = fmt::format("DNS:{}.{}.svc", service, ns);
  } else {
    throw std::runtime_error(
        fmt::format("\"{}\" is neither https://HOST:PORT nor NAMESPACE/SERVICE", text));
  }
}

const char* route_for(UnlabelledPolicy unlabelled) {
  constexpr std::array kRoutes = {"/review", "/review/default-queue", "/review/queue-required"};
  return kRoutes.at(static_cast<size_t>(unlabelled));
}

std::string mutating_webhooks(const Registration& registration, const Settings& settings) {
  const std::string label(dialects::kQueueNameLabel);
  json::array webhooks;
  json::object labelled = webhook(registration, "queued", route_for(UnlabelledPolicy::Unmanaged),
                                  work_rules(registration, true));
  labelled["objectSelector"] = encode({{label, Operator::Exists}});
  webhooks.push_back(std::move(labelled));

  const std::vector<std::string>& spaces = registration.default_queue_namespaces;
  const auto add_unlabelled = [&](std::string_view name, UnlabelledPolicy unlabelled, Operator op) {
    Selector namespaces = settings.managed_namespaces;
    if (!spaces.empty()) namespaces.push_back({std::string(kNamespaceNameLabel), op, spaces});
    json::object entry =
        webhook(registration, name, route_for(unlabelled), work_rules(registration, false));
    entry["objectSelector"] = encode({{label, Operator::DoesNotExist}});
    entry["namespaceSelector"] = encode(namespaces);
    webhooks.push_back(std::move(entry));
  };
  if (!spaces.empty())
    add_unlabelled("default-queue", UnlabelledPolicy::DefaultQueue, Operator::In);
  if (settings.queue_required)
    add_unlabelled("queue-required", UnlabelledPolicy::QueueRequired, Operator::NotIn);
  if (settings.is_own_scheduler_name(dialects::kYuniKorn))
    add_identity_webhooks(registration, settings, webhooks);
  webhooks.push_back(fraction_webhook(registration, settings));
  if (!registration.unknown_versions.empty()) webhooks.push_back(version_webhook(registration));
  for (json::value& entry : webhooks) confine(entry.as_object(), settings.scope);
  return json::serialize(webhooks);
}

// The validating webhook fails open, because Muster copes with an invalid queue and an outage must
// not block edits. With a managed scope, the other scheduler validates the objects that both use.
std::string validating_webhooks(const Registration& registration,
                                const ManagedScope& managed_scope) {
  json::array rules;
  rules.push_back(in_versions(
      rule("kueue.x-k8s.io", {"clusterqueues", "cohorts", "localqueues", "resourceflavors"},
           {"CREATE", "UPDATE"}),
      std::ranges::find(dialects::kinds(), "LocalQueue", &dialects::Kind::name)->versions));
  if (managed_scope.is_on()) rules[0].at("resources") = list_of({"localqueues"});
  json::object entry =
      webhook(registration, "queues", route_for(UnlabelledPolicy::Unmanaged), std::move(rules));
  entry["failurePolicy"] = "Ignore";
  confine(entry, managed_scope);
  return '[' + json::serialize(entry) + ']';
}

}  // namespace muster::webhook
