#include "live/watches.h"

#include <random>

#include "live/log.h"

namespace muster::live {
namespace {

Feed::Listener listener_for(const dialects::Kind& kind, Inbox& inbox, Metrics& metrics) {
  return {[&](News news) { inbox.put(std::move(news)); },
          [&](const std::string& cause) {
            log::warning("a watch is interrupted, and is tried again", {{"cause", cause}});
            metrics.count_interruption(kind.name);
          },
          [&] { log::info("a watch works again", {{"kind", kind.name}}); }};
}

}  // namespace

Watches::Watch::Watch(const dialects::Kind& watched, Watches& owner, Metrics& metrics)
    : kind(watched),
      feed(kind, listener_for(kind, owner.inbox_, metrics)),
      reflector(owner.transport_, kind.paths(), feed, std::random_device()()) {}

Watches::Watches(net::ApiServer server, const dialects::Catalog& catalog, Inbox& inbox,
                 Metrics& metrics)
    : inbox_(inbox), transport_(std::move(server)), versions_(transport_, catalog.kinds()) {
  for (const dialects::Kind& kind : catalog.kinds()) {
    if (kind.is_watched) watches_.emplace_back(kind, *this, metrics);
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { transport_.run(stop); });
}

Watches::~Watches() { inbox_.close(); }

void Watches::pass_on_election() {
  transport_.post([this] {
    for (Watch& watch : watches_) {
      if (!dialects::bears_decisions(watch.kind.blank({}))) continue;
      watch.feed.await_list();
      watch.reflector.catch_up();
    }
    inbox_.put(Elected{});
  });
}

}  // namespace muster::live
