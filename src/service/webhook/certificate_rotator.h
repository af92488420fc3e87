#pragma once

#include <functional>
#include <optional>
#include <string>

#include "clients/http/client.h"
#include "clients/http/credentials.h"
#include "service/webhook/registration.h"

namespace muster::webhook {

// Renews the webhook's certificate, and keeps the webhook configurations up to date. Every replica
// runs one: they share the certificate through a Secret, and all write the same configurations.
//
// At two thirds of its life a certificate is replaced by one from a new authority. The API server
// is told to trust both authorities before any replica serves the new certificate.
class CertificateRotator {
 public:
  struct Options {
    Address address;
    std::string ns;  // of the Secret
    Duration lifetime = std::chrono::days(365);
    int views_port = 0;  // if set, the views are registered as an aggregated API
    std::function<bool()> may_begin = [] { return true; };
  };

  CertificateRotator(http::ApiServer server, Options options, Settings settings)
      : client_(std::move(server), 0),
        options_(std::move(options)),
        settings_(std::move(settings)),
        catalog_(settings_) {}

  bool may_begin() const { return options_.may_begin(); }
  // Returns the certificate and key to serve until the next call. Throws std::runtime_error.
  http::ClientIdentity refresh(Time now);

 private:
  struct Stored {
    http::ClientIdentity identity = {};
    std::string authority = {};
    std::string former_authority = {};
    std::string subject = {};
    Time renew_at = {};
    std::string resource_version = {};
  };

  std::string secrets() const;
  Stored read_secret();
  void renew(Stored& stored, Time now);
  std::vector<std::string> default_queue_namespaces();
  std::vector<dialects::UnknownVersions> unknown_versions();
  bool may_list(const dialects::ApiResource& api);
  void add_kinds(Registration& registration, Time now);
  void put_configuration(const std::string& kind, const std::string& webhooks);

  void register_views(const std::string& authorities);
  std::string subject() const;

  http::Client client_;
  Options options_;
  Settings settings_;
  dialects::Catalog catalog_;
  std::vector<const dialects::JobKind*> listable_kinds_;
  Time review_rights_at_ = {};
  std::optional<http::ClientIdentity> trusted_;  // registered by the last refresh
};

}  // namespace muster::webhook
