#include "service/version_watch.h"

#include "service/log.h"

namespace muster::service {

VersionWatch::VersionWatch(kube::Transport& transport, std::span<const dialects::Kind> kinds)
    : transport_(transport), kinds_(kinds), discovery_(kinds) {
  request();
}

void VersionWatch::request() {
  pending_ = transport_.send({.path = discovery_.path()},
                             [this](const kube::Response& response) { on_response(response); });
}

// A failed discovery is retried without a warning, because the watches already report an API server
// that is in trouble.
void VersionWatch::on_response(const kube::Response& response) {
  if (!response.ok() && response.status != 404) return schedule_next_request();
  try {
    discovery_.read(response.ok() ? std::optional(response.body) : std::nullopt);
  } catch (const formats::InputError&) {
    return schedule_next_request();
  }
  if (!discovery_.is_done()) return request();
  report();
  schedule_next_request();
}

void VersionWatch::report() {
  const std::set<std::string> before = std::exchange(warnings_, {});
  for (const dialects::UnknownVersions& unknown : discovery_.result()) {
    const std::string warning = unknown.warning();
    warnings_.insert(warning);
    if (before.contains(warning)) continue;
    log::warning("a kind is served only in unknown versions",
                 {{"kind", unknown.kind->name}, {"cause", warning}});
  }
}

void VersionWatch::schedule_next_request() {
  constexpr Duration kInterval = std::chrono::seconds(5);
  discovery_ = dialects::VersionDiscovery(kinds_);
  pending_ = transport_.after(kInterval, [this] { request(); });
}

}  // namespace muster::service
