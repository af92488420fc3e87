#include "webhook/registration.h"

#include <array>
#include <stdexcept>

#include <absl/strings/escaping.h>
#include <arpa/inet.h>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "net/url.h"

namespace muster::webhook {
namespace {

namespace json = boost::json;
using dialects::Unlabelled;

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

json::object webhook(const Registration& registration, std::string_view name, Unlabelled unlabelled,
                     std::initializer_list<json::object> rules) {
  const Address& address = registration.address;
  json::object client = {{"caBundle", absl::Base64Escape(registration.authorities)}};
  if (address.url.empty()) {
    client["service"] = {
        {"namespace", address.space}, {"name", address.service}, {"path", route_for(unlabelled)}};
  } else {
    client["url"] = address.url + route_for(unlabelled);
  }
  return {{"name", fmt::format("{}.muster.dev", name)},
          {"clientConfig", std::move(client)},
          {"rules", json::array(rules.begin(), rules.end())},
          {"admissionReviewVersions", list_of({"v1"})},
          {"sideEffects", "None"},
          {"timeoutSeconds", 5}};
}

}  // namespace

Address::Address(const std::string& text) {
  const size_t slash = text.find('/');
  if (const std::optional<net::Url> parsed =
          text.starts_with("https://") ? net::parse_url(text) : std::nullopt) {
    url = parsed->text();
    std::string host = parsed->host;
    std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
    in_addr ignored{};
    const bool is_number = host != parsed->host || inet_pton(AF_INET, host.c_str(), &ignored) == 1;
    subject = (is_number ? "IP:" : "DNS:") + host;
  } else if (slash != 0 && slash != std::string::npos && slash + 1 < text.size() &&
             text.find_first_of("/:, ", slash + 1) == std::string::npos &&
             text.find(':') == std::string::npos) {
    space = text.substr(0, slash);
    service = text.substr(slash + 1);
    subject = fmt::format("DNS:{}.{}.svc", service, space);
  } else {
    throw std::runtime_error(
        fmt::format("\"{}\" is neither https://HOST:PORT nor NAMESPACE/SERVICE", text));
  }
}

const char* route_for(Unlabelled unlabelled) {
  constexpr std::array kRoutes = {"/review", "/review/default-queue", "/review/queue-required"};
  return kRoutes.at(static_cast<size_t>(unlabelled));
}

std::string mutating_webhooks(const Registration& registration, const Settings& settings) {
  const std::string label(dialects::kQueueNameLabel);
  json::array webhooks;
  json::object labelled = webhook(registration, "queued", Unlabelled::Free,
                                  {rule("batch", {"jobs"}), rule("", {"pods"})});
  labelled["objectSelector"] = encode({{label, Operator::Exists}});
  webhooks.push_back(std::move(labelled));

  const std::vector<std::string>& spaces = registration.default_queue_namespaces;
  const auto add_unlabelled = [&](std::string_view name, Unlabelled unlabelled, Operator op) {
    Selector namespaces = settings.managed_namespaces;
    if (!spaces.empty()) namespaces.push_back({std::string(kNamespaceNameLabel), op, spaces});
    json::object entry = webhook(registration, name, unlabelled, {rule("batch", {"jobs"})});
    entry["objectSelector"] = encode({{label, Operator::DoesNotExist}});
    entry["namespaceSelector"] = encode(namespaces);
    webhooks.push_back(std::move(entry));
  };
  if (!spaces.empty()) add_unlabelled("default-queue", Unlabelled::DefaultQueue, Operator::In);
  if (settings.queue_required)
    add_unlabelled("queue-required", Unlabelled::QueueRequired, Operator::NotIn);
  return json::serialize(webhooks);
}

// Muster copes with a bad queue, so an outage need not keep anybody from editing one.
std::string validating_webhooks(const Registration& registration) {
  json::object entry = webhook(
      registration, "queues", Unlabelled::Free,
      {rule("kueue.x-k8s.io", {"clusterqueues", "cohorts", "localqueues", "resourceflavors"},
            {"CREATE", "UPDATE"})});
  entry["failurePolicy"] = "Ignore";
  return '[' + json::serialize(entry) + ']';
}

}  // namespace muster::webhook
