#include "service/metrics.h"

#include <array>

#include <prometheus/text_serializer.h>

namespace muster::service {
namespace {

using prometheus::Registry;

// In the order of Outcome::Kind.
constexpr std::array kOutcomes = {"done", "outdated", "throttled", "refused", "unknown"};

prometheus::Gauge& gauge(Registry& registry, const std::string& name, const std::string& help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add({});
}

prometheus::Family<prometheus::Counter>& counters(Registry& registry, const std::string& name,
                                                  const std::string& help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
}

}  // namespace

Metrics::Metrics()
    : leader(gauge(registry_, "muster_leader", "1 while this process is the one that writes.")),
      up_to_date(gauge(registry_, "muster_up_to_date",
                       "1 while every watch works. Nothing is decided otherwise.")),
      waiting_pods(gauge(registry_, "muster_waiting_pods", "Muster's pods that have no node.")),
      waiting_workloads(gauge(registry_, "muster_waiting_workloads",
                              "Workloads with members that have no node.")),
      reservations(gauge(registry_, "muster_reservations", "Reservations that stand.")),
      halted_policies(gauge(registry_, "muster_halted_policies",
                            "Telemetry policies that condemn most nodes, and so move nothing.")),
      writes_in_flight(
          gauge(registry_, "muster_writes_in_flight", "Writes that await their answer.")),
      shed_events(counters(registry_, "muster_shed_events_total",
                           "Kubernetes events that were dropped under load.")
                      .Add({})),
      dropped_records(counters(registry_, "muster_dropped_log_records_total",
                               "Lines that a full or blocked log did not take.")
                          .Add({})),
      decision_seconds(
          prometheus::BuildHistogram()
              .Name("muster_decision_duration_seconds")
              .Help("Time to take in one batch of changes and decide on it.")
              .Register(registry_)
              .Add({}, prometheus::Histogram::BucketBoundaries{1e-5, 1e-4, 1e-3, 0.01, 0.1, 1})),
      evicted_lately_(gauge(registry_, "muster_evicted_accelerators",
                            "What counts against the hourly cap on evictions.")),
      set_aside_(gauge(registry_, "muster_set_aside_workloads",
                       "Workloads that are set aside after a crash.")),
      interruptions_(counters(registry_, "muster_watch_interruptions_total",
                              "Failures to list or watch, by kind.")) {
  auto& pauses = prometheus::BuildGauge()
                     .Name("muster_paused")
                     .Help("1 while it is paused.")
                     .Register(registry_);
  for (const auto& [name, is_paused] : kPausable)
    pauses_.push_back(&pauses.Add({{"what", std::string(name)}}));
  auto& writes =
      counters(registry_, "muster_writes_total", "Writes to the API server, by type and outcome.");
  // Types of write that share a label get the same counters.
  for (const std::string_view type : dialects::write_metric_labels()) {
    for (const char* outcome : kOutcomes) {
      writes_.push_back(&writes.Add({{"type", std::string(type)}, {"outcome", outcome}}));
    }
  }
}

void Metrics::count_write(const controllers::Write& write, const controllers::Outcome& outcome) {
  if (outcome.bid) return;  // a request for a bid changes nothing
  if (outcome.kind == controllers::Outcome::Kind::Done) queues.count_done(write.action);
  writes_.at(write.action.index() * kOutcomes.size() + static_cast<size_t>(outcome.kind))
      ->Increment();
}

void Metrics::count_interruption(std::string_view kind) {
  interruptions_.Add({{"kind", std::string(kind)}}).Increment();
}

void Metrics::record_brake(const engine::Brake& brake) {
  for (size_t index = 0; index < kPausable.size(); ++index)
    pauses_[index]->Set(brake.pauses().*kPausable.at(index).second ? 1 : 0);
  evicted_lately_.Set(static_cast<double>(brake.evicted()));
  set_aside_.Set(static_cast<double>(brake.quarantine().size()));
}

std::string Metrics::text(bool with_queues) const {
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(registry_.Collect()) +
         (with_queues
              ? serializer.Serialize(queues.collect()) + serializer.Serialize(usage.collect())
              : "");
}

}  // namespace muster::service
