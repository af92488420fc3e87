#include "cli/run.h"

#include <array>
#include <functional>
#include <random>
#include <thread>

#include <fmt/format.h>
#include <unistd.h>

#include "cli/flags.h"
#include "cli/policy_flags.h"
#include "cli/stop_signals.h"
#include "clients/http/remote.h"
#include "formats/text.h"
#include "service/http/extender_routes.h"
#include "service/http/extender_server.h"
#include "service/http/secure_views.h"
#include "service/http/status_server.h"
#include "service/http/webhook_server.h"
#include "service/http/yunikorn_routes.h"
#include "service/log.h"
#include "service/service.h"
#include "service/views/views_api.h"

namespace muster::cli {
namespace {

// The name has a random part, because a restarted pod has the same host name and must not take its
// former lease for its own.
std::string instance_name() {
  std::array<char, 64> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}_{:08x}", host.data(), std::random_device()());
}

// A dry run treats the other schedulers' work as its own, and contacts no provider or worker.
void adapt_to_dry_run(Settings& settings) {
  if (settings.other_names.empty()) {
    settings.other_names = {"default-scheduler", std::string(dialects::kVolcano),
                            std::string(dialects::kYuniKorn)};
  }
  settings.autoscaling = {};
  settings.multikueue = {};
}

// Rejects every mistake that can be found without a cluster, and that parsing the flags lets
// through.
void validate(const RunOptions& options) {
  const Settings& settings = options.settings;
  const loop::Scheduler scheduler({settings});
  if (!settings.scope.is_on() && !settings.scope.queues.empty())
    throw std::runtime_error("a scope has queues, but no namespaces");
  for (const std::string* address :
       {&options.listen, &options.webhook_listen, &options.views_listen, &options.yunikorn_listen,
        &options.extender_listen}) {
    if (!address->empty()) service::split_address(*address);
  }
  if (!options.webhook.empty()) const webhook::Address address(options.webhook);
  std::vector<RemoteEndpoint> remotes = {settings.telemetry.prometheus};
  for (const ExtenderSettings& extender : settings.extenders) remotes.push_back(extender.remote);
  for (const RemoteEndpoint& remote : remotes) {
    if (!remote.url.empty()) clients::server_at({remote.url});
  }
}

service::ServiceOptions service_options(const RunOptions& options) {
  service::ServiceOptions service{http::find_api_server(options.cluster), options.settings,
                                  instance_name()};
  service.decision_log = options.decision_log;
  service.is_dry_run = options.is_dry_run;
  if (options.is_dry_run) adapt_to_dry_run(service.settings);
  service.settings.own_namespace = service.settings.multikueue.ns = options.lease_namespace;
  YuniKornSettings& yunikorn = service.settings.yunikorn;
  if (yunikorn.ns.empty()) yunikorn.ns = dialects::kYuniKorn;
  yunikorn.knows_users =
      !options.webhook.empty() && options.settings.is_own_scheduler_name(dialects::kYuniKorn);
  if (options.leader_elect && !options.is_dry_run) {
    service.election = {.lease_namespace = options.lease_namespace,
                        .lease_name = options.settings.scheduler_name,
                        .identity = service.instance,
                        .lease_duration = options.lease_duration,
                        .renew_deadline = options.lease_duration * 2 / 3,
                        .retry_period = options.lease_duration / 15};
  }
  return service;
}

std::optional<std::string> answer_of(
    service::Service& service,
    const std::function<std::optional<std::string>(loop::Scheduler&)>& question) {
  std::optional<std::string> answer;
  service.ask([&](loop::Scheduler& scheduler, Time) { answer = question(scheduler); });
  return answer;
}

service::ViewHandlers view_handlers_of(service::Service& service, views::ViewsApi& views_api) {
  return {std::bind_front(&views::ViewsApi::answer, &views_api),
          [&] { return service.metrics(true); },
          [&](const std::string& route) {
            return answer_of(service, [&](loop::Scheduler& scheduler) {
              return service::answer_yunikorn_route(route, scheduler.cache(), scheduler.engine());
            });
          }};
}

webhook::CertificateRotator::Options rotator_options(const RunOptions& options,
                                                     const service::Service& service) {
  // With a scope, the webhook is registered only once the service is ready, so that a refused scope
  // leaves none behind.
  const auto may_begin = [&] { return !options.settings.scope.is_on() || service.ready(); };
  return {webhook::Address(options.webhook), options.lease_namespace, options.certificate_lifetime,
          options.views_listen.empty() ? 0 : service::split_address(options.views_listen).second,
          may_begin};
}

void run(const RunOptions& options) {
  validate(options);
  if (options.only_validates) {
    for (const std::string& notice : options.notices)
      fmt::print(stderr, "notice: {}\n", formats::printable(notice));
    return fmt::print("the configuration is valid\n");
  }
  const StopSignals signals;
  service::log::set_level(options.log_level);
  const service::ServiceOptions setup = service_options(options);
  service::log::info("starting", {{"version", MUSTER_VERSION},
                                  {"instance", setup.instance},
                                  {"server", setup.server.url},
                                  {"listen", options.listen}});
  for (const std::string& notice : options.notices) service::log::warning(notice);
  service::Service service(setup);
  std::optional<service::WebhookServer> reviews;
  if (!options.webhook.empty()) {
    reviews.emplace(
        options.webhook_listen, setup.server, rotator_options(options, service), options.settings,
        webhook::SchedulerHooks{std::bind_front(&service::Service::dispatches, &service),
                                std::bind_front(&service::Service::bid, &service)},
        [](const std::string& cause) {
          service::log::warning("the webhook is not up to date, and is tried again",
                                {{"cause", cause}});
        });
  }
  views::ViewsApi views_api(std::bind_front(&service::Service::ask_leader, &service),
                            setup.settings);
  const service::ViewHandlers handlers = view_handlers_of(service, views_api);
  const service::Listener status = service::serve_status(
      options.listen,
      {.healthy = [&] { return service.healthy(); },
       .ready = [&] { return service.ready() && (!reviews || reviews->ready()); },
       .metrics = [&] { return service.metrics(false); }},
      handlers);
  std::optional<service::SecureViews> secure_views;
  if (!options.views_listen.empty())
    secure_views.emplace(options.views_listen, setup.server, *reviews, handlers);
  const std::unique_ptr<const service::Listener> routes(
      options.yunikorn_listen.empty()
          ? nullptr
          : new service::Listener(service::serve_locally(options.yunikorn_listen, handlers)));
  const auto extend = [&](bool filters, const std::string& body) {
    if (!service.ready()) throw std::runtime_error("the first lists are not in yet");
    return answer_of(service, service::read_extender_call(filters, body)).value();
  };
  const std::unique_ptr<const service::Listener> extender(
      options.extender_listen.empty()
          ? nullptr
          : new service::Listener(service::serve_extender(options.extender_listen, extend)));
  const std::jthread stopper([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (signals.wait(std::chrono::milliseconds(200))) return service.stop();
    }
  });
  service.run();
}

void add_serving_flags(CLI::App* command, RunOptions& options) {
  command
      ->add_option("--webhook", options.webhook,
                   "Serve the webhook, which the API server reaches here")
      ->type_name("NAMESPACE/SERVICE|https://HOST:PORT");
  command->add_option("--webhook-listen", options.webhook_listen, "Where the webhook is served")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  add_duration(*command, "--webhook-certificate-lifetime", options.certificate_lifetime,
               "A new one is issued after two thirds of this", std::chrono::seconds(30))
      ->default_str("365d");
  command
      ->add_option("--views-listen", options.views_listen,
                   "Where the views are served with TLS and a login, also through the API server")
      ->type_name("HOST:PORT")
      ->needs("--webhook");
  command
      ->add_option("--yunikorn-listen", options.yunikorn_listen,
                   "Where YuniKorn's routes under /ws/v1 are served, on loopback")
      ->type_name("HOST:PORT");
}

void add_rollout_flags(CLI::App& command, RunOptions& options) {
  command
      .add_flag("--dry-run", options.is_dry_run,
                "Write nothing, and log where Muster would differ from the present scheduler")
      ->excludes("--webhook");
  const auto add_names = [&](const std::string& name, auto& names, const std::string& help) {
    command.add_option(name, names, help)->delimiter(',')->type_name("NAME,...");
  };
  ManagedScope& managed_scope = options.settings.scope;
  add_names("--scope-namespaces", managed_scope.namespaces, "Leave the work of all others alone");
  add_names("--scope-queues", managed_scope.queues,
            "The roots of the trees that those namespaces use");
  command
      .add_option("--decision-log", options.decision_log,
                  "Append each decision as a line of JSON; - for standard output")
      ->type_name("FILE");
  command.add_flag("--validate", options.only_validates,
                   "Only check the flags and the configuration, with no cluster");
}

}  // namespace

CLI::App* add_run_command(CLI::App& app, RunOptions& options) {
  CLI::App* command = app.add_subcommand("run", "Schedule the pods whose schedulerName is muster");
  add_cluster_flags(*command, options.cluster);
  add_policy_flags(*command, options.settings, options.notices);
  command
      ->add_option("--listen", options.listen,
                   "For health and metrics; on loopback, the dashboard too")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  command->add_flag(
      "--leader-elect", options.leader_elect,
      "Write only while holding the Lease; --leader-elect=false for a single process");
  command
      ->add_option("--lease-namespace", options.lease_namespace,
                   "Where the Lease, the webhook's Secret and the workers' Secrets are kept")
      ->capture_default_str();
  add_duration(*command, "--lease-duration", options.lease_duration,
               "How long a standby waits for a leader that has gone silent",
               std::chrono::seconds(2))
      ->default_str(format_duration(options.lease_duration));
  add_serving_flags(command, options);
  add_rollout_flags(*command, options);
  command
      ->add_option("--prometheus", options.settings.telemetry.prometheus.url,
                   "Where policies' metrics are read; by default, the custom metrics API")
      ->type_name("URL");
  command
      ->add_option("--extender-listen", options.extender_listen,
                   "Where kube-scheduler can call Muster as an extender")
      ->type_name("HOST:PORT");
  command->add_option("--log-level", options.log_level, "The least that is logged")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}))
      ->capture_default_str();
  add_examples(*command,
               "muster run --leader-elect=false\n"
               "muster run --dry-run --decision-log=-\n"
               "muster run --config muster.yaml --validate\n"
               "muster run --listen=:8080 --webhook=kube-system/muster --views-listen=:8443");
  return command->callback([&] { run(options); });
}

}  // namespace muster::cli
