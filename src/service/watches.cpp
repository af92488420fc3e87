#include "service/watches.h"

#include <random>

#include "service/log.h"

namespace muster::service {
namespace {

Informer::Listener listener_for(const dialects::Kind& kind, EventQueue& event_queue,
                                Metrics& metrics) {
  return {[&](WatchEvent events) { event_queue.put(std::move(events)); },
          [&](const std::string& cause) {
            log::warning("a watch is interrupted, and is tried again", {{"cause", cause}});
            metrics.count_interruption(kind.name);
          },
          [&] { log::info("a watch works again", {{"kind", kind.name}}); }};
}

}  // namespace

Watches::Watch::Watch(const dialects::Kind& watched, Watches& owner, Metrics& metrics)
    : kind(watched),
      informer(kind, listener_for(kind, owner.event_queue_, metrics)),
      reflector(owner.transport_, kind.paths(), informer, std::random_device()()) {}

Watches::Watches(http::ApiServer server, const dialects::Catalog& catalog, EventQueue& event_queue,
                 Metrics& metrics)
    : event_queue_(event_queue),
      transport_(std::move(server)),
      versions_(transport_, catalog.kinds()) {
  for (const dialects::Kind& kind : catalog.kinds()) {
    if (kind.is_watched) watches_.emplace_back(kind, *this, metrics);
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { transport_.run(stop); });
}

Watches::~Watches() { event_queue_.close(); }

void Watches::report_election() {
  transport_.post([this] {
    for (Watch& watch : watches_) {
      if (!dialects::stores_decisions(watch.kind.blank({}))) continue;
      watch.informer.await_list();
      watch.reflector.catch_up();
    }
    event_queue_.put(Elected{});
  });
}

}  // namespace muster::service
