#include "tools/admin/doctor.h"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "dialects/fields.h"
#include "dialects/version_discovery.h"
#include "formats/documents.h"
#include "formats/text.h"
#include "tools/admin/leases.h"
#include "tools/admin/other_schedulers.h"
#include "tools/admin/topology_labels.h"
#include "tools/install/crds.h"

namespace muster::admin {
namespace {

using formats::Value;

// The Job that tests the webhook, which suspends a Job with a queue label whether or not the queue
// exists.
constexpr const char* kProbe = R"({
  "metadata": {"generateName": "muster-doctor-", "labels": {"kueue.x-k8s.io/queue-name": "doctor"}},
  "spec": {"template": {"spec": {
    "restartPolicy": "Never", "containers": [{"name": "main", "image": "none"}]}}}})";

class Doctor {
 public:
  Doctor(http::Client& client, const DoctorOptions& options) : client_(client), options_(options) {}

  Finding crds() {
    std::vector<std::string> missing;
    int count = 0;
    formats::read_documents(install::crd_manifests(), "deploy/crds",
                            [&](const Value& crd, const formats::Origin& /*origin*/) {
                              ++count;
                              if (!is_served(crd["spec"]))
                                missing.push_back(crd["metadata"]["name"].text());
                            });
    if (missing.empty()) return {CheckStatus::Ok, fmt::format("all {} are served", count)};
    return {CheckStatus::Failed, "the cluster lacks " + some_of(missing),
            "run `muster install --crds-only`"};
  }

  Finding versions() {
    dialects::VersionDiscovery survey(dialects::kinds());
    while (!survey.is_done()) survey.read(read_object(client_, survey.path(), survey.path()));
    std::vector<std::string> warnings;
    for (const dialects::UnknownVersions& unknown : survey.result())
      warnings.push_back(unknown.warning());
    if (warnings.empty())
      return {CheckStatus::Ok, "Muster reads a served version of each of its kinds"};
    return {CheckStatus::Warning, fmt::format("{}", fmt::join(warnings, "; ")),
            "serve a version that Muster reads, or upgrade Muster"};
  }

  Finding lease() {
    const std::vector<LeaseInfo> leases = own_leases();
    if (leases.empty()) {
      return {CheckStatus::Failed, "there is no Lease named muster",
              "start Muster, with leader election on"};
    }
    if (!leases[0].is_live) {
      return {CheckStatus::Failed, fmt::format("nobody renews the Lease {}", leases[0].key()),
              "start Muster, or read its log"};
    }
    if (leases.size() > 1 && leases[1].is_live) {
      return {CheckStatus::Failed,
              fmt::format("two Musters lead, by {} and {}", leases[0].key(), leases[1].key()),
              "stop one, or give both the same --lease-namespace"};
    }
    return {CheckStatus::Ok, fmt::format("{} holds {}", leases[0].holder, leases[0].key())};
  }

  Finding permissions() {
    std::string ns = options_.lease_namespace;
    std::optional<ServiceAccount> account = options_.account;
    if (!account) {
      const std::vector<LeaseInfo> leases = own_leases();
      account = leases.empty() ? usual_account(ns) : account_of(leases[0]);
    }
    if (!account) {
      return {CheckStatus::Unknown, "found no service account of Muster's",
              "if it has one, name it with --account"};
    }
    if (ns.empty()) ns = account->ns;
    return check_permissions(client_, *account, ns, configuration("mutating").has_value());
  }

  Finding webhook() {
    const std::optional<std::string> mutating = configuration("mutating");
    if (!mutating) {
      return {CheckStatus::Warning,
              "it is not registered, so queued work must be created suspended",
              "run Muster with --webhook, or run `helm upgrade --reuse-values`"};
    }
    const std::optional<std::string> validating = configuration("validating");
    if (!validating || !parser_.parse(*validating)["webhooks"] ||
        !parser_.parse(*mutating)["webhooks"]) {
      return {CheckStatus::Failed, "one of its two configurations is missing or empty",
              "start Muster with --webhook, or run `helm upgrade --reuse-values`"};
    }
    return try_webhook();
  }

  Finding views() {
    const std::string name = "v1.views.muster.dev";
    const std::optional<std::string> service =
        read_object(client_, "/apis/apiregistration.k8s.io/v1/apiservices/" + name, "apiservices");
    if (!service) {
      return {CheckStatus::Warning, fmt::format("`muster get` needs the APIService {}", name),
              "install Muster with its Helm chart"};
    }
    const Value status = parser_.parse(*service)["status"];
    if (dialects::has_condition(status, "Available"))
      return {CheckStatus::Ok, fmt::format("the APIService {} is available", name)};
    return {CheckStatus::Warning,
            fmt::format("the APIService {}, which `muster get` needs, is unavailable: {}", name,
                        dialects::find_condition(status, "Available")["message"].text()),
            "see that Muster is ready, and that the API server can reach it"};
  }

  Finding topology() { return check_topology_labels(client_); }
  Finding other_schedulers() { return check_other_schedulers(client_); }

 private:
  // Whether the CRD is served. It asks discovery, which every user may read.
  bool is_served(const Value& crd) {
    return std::ranges::any_of(crd["versions"].items(), [&](const Value& version) {
      const std::string api = crd["group"].text() + '/' + version["name"].text();
      const std::optional<std::string> served = read_object(client_, "/apis/" + api, api);
      return served && std::ranges::any_of(
                           parser_.parse(*served)["resources"].items(), [&](const Value& resource) {
                             return resource["name"].text() == crd["names"]["plural"].text();
                           });
    });
  }

  // Returns Muster's Leases, the live ones first.
  std::vector<LeaseInfo> own_leases() {
    if (const std::string& ns = options_.lease_namespace; !ns.empty()) {
      const std::optional<std::string> lease = read_object(
          client_, collection_path(kLeaseVersion, ns, "leases") + '/' + kOwnName, "leases");
      return lease ? std::vector{decode_lease_info(parser_.parse(*lease))}
                   : std::vector<LeaseInfo>();
    }
    std::optional<std::vector<LeaseInfo>> leases = list_own_leases(client_);
    if (!leases) throw NotAllowed("list leases, and gave no --lease-namespace");
    return std::move(*leases);
  }

  // Finds the account of a Lease's holder. The holder's name begins with its host name, which in a
  // cluster is its pod's name.
  std::optional<ServiceAccount> account_of(const LeaseInfo& lease) {
    const std::string host = lease.holder.substr(0, lease.holder.rfind('_'));
    const std::string path = collection_path("v1", lease.ns, "pods") + '/' + kube::escape(host);
    const std::optional<std::string> pod =
        host.empty() ? std::nullopt : read_object(client_, path, "pods in " + lease.ns);
    if (!pod) return usual_account(lease.ns);
    return ServiceAccount{lease.ns, parser_.parse(*pod)["spec"]["serviceAccountName"].text()};
  }

  // Finds the account named `muster`, in any namespace if `ns` is empty.
  std::optional<ServiceAccount> usual_account(const std::string& ns) {
    std::optional<ServiceAccount> account;
    const std::string path = fmt::format("{}?fieldSelector=metadata.name%3D{}",
                                         collection_path("v1", ns, "serviceaccounts"), kOwnName);
    const Listed listed = list(client_, path, [&](const Value& found) {
      account = {found["metadata"]["namespace"].text(), kOwnName};
    });
    if (listed == Listed::Forbidden) throw NotAllowed("list serviceaccounts");
    return account;
  }

  std::optional<std::string> configuration(const std::string& sort) {
    const std::string plural = sort + "webhookconfigurations";
    return read_object(
        client_, collection_path("admissionregistration.k8s.io/v1", "", plural) + '/' + kOwnName,
        plural);
  }

  Finding try_webhook() {
    const std::string jobs = collection_path("batch/v1", options_.dry_run_namespace, "jobs");
    const kube::Response response = client_.call({"POST", jobs + "?dryRun=All", kProbe});
    if (response.ok() && parser_.parse(response.body)["spec"]["suspend"].boolean() == true)
      return {CheckStatus::Ok, "it is registered, and suspended a queued Job in a dry run"};
    if (response.ok()) {
      return {CheckStatus::Failed, "it did not suspend a queued Job in a dry run",
              "start Muster with --webhook, which registers it afresh"};
    }
    if (response.body.find("queued.muster.dev") != std::string::npos) {
      return {CheckStatus::Failed, "no queued work can be created: " + kube::describe(response),
              "see that Muster is ready and that the API server can reach it, or delete the "
              "webhook configurations named muster"};
    }
    return {CheckStatus::Unknown, "a dry run was refused: " + kube::describe(response),
            "name a namespace in which you may create Jobs with -n"};
  }

  http::Client& client_;
  const DoctorOptions& options_;
  formats::JsonParser parser_;
};

}  // namespace

std::vector<Check> run_checks(http::Client& client, const DoctorOptions& options) {
  constexpr std::array kChecks = {std::pair("permissions", &Doctor::permissions),
                                  std::pair("crds", &Doctor::crds),
                                  std::pair("versions", &Doctor::versions),
                                  std::pair("lease", &Doctor::lease),
                                  std::pair("webhook", &Doctor::webhook),
                                  std::pair("views", &Doctor::views),
                                  std::pair("topology", &Doctor::topology),
                                  std::pair("rivals", &Doctor::other_schedulers)};
  // A missing login is an error at once. Otherwise every check would be unknown, and the command
  // would succeed.
  client.require({.path = "/api"});
  Doctor doctor(client, options);
  std::vector<Check> checks;
  for (const auto& [name, check] : kChecks) {
    try {
      checks.push_back({name, (doctor.*check)()});
    } catch (const NotAllowed& refusal) {
      checks.push_back(
          {name, {CheckStatus::Unknown, refusal.what(), "ask an administrator to run this"}});
    } catch (const http::ApiError& error) {
      checks.push_back({name, {CheckStatus::Failed, error.what(), "see to the API server"}});
    }
  }
  return checks;
}

std::string to_text(const std::vector<Check>& checks) {
  constexpr std::array kVerdicts = {"ok", "unknown", "warning", "failed"};
  std::vector<std::vector<std::string>> rows = {{"CHECK", "RESULT", "DETAIL"}};
  for (const auto& [name, finding] : checks) {
    rows.push_back({name, kVerdicts.at(static_cast<size_t>(finding.status)),
                    finding.detail + (finding.fix.empty() ? "" : ". Fix: " + finding.fix)});
  }
  return formats::format_table(rows);
}

}  // namespace muster::admin
