#include "clients/http/exec_plugin.h"

#include <system_error>

#include <absl/strings/escaping.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "clients/http/credentials.h"
#include "clients/http/subprocess.h"

namespace muster::http {
namespace {

namespace json = boost::json;
using formats::InputError;
using formats::Value;

// A credential is renewed this long early, so that it does not expire on its way to the server.
constexpr Duration kExpiryMargin = std::chrono::seconds(10);

struct Plugin {
  Subprocess subprocess;
  std::string api_version;
  std::string install_hint;
};

json::object cluster_info(const ApiServer& server, const Value& cluster) {
  json::object info{{"server", server.url}};
  if (!server.certificate_authority.empty()) {
    info["certificate-authority-data"] = absl::Base64Escape(server.certificate_authority);
  }
  if (!server.tls_server_name.empty()) info["tls-server-name"] = server.tls_server_name;
  if (server.insecure_skip_tls_verify) info["insecure-skip-tls-verify"] = true;
  if (!server.proxy_url.empty()) info["proxy-url"] = server.proxy_url;
  for (const Value& extension : cluster["extensions"].items()) {
    if (extension["name"].text() != "client.authentication.k8s.io/exec") continue;
    json::error_code error;
    info["config"] = json::parse(extension["extension"].json(), error);
    if (error) extension.reject(error.message());
  }
  return info;
}

ClientIdentity run(const Plugin& plugin, const std::stop_token& stop) {
  std::string problem;
  try {
    return identity_in(output_of(plugin.subprocess, stop), plugin.api_version);
  } catch (const InputError& error) {
    problem = fmt::format("printed no usable credential: {}", error.what());
  } catch (const std::system_error& error) {
    problem = error.what();
    if (!plugin.install_hint.empty()) problem += ". " + plugin.install_hint;
  } catch (const std::runtime_error& error) {
    problem = error.what();
  }
  throw std::runtime_error(fmt::format("the plugin {} {}", plugin.subprocess.words[0], problem));
}

}  // namespace

ClientIdentity identity_in(const std::string& output, const std::string& api_version) {
  formats::JsonParser parser;
  const Value credential = parser.parse(output);
  if (credential["kind"].text() != "ExecCredential" ||
      credential["apiVersion"].text() != api_version) {
    throw InputError("expected an ExecCredential of " + api_version);
  }
  const Value status = credential["status"];
  ClientIdentity identity = checked({.token = status["token"].text(),
                                     .certificate = status["clientCertificateData"].text(),
                                     .key = status["clientKeyData"].text()});
  if (identity.token.empty() && identity.certificate.empty()) {
    throw InputError("it holds neither a token nor a certificate");
  }
  if (const Value expiry = status["expirationTimestamp"]) {
    const std::optional<Time> expires = parse_time(expiry.text());
    if (!expires) expiry.reject("expected an RFC 3339 time");
    const Time now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
    identity.lifetime = *expires - now - kExpiryMargin;
  }
  return identity;
}

std::shared_ptr<Credentials> plugin_credentials(const Value& exec,
                                                const std::filesystem::path& folder,
                                                const ApiServer& server, const Value& cluster) {
  Plugin plugin{.subprocess = {.words = exec["args"].texts()},
                .api_version = exec["apiVersion"].text(),
                .install_hint = exec["installHint"].text()};
  if (plugin.api_version != "client.authentication.k8s.io/v1" &&
      plugin.api_version != "client.authentication.k8s.io/v1beta1") {
    exec.reject("apiVersion must be client.authentication.k8s.io/v1 or v1beta1");
  }
  if (exec["interactiveMode"].text() == "Always") {
    exec.reject("interactiveMode Always is not supported: a plugin gets no terminal");
  }

  // A bare program name is looked up in PATH, and any other is relative to the kubeconfig.
  std::filesystem::path program = exec["command"].text();
  if (program.empty()) exec.reject("it names no command");
  if (program.has_parent_path()) program = folder / program;
  plugin.subprocess.words.insert(plugin.subprocess.words.begin(), program.string());

  json::object spec{{"interactive", false}};
  if (exec["provideClusterInfo"].boolean().value_or(false)) {
    spec["cluster"] = cluster_info(server, cluster);
  }
  for (const Value& variable : exec["env"].items()) {
    plugin.subprocess.environment[variable["name"].text()] = variable["value"].text();
  }
  plugin.subprocess.environment["KUBERNETES_EXEC_INFO"] = json::serialize(
      json::object{{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}, {"spec", spec}});

  return std::make_shared<Credentials>(
      [plugin](const std::stop_token& stop) { return run(plugin, stop); });
}

}  // namespace muster::http
