#pragma once

#include <string>
#include <vector>

#include "dialects/muster/defaulting.h"
#include "dialects/version_discovery.h"

namespace muster::webhook {

inline constexpr const char* kConfigurationName = "muster";

// How the API server reaches the webhook.
class Address {
 public:
  // Takes "https://HOST:PORT" or "NAMESPACE/SERVICE". Throws std::runtime_error.
  explicit Address(const std::string& text);

  // The name that the certificate must have: "DNS:muster.kube-system.svc" or "IP:127.0.0.1".
  std::string subject;
  std::string url;
  std::string ns;
  std::string service;
};

const char* route_for(dialects::UnlabelledPolicy unlabelled);

struct Registration {
  Address address;
  std::string authorities = {};  // PEM
  std::vector<std::string> default_queue_namespaces = {};
  // The described kinds that Muster watches, or will once they are installed. The webhook must not
  // suspend any other kind, because nothing would resume it.
  std::vector<const dialects::JobKind*> watched_kinds = {};
  std::vector<dialects::UnknownVersions> unknown_versions = {};
};

// Both return a configuration's list of webhooks as JSON. The webhooks select only work that is
// meant for Muster, and its queues.
std::string mutating_webhooks(const Registration& registration, const Settings& settings);
std::string validating_webhooks(const Registration& registration,
                                const ManagedScope& managed_scope);

}  // namespace muster::webhook
