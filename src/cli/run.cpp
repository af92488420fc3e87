#include <array>
#include <random>
#include <thread>

#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/stop_signals.h"
#include "live/log.h"
#include "live/service.h"
#include "server/status_server.h"
#include "server/webhook_server.h"

namespace muster::cli {
namespace {

// A restarted pod has the same host name, and must not take its former lease for its own.
std::string instance_name() {
  std::array<char, 64> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}_{:08x}", host.data(), std::random_device()());
}

live::ServiceOptions service_options(const RunOptions& options) {
  live::ServiceOptions service{net::find_api_server(options.cluster), options.settings,
                               instance_name()};
  if (options.leader_elect) {
    service.election = {.lease_namespace = options.lease_namespace,
                        .lease_name = options.settings.scheduler_name,
                        .identity = service.instance,
                        .lease_duration = options.lease_duration,
                        .renew_deadline = options.lease_duration * 2 / 3,
                        .retry_period = options.lease_duration * 2 / 15};
  }
  return service;
}

}  // namespace

void run(const RunOptions& options) {
  const StopSignals signals;
  live::log::set_level(options.log_level);
  const live::ServiceOptions setup = service_options(options);
  live::log::info("starting", {{"version", MUSTER_VERSION},
                               {"instance", setup.instance},
                               {"server", setup.server.url},
                               {"listen", options.listen}});
  for (const std::string& notice : options.notices) live::log::warning(notice);
  live::Service service(setup);
  std::optional<server::WebhookServer> reviews;
  if (!options.webhook.empty()) {
    reviews.emplace(options.webhook_listen, setup.server,
                    webhook::Keeper::Options{webhook::Address(options.webhook),
                                             options.lease_namespace, options.certificate_lifetime},
                    options.settings, [](const std::string& cause) {
                      live::log::warning("the webhook is not up to date, and is tried again",
                                         {{"cause", cause}});
                    });
  }
  const server::Listener status = server::serve_status(
      options.listen, {.healthy = [&] { return service.healthy(); },
                       .ready = [&] { return service.ready() && (!reviews || reviews->ready()); },
                       .metrics = [&] { return service.metrics(); }});
  const std::jthread stopper([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (signals.wait(std::chrono::milliseconds(200))) return service.stop();
    }
  });
  service.run();
}

}  // namespace muster::cli
