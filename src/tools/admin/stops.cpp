#include "tools/admin/stops.h"

#include <array>

#include "tools/admin/volcano_command.h"

namespace muster::admin {
namespace {

using dialects::StopPolicy;

StopPolicy stop_of(const dialects::Object& queue) {
  if (const auto* own = std::get_if<dialects::ClusterQueue>(&queue)) return own->spec.stop;
  if (const auto* own = std::get_if<dialects::LocalQueue>(&queue)) return own->spec.stop;
  return std::get<dialects::volcano::VolcanoQueue>(queue).spec.is_closed ? StopPolicy::Hold
                                                                         : StopPolicy::None;
}

}  // namespace

ObjectFinder queue_finder(http::Client& client, const dialects::Catalog& catalog, std::string ns) {
  return {client,
          std::move(ns),
          "queue",
          {&kind_named(catalog, kKueueGroup, "ClusterQueue"),
           &kind_named(catalog, kKueueGroup, "LocalQueue"),
           &kind_named(catalog, "scheduling.volcano.sh", "Queue")}};
}

std::string set_stop(http::Client& client, const FoundObject& queue, StopPolicy stop,
                     const WaitOptions& wait) {
  // Both tables are indexed by StopPolicy.
  constexpr std::array kPolicies = {"None", "Hold", "HoldAndDrain"};
  constexpr std::array kOutcomes = {"resumed", "stopped", "stopped; its running work is evicted"};
  // An invalid queue is always patched, because its policy may not have been decoded.
  if (stop_of(queue.object) == stop && dialects::error_of(queue.object).empty())
    return stop == StopPolicy::None ? "is not stopped" : "is stopped already";
  if (!std::holds_alternative<dialects::volcano::VolcanoQueue>(queue.object)) {
    patch(client, queue, {{"spec", {{"stopPolicy", kPolicies.at(static_cast<size_t>(stop))}}}});
  } else if (stop == StopPolicy::HoldAndDrain) {
    throw std::runtime_error("a Volcano queue cannot be drained; stop it, and hold its jobs");
  } else {
    give_command(client, queue, stop == StopPolicy::None ? "OpenQueue" : "CloseQueue", wait,
                 [&](const dialects::Object& now) { return stop_of(now) == stop; });
  }
  return kOutcomes.at(static_cast<size_t>(stop));
}

}  // namespace muster::admin
