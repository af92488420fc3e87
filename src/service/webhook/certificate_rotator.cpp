#include "service/webhook/certificate_rotator.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "clients/http/authority.h"
#include "clients/http/url.h"
#include "dialects/catalog.h"
#include "dialects/json_edits.h"

namespace muster::webhook {
namespace {

namespace json = boost::json;
using formats::Value;

constexpr const char* kSecretName = "muster-webhook";
// Permissions are reviewed seldom, because each review takes a request for every kind.
constexpr Duration kBetweenReviewsOfRights = std::chrono::seconds(20);
constexpr const char* kViewsService = "muster-views";

}  // namespace

http::ClientIdentity CertificateRotator::refresh(Time now) {
  Stored stored = read_secret();
  if (stored.renew_at <= now || stored.subject != subject()) renew(stored, now);
  Registration registration{options_.address, stored.authority + stored.former_authority,
                            default_queue_namespaces()};
  add_kinds(registration, now);
  put_configuration("MutatingWebhookConfiguration", mutating_webhooks(registration, settings_));
  put_configuration("ValidatingWebhookConfiguration",
                    validating_webhooks(registration, settings_.scope));
  if (options_.views_port != 0) register_views(registration.authorities);
  // A renewed certificate is served one refresh later, because the API server takes a moment to
  // load the new authority.
  return std::exchange(trusted_, stored.identity).value_or(stored.identity);
}

std::string CertificateRotator::subject() const {
  const Address& address = options_.address;
  if (options_.views_port == 0 || address.url.empty()) return address.subject;
  return fmt::format("{},DNS:{}.{}.svc", address.subject, kViewsService, options_.ns);
}

// The API server reaches an aggregated API only through a Service, so a webhook that is given as a
// URL gets a Service that points there.
void CertificateRotator::register_views(const std::string& authorities) {
  const auto apply = [&](const std::string& collection, const char* api_version, const char* kind,
                         const char* name, json::object spec) {
    client_.require({"PATCH", fmt::format("{}/{}?fieldManager=muster&force=true", collection, name),
                     json::serialize(json::object{{"apiVersion", api_version},
                                                  {"kind", kind},
                                                  {"metadata", json::object{{"name", name}}},
                                                  {"spec", std::move(spec)}}),
                     "application/apply-patch+yaml"});
  };
  const Address& address = options_.address;
  json::object service = {
      {"namespace", address.ns}, {"name", address.service}, {"port", options_.views_port}};
  if (!address.url.empty()) {
    apply(fmt::format("/api/v1/namespaces/{}/services", kube::escape(options_.ns)), "v1", "Service",
          kViewsService,
          {{"type", "ExternalName"}, {"externalName", http::parse_url(address.url)->host}});
    service["namespace"] = options_.ns;
    service["name"] = kViewsService;
  }
  apply("/apis/apiregistration.k8s.io/v1/apiservices", "apiregistration.k8s.io/v1", "APIService",
        "v1.views.muster.dev",
        {{"group", "views.muster.dev"},
         {"version", "v1"},
         {"groupPriorityMinimum", 100},
         {"versionPriority", 100},
         {"caBundle", absl::Base64Escape(authorities)},
         {"service", std::move(service)}});
}

std::string CertificateRotator::secrets() const {
  return fmt::format("/api/v1/namespaces/{}/secrets", kube::escape(options_.ns));
}

CertificateRotator::Stored CertificateRotator::read_secret() {
  const kube::Request request{.path = fmt::format("{}/{}", secrets(), kSecretName)};
  const kube::Response response = client_.call(request);
  if (response.status == 404) return {};
  if (!response.ok()) throw http::ApiError(request, response);
  formats::JsonParser parser;
  const Value secret = parser.parse(response.body);
  const auto field = [&](std::string_view key) {
    std::string text;
    absl::Base64Unescape(secret["data"][key].text(), &text);
    return text;
  };
  return {{.certificate = field("tls.crt"), .key = field("tls.key")},
          field("ca.crt"),
          field("former-ca.crt"),
          field("subject"),
          parse_time(field("renew-at")).value_or(Time{}),
          secret["metadata"]["resourceVersion"].text()};
}

// If two replicas renew at once, one gets a conflict and reads the other's certificate at its next
// refresh.
void CertificateRotator::renew(Stored& stored, Time now) {
  const http::Authority authority(options_.lifetime);
  stored.identity = authority.issue("muster", "muster", subject());
  stored.former_authority = std::exchange(stored.authority, authority.certificate());
  const json::object secret = {
      {"metadata", {{"name", kSecretName}, {"resourceVersion", stored.resource_version}}},
      {"stringData",
       {{"tls.crt", stored.identity.certificate},
        {"tls.key", stored.identity.key},
        {"ca.crt", stored.authority},
        {"former-ca.crt", stored.former_authority},
        {"subject", subject()},
        {"renew-at", format_time(now + options_.lifetime * 2 / 3)}}}};
  const bool is_new = stored.resource_version.empty();
  client_.require({is_new ? "POST" : "PUT",
                   is_new ? secrets() : fmt::format("{}/{}", secrets(), kSecretName),
                   json::serialize(secret)});
}

std::vector<std::string> CertificateRotator::default_queue_namespaces() {
  std::vector<std::string> namespaces;
  for (const std::string& path :
       std::ranges::find(dialects::kinds(), "LocalQueue", &dialects::Kind::name)->paths()) {
    const kube::Request request{
        .path = fmt::format("{}?fieldSelector=metadata.name%3D{}", path, dialects::kDefaultQueue)};
    const kube::Response response = client_.call(request);
    if (response.status == 404) continue;
    if (!response.ok()) throw http::ApiError(request, response);
    formats::JsonParser parser;
    for (const Value& queue : parser.parse(response.body)["items"].items()) {
      namespaces.push_back(queue["metadata"]["namespace"].text());
    }
    break;
  }
  return namespaces;
}

std::vector<dialects::UnknownVersions> CertificateRotator::unknown_versions() {
  dialects::VersionDiscovery survey(catalog_.kinds());
  while (!survey.is_done()) {
    const kube::Request request{.path = survey.path()};
    const kube::Response response = client_.call(request);
    if (!response.ok() && response.status != 403 && response.status != 404)
      throw http::ApiError(request, response);
    survey.read(response.ok() ? std::optional(response.body) : std::nullopt);
  }
  return survey.result();
}

// If the access review itself is forbidden, Muster is assumed to have the permission.
bool CertificateRotator::may_list(const dialects::ApiResource& api) {
  json::value review;
  dialects::mapping_at(review, {"spec", "resourceAttributes"}) = {
      {"group", api.group}, {"resource", api.plural}, {"verb", "list"}};
  const kube::Request request{"POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
                              json::serialize(review)};
  const kube::Response response = client_.call(request);
  if (response.status == 403) return true;
  if (!response.ok()) throw http::ApiError(request, response);
  return formats::JsonParser().parse(response.body)["status"]["allowed"].boolean() == true;
}

// A kind that is not installed yet is registered too, so that its first object cannot bypass its
// queue.
void CertificateRotator::add_kinds(Registration& registration, Time now) {
  registration.unknown_versions = unknown_versions();
  if (review_rights_at_ <= now) {
    std::vector<const dialects::JobKind*> listable;
    for (const auto& kind : catalog_.job_kinds()) {
      if (may_list(*kind->api)) listable.push_back(kind.get());
    }
    listable_kinds_ = std::move(listable);
    review_rights_at_ = now + kBetweenReviewsOfRights;
  }
  for (const dialects::JobKind* kind : listable_kinds_) {
    const auto is_it = [&](const dialects::UnknownVersions& unknown) {
      return unknown.kind->group == kind->api->group && unknown.kind->plural == kind->api->plural;
    };
    if (std::ranges::none_of(registration.unknown_versions, is_it))
      registration.watched_kinds.push_back(kind);
  }
}

// The patch is sent at every refresh, since the API server stores nothing if it changes nothing.
void CertificateRotator::put_configuration(const std::string& kind, const std::string& webhooks) {
  const std::string collection =
      fmt::format("/apis/admissionregistration.k8s.io/v1/{}s", absl::AsciiStrToLower(kind));
  const std::string body =
      fmt::format(R"({{"metadata":{{"name":"{}"}},"webhooks":{}}})", kConfigurationName, webhooks);
  const kube::Request patch{"PATCH", fmt::format("{}/{}", collection, kConfigurationName), body,
                            kube::kMergePatch};
  const kube::Response response = client_.call(patch);
  if (response.status == 404) {
    client_.require({"POST", collection, body});
  } else if (!response.ok()) {
    throw http::ApiError(patch, response);
  }
}

}  // namespace muster::webhook
