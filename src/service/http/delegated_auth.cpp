#include "service/http/delegated_auth.h"

#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <boost/json/serialize.hpp>
#include <httplib.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "dialects/json_edits.h"

namespace muster::service {
namespace {

namespace json = boost::json;
using views::HttpError;

constexpr Duration kCacheLifetime = std::chrono::seconds(20);
constexpr size_t kMostAnswers = 20'000;

// The token may come as the password of basic authentication, because a browser can prompt for
// that.
std::string token_in(const httplib::Request& request) {
  const std::string header = request.get_header_value("Authorization");
  std::string value = header.substr(header.find(' ') + 1);
  if (absl::StartsWithIgnoreCase(header, "Bearer ")) return value;
  std::string login;
  if (!absl::StartsWithIgnoreCase(header, "Basic ") || !absl::Base64Unescape(value, &login))
    return {};
  return login.substr(login.find(':') + 1);
}

// Returns the common name of the client's certificate, if one of these authorities issued it.
std::optional<std::string> certified_name(const SSL* connection, const std::string& authorities) {
  X509* certificate = SSL_get0_peer_certificate(connection);
  const std::shared_ptr<X509_STORE> store(X509_STORE_new(), X509_STORE_free);
  const std::shared_ptr<BIO> pem(
      BIO_new_mem_buf(authorities.data(), static_cast<int>(authorities.size())), BIO_free);
  while (const std::shared_ptr<X509> one{PEM_read_bio_X509(pem.get(), nullptr, nullptr, nullptr),
                                         X509_free})
    X509_STORE_add_cert(store.get(), one.get());
  X509_STORE_set_flags(store.get(), X509_V_FLAG_PARTIAL_CHAIN);
  X509_STORE_set_purpose(store.get(), X509_PURPOSE_SSL_CLIENT);
  const std::shared_ptr<X509_STORE_CTX> check(X509_STORE_CTX_new(), X509_STORE_CTX_free);
  const bool is_good = certificate &&
                       X509_STORE_CTX_init(check.get(), store.get(), certificate,
                                           SSL_get_peer_cert_chain(connection)) == 1 &&
                       X509_verify_cert(check.get()) == 1;
  // OpenSSL records the end of the PEM as an error, which would break the connection.
  ERR_clear_error();
  if (!is_good) return std::nullopt;
  std::array<char, 256> name{};
  X509_NAME_get_text_by_NID(X509_get_subject_name(certificate), NID_commonName, name.data(),
                            name.size());
  return name.data();
}

// The ConfigMap stores each of its lists as JSON text.
std::vector<std::string> listed_in(const formats::Value& field) {
  formats::JsonParser parser;
  return field ? parser.parse(field.text()).texts() : std::vector<std::string>();
}

}  // namespace

Permissions DelegatedAuth::authenticate(const httplib::Request& request) {
  const std::string token = token_in(request);
  if (token.empty() && !SSL_get0_peer_certificate(request.ssl))
    throw HttpError(401, "show a Kubernetes token, as a bearer token or as the password");
  const json::object caller = token.empty() ? user_from_proxy(request) : user_of_token(token);
  const auto may_list = [this, caller](const std::string& ns) {
    return allows(caller, "resourceAttributes",
                  {{"verb", "list"}, {"resource", "pods"}, {"namespace", ns}});
  };
  return {[may_list, known = std::map<std::string, bool>()](const std::string& ns) mutable {
            if (!known.contains("")) known[""] = may_list("");
            if (!known[""] && !known.contains(ns)) known[ns] = may_list(ns);
            return known[""] || known[ns];
          },
          [this, caller] {
            return allows(caller, "nonResourceAttributes", {{"verb", "get"}, {"path", "/metrics"}});
          }};
}

json::object DelegatedAuth::user_of_token(const std::string& token) {
  if (!std::ranges::all_of(token, absl::ascii_isgraph)) throw HttpError(401, "that is no token");
  json::object review;
  review["spec"].emplace_object()["token"] = token;
  formats::JsonParser parser;
  const formats::Value status = parser.parse(ask(
      {"POST", "/apis/authentication.k8s.io/v1/tokenreviews", json::serialize(review)}))["status"];
  if (!status["authenticated"].boolean().value_or(false))
    throw HttpError(401, "the API server does not know that token");
  const formats::Value user = status["user"];
  return {{"user", user["username"].text()},
          {"uid", user["uid"].text()},
          {"groups", dialects::copy_of(user["groups"])},
          {"extra", dialects::copy_of(user["extra"])}};
}

json::object DelegatedAuth::user_from_proxy(const httplib::Request& request) {
  formats::JsonParser parser;
  const formats::Value terms = parser.parse(
      ask({.path = "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication"}))
                                   ["data"];
  const std::optional<std::string> proxy =
      certified_name(request.ssl, terms["requestheader-client-ca-file"].text());
  const std::vector<std::string> allowed = listed_in(terms["requestheader-allowed-names"]);
  if (!proxy || (!allowed.empty() && std::ranges::count(allowed, *proxy) == 0))
    throw HttpError(401, "that certificate is not the API server's; show a token");

  json::object caller = {{"groups", json::array()}, {"extra", json::object()}};
  for (const std::string& name : listed_in(terms["requestheader-username-headers"])) {
    if (request.has_header(name)) caller.emplace("user", request.get_header_value(name));
  }
  if (!caller.contains("user")) throw HttpError(401, "the API server has named no user");
  for (const std::string& name : listed_in(terms["requestheader-group-headers"])) {
    for (auto [one, end] = request.headers.equal_range(name); one != end; ++one)
      caller["groups"].as_array().emplace_back(one->second);
  }
  for (const std::string& prefix : listed_in(terms["requestheader-extra-headers-prefix"])) {
    for (const auto& [name, value] : request.headers) {
      if (!absl::StartsWithIgnoreCase(name, prefix)) continue;
      const std::string key =
          httplib::detail::decode_url(absl::AsciiStrToLower(name.substr(prefix.size())), false);
      dialects::list_in(caller["extra"].as_object(), key).emplace_back(value);
    }
  }
  return caller;
}

bool DelegatedAuth::allows(json::object caller, std::string_view kind, json::object attributes) {
  caller[kind] = std::move(attributes);
  json::object review;
  review["spec"] = std::move(caller);
  formats::JsonParser parser;
  return parser
      .parse(ask({"POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews",
                  json::serialize(review)}))["status"]["allowed"]
      .boolean()
      .value_or(false);
}

std::string DelegatedAuth::ask(kube::Request request) {
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now >= expires_at_ || answers_.size() >= kMostAnswers) {
    answers_.clear();
    expires_at_ = now + kCacheLifetime;
  }
  const std::string key = request.path + request.body;
  if (const auto known = answers_.find(key); known != answers_.end()) return known->second;
  request.timeout = std::chrono::seconds(5);
  const kube::Response response = client_.call(request);
  if (response.ok()) return answers_[key] = response.body;
  throw HttpError(503,
                  "Muster cannot check who you are; it needs deploy/rbac-views.yaml, and the API "
                  "server answered " +
                      std::to_string(response.status));
}

}  // namespace muster::service
