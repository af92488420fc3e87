#include "live/version_watch.h"

#include "live/log.h"

namespace muster::live {

VersionWatch::VersionWatch(kube::Transport& transport, std::span<const dialects::Kind> kinds)
    : transport_(transport), kinds_(kinds), survey_(kinds) {
  ask();
}

void VersionWatch::ask() {
  pending_ = transport_.send({.path = survey_.path()},
                             [this](const kube::Response& response) { hear(response); });
}

// The watches tell of an API server that is in trouble, so a survey that fails is only repeated.
void VersionWatch::hear(const kube::Response& response) {
  if (!response.ok() && response.status != 404) return ask_again_later();
  try {
    survey_.read(response.ok() ? std::optional(response.body) : std::nullopt);
  } catch (const objects::InputError&) {
    return ask_again_later();
  }
  if (!survey_.is_done()) return ask();
  report();
  ask_again_later();
}

void VersionWatch::report() {
  const std::set<std::string> before = std::exchange(warnings_, {});
  for (const dialects::UnknownVersions& unknown : survey_.result()) {
    const std::string warning = unknown.warning();
    warnings_.insert(warning);
    if (before.contains(warning)) continue;
    log::warning("a kind is served only in unknown versions",
                 {{"kind", unknown.kind->name}, {"cause", warning}});
  }
}

void VersionWatch::ask_again_later() {
  constexpr Duration kInterval = std::chrono::seconds(5);
  survey_ = dialects::VersionSurvey(kinds_);
  pending_ = transport_.after(kInterval, [this] { ask(); });
}

}  // namespace muster::live
