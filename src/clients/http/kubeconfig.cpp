#include "clients/http/kubeconfig.h"

#include <array>
#include <cstdlib>
#include <map>
#include <span>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "clients/http/credentials.h"
#include "clients/http/exec_plugin.h"
#include "clients/http/url.h"
#include "formats/documents.h"
#include "model/spelling.h"

namespace muster::http {
namespace {

namespace fs = std::filesystem;
using formats::InputError;
using formats::Value;

// These fields are refused, because ignoring one would run Muster as the wrong user.
constexpr std::array kUnsupportedUserFields = {"auth-provider", "as",       "as-uid",  "as-groups",
                                               "as-user-extra", "username", "password"};

// A named cluster, user or context. It owns a copy of its fields, so it outlives the file's parser.
struct KubeconfigEntry {
  KubeconfigEntry(const Value& named, std::string_view kind, const fs::path& origin)
      : title(fmt::format("{}: {} \"{}\"", origin.string(), kind, named["name"].text())),
        folder(fs::absolute(origin).parent_path()),
        fields(parser.parse(named[kind].json())) {}

  // Resolves a path field against the file that defines the entry. An empty field gives an empty
  // path.
  fs::path path(std::string_view field) const {
    const std::string name = fields[field].text();
    return name.empty() ? fs::path() : folder / name;
  }

  std::string title;
  fs::path folder;
  formats::JsonParser parser;
  Value fields;
};

bool is_set(const Value& field) {
  const std::string json = field.json();
  return field && json != "\"\"" && json != "[]" && json != "{}";
}

// Several kubeconfig files, merged as kubectl does: the first file to define a name wins.
class Kubeconfig {
 public:
  void merge(std::string_view text, const fs::path& file) {
    formats::read_documents(text, file.string(),
                            [&](const Value& config, const auto&) { merge(config, file); });
    files_ += fmt::format("{}{}", files_.empty() ? "" : ":", file.string());
  }

  const KubeconfigEntry& find(const std::string& kind, const std::string& name) const {
    const auto found = entries_.find({kind, name});
    if (found != entries_.end()) return found->second;
    std::vector<std::string> names;
    for (const auto& [key, entry] : entries_) {
      if (key.first == kind) names.push_back(key.second);
    }
    throw InputError(
        fmt::format("{}: there is no {} \"{}\"{}", files_, kind, name, did_you_mean(name, names)));
  }

  bool has_current_context() const { return !current_context_.empty(); }

  // Throws if any entry has one of these fields, whether or not the context uses that entry.
  void refuse(std::span<const char* const> fields, std::string_view why) const {
    for (const auto& [name, entry] : entries_) {
      for (const char* field : fields) {
        if (is_set(entry.fields[field]))
          throw InputError(fmt::format("{}: {} is refused: {}", entry.title, field, why));
      }
    }
  }

  const KubeconfigEntry& context(const std::string& chosen) const {
    if (chosen.empty() && current_context_.empty()) {
      throw InputError(files_ + ": there is no current-context; choose one with --context");
    }
    return find("context", chosen.empty() ? current_context_ : chosen);
  }

 private:
  void merge(const Value& config, const fs::path& file) {
    if (current_context_.empty()) current_context_ = config["current-context"].text();
    for (const std::string kind : {"cluster", "user", "context"}) {
      for (const Value& named : config[kind + "s"].items()) {
        entries_.try_emplace({kind, named["name"].text()}, named, kind, file);
      }
    }
  }

  std::string files_;
  std::string current_context_;
  std::map<std::pair<std::string, std::string>, KubeconfigEntry> entries_;
};

// Runs `read`, and names the entry in what it throws.
auto within(const KubeconfigEntry& entry, const auto& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", entry.title, error.what()));
  }
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::string decoded(const Value& data) {
  std::string bytes;
  if (!absl::Base64Unescape(data.text(), &bytes)) data.reject("expected base64");
  return bytes;
}

ApiServer read_cluster(const KubeconfigEntry& cluster) {
  const Value& fields = cluster.fields;
  const std::optional<Url> url = parse_url(fields["server"].text());
  if (!url) throw InputError("server: expected an address such as https://host:6443, with no user");

  ApiServer server{
      .url = url->text(),
      .certificate_authority = decoded(fields["certificate-authority-data"]),
      .tls_server_name = fields["tls-server-name"].text(),
      .insecure_skip_tls_verify = fields["insecure-skip-tls-verify"].boolean().value_or(false),
      .proxy_url = fields["proxy-url"].text()};
  const fs::path file = cluster.path("certificate-authority");
  if (server.certificate_authority.empty() && !file.empty()) {
    server.certificate_authority = formats::read_file(file);
    if (server.certificate_authority.empty()) throw InputError(file.string() + " is empty");
  }
  if (server.insecure_skip_tls_verify && !server.certificate_authority.empty()) {
    throw InputError("insecure-skip-tls-verify contradicts its certificate authority");
  }
  return server;
}

std::shared_ptr<Credentials> read_user(const KubeconfigEntry& user, const KubeconfigEntry& cluster,
                                       const ApiServer& server) {
  const Value& fields = user.fields;
  for (const char* field : kUnsupportedUserFields) {
    if (is_set(fields[field])) {
      fields[field].reject("not supported; use a token, a client certificate or an exec plugin");
    }
  }

  StoredIdentity stored{.given = {.token = fields["token"].text(),
                                  .certificate = decoded(fields["client-certificate-data"]),
                                  .key = decoded(fields["client-key-data"])},
                        .token_file = user.path("tokenFile")};
  if (stored.given.certificate.empty()) stored.certificate_file = user.path("client-certificate");
  if (stored.given.key.empty()) stored.key_file = user.path("client-key");
  const bool has_stored = !stored.given.token.empty() || !stored.token_file.empty() ||
                          !stored.given.certificate.empty() || !stored.certificate_file.empty() ||
                          !stored.given.key.empty() || !stored.key_file.empty();
  if (!has_stored && !fields["exec"]) return nullptr;

  if (const Url url = *parse_url(server.url); !url.secure && !url.is_loopback()) {
    throw InputError("its credentials would go unencrypted to " + server.url);
  }
  // As in kubectl, the exec plugin runs only when the user has no other credentials.
  if (has_stored) return stored_credentials(stored);
  return plugin_credentials(fields["exec"], user.folder, server, cluster.fields);
}

ApiServer server_in(const Kubeconfig& config, const std::string& context_name) {
  const KubeconfigEntry& context = config.context(context_name);
  const auto name_of = [&](const char* field) {
    return within(context, [&] { return context.fields[field].text(); });
  };
  const KubeconfigEntry& cluster = config.find("cluster", name_of("cluster"));
  ApiServer server = within(cluster, [&] { return read_cluster(cluster); });
  if (!name_of("namespace").empty()) server.default_namespace = name_of("namespace");
  if (!name_of("user").empty()) {
    const KubeconfigEntry& user = config.find("user", name_of("user"));
    server.credentials = within(user, [&] { return read_user(user, cluster, server); });
  }
  return server;
}

ApiServer from_files(const std::vector<fs::path>& files, const std::string& context_name) {
  Kubeconfig config;
  for (const fs::path& file : files) config.merge(formats::read_file(file), file);
  return server_in(config, context_name);
}

ApiServer from_service_account(const fs::path& folder) {
  std::string host = environment("KUBERNETES_SERVICE_HOST");
  if (host.find(':') != std::string::npos) host = fmt::format("[{}]", host);
  const std::optional<Url> url =
      parse_url(fmt::format("https://{}:{}", host, environment("KUBERNETES_SERVICE_PORT")));
  if (!url) throw InputError("KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT are no address");

  ApiServer server{.url = url->text(),
                   .certificate_authority = formats::read_file(folder / "ca.crt"),
                   .credentials = stored_credentials({.token_file = folder / "token"})};
  if (fs::exists(folder / "namespace")) {
    server.default_namespace = formats::read_file(folder / "namespace");
    absl::StripAsciiWhitespace(&server.default_namespace);
  }
  return server;
}

}  // namespace

ApiServer find_api_server(const KubeconfigOptions& options) {
  if (!options.kubeconfig.empty()) return from_files({options.kubeconfig}, options.context);

  std::string usual = environment("KUBECONFIG");
  if (usual.empty()) usual = environment("HOME") + "/.kube/config";
  std::vector<fs::path> files;
  for (const absl::string_view name : absl::StrSplit(usual, ':')) {
    const fs::path file(name.begin(), name.end());
    if (std::error_code unreachable; fs::exists(file, unreachable)) files.push_back(file);
  }
  if (!files.empty()) return from_files(files, options.context);

  if (options.context.empty() && !environment("KUBERNETES_SERVICE_HOST").empty()) {
    return from_service_account(options.service_account);
  }
  throw InputError(fmt::format("there is no kubeconfig at {}; name one with --kubeconfig", usual));
}

ApiServer read_untrusted_kubeconfig(std::string_view text) {
  Kubeconfig config;
  try {
    config.merge(text, "its kubeconfig");
  } catch (const InputError&) {
    throw InputError("its kubeconfig is not YAML, or is not shaped like a kubeconfig");
  }
  config.refuse(std::array{"exec", "auth-provider"}, "a kubeconfig in a Secret may run nothing");
  config.refuse(
      std::array{"certificate-authority", "client-certificate", "client-key", "tokenFile"},
      "a kubeconfig in a Secret may name no file");
  if (!config.has_current_context()) throw InputError("its kubeconfig has no current-context");
  ApiServer server = server_in(config, "");
  // libcurl would take a path in the proxy's URL for a local socket, and would quote a password in
  // its errors.
  if (const std::optional<Url> proxy = parse_url(server.proxy_url);
      !server.proxy_url.empty() && (!proxy || !proxy->prefix.empty()))
    throw InputError("its kubeconfig's proxy-url must be an HTTP or HTTPS host, with no user");
  return server;
}

}  // namespace muster::http
