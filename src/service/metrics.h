#pragma once

#include <string>
#include <string_view>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include "engine/brake.h"
#include "scheduler/controllers/write.h"
#include "service/queue_metrics.h"
#include "service/usage_meter.h"

namespace muster::service {

// The service's Prometheus metrics. Safe to use on any thread.
class Metrics {
  prometheus::Registry registry_;  // declared first, since it owns the other members' metrics

 public:
  Metrics();

  void count_write(const controllers::Write& write, const controllers::Outcome& outcome);
  void count_interruption(std::string_view kind);
  void record_brake(const engine::Brake& brake);
  // All metrics, in Prometheus' text format. The queue and usage metrics are optional because they
  // reveal which teams exist and what they use.
  std::string text(bool with_queues) const;

  QueueMetrics queues;
  UsageMeter usage;
  prometheus::Gauge& leader;
  prometheus::Gauge& up_to_date;
  prometheus::Gauge& waiting_pods;
  prometheus::Gauge& waiting_workloads;
  prometheus::Gauge& reservations;
  prometheus::Gauge& halted_policies;
  prometheus::Gauge& writes_in_flight;
  prometheus::Counter& shed_events;
  prometheus::Counter& dropped_records;
  prometheus::Histogram& decision_seconds;

 private:
  prometheus::Gauge& evicted_lately_;
  prometheus::Gauge& set_aside_;
  std::vector<prometheus::Gauge*> pauses_;  // in the order of kPausable
  prometheus::Family<prometheus::Counter>& interruptions_;
  std::vector<prometheus::Counter*> writes_;  // by type of write, then by outcome
};

}  // namespace muster::service
