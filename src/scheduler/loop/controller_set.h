#pragma once

#include <vector>

#include "engine/engine.h"
#include "model/settings.h"
#include "scheduler/cache/cache.h"
#include "scheduler/controllers/autoscaling/autoscaler.h"
#include "scheduler/controllers/autoscaling/placeholder_controller.h"
#include "scheduler/controllers/autoscaling/provisioning_controller.h"
#include "scheduler/controllers/autoscaling/scale_down_guard.h"
#include "scheduler/controllers/binder.h"
#include "scheduler/controllers/brake_controller.h"
#include "scheduler/controllers/descheduler.h"
#include "scheduler/controllers/dry_run_controller.h"
#include "scheduler/controllers/event_recorder.h"
#include "scheduler/controllers/evictor.h"
#include "scheduler/controllers/gang_failure_controller.h"
#include "scheduler/controllers/history_controller.h"
#include "scheduler/controllers/multikueue/dispatcher.h"
#include "scheduler/controllers/multikueue/worker_status_controller.h"
#include "scheduler/controllers/pending_status_controller.h"
#include "scheduler/controllers/pod_dry_run_controller.h"
#include "scheduler/controllers/pod_group_status_controller.h"
#include "scheduler/controllers/queue_status_controller.h"
#include "scheduler/controllers/recovery/job_finalizer_controller.h"
#include "scheduler/controllers/recovery/node_failure_controller.h"
#include "scheduler/controllers/recovery/node_set_aside_controller.h"
#include "scheduler/controllers/recovery/start_timeout_controller.h"
#include "scheduler/controllers/telemetry_policy_controller.h"
#include "scheduler/controllers/volcano/cron_job_controller.h"
#include "scheduler/controllers/volcano/job_controller.h"
#include "scheduler/controllers/volcano/job_flow_controller.h"
#include "scheduler/controllers/volcano/status_controller.h"
#include "scheduler/controllers/workload_controller.h"
#include "scheduler/loop/scheduler_options.h"
#include "scheduler/loop/write_selector.h"

namespace muster::loop {

// Every controller there is, each constructed after the ones that it uses.
struct ControllerSet {
  ControllerSet(engine::Engine& engine, cache::Cache& cache, const SchedulerOptions& options);

  // Returns the controllers that these options enable, the most urgent first.
  std::vector<EnabledController> enabled(const SchedulerOptions& options);

  controllers::EventRecorder event_recorder;
  controllers::prebind::PreBinder pre_binder;
  controllers::Binder binder;
  controllers::Evictor evictor;
  controllers::PodDryRunController urgent_pod_dry_runs;
  controllers::PodDryRunController pod_dry_runs;
  controllers::WorkloadController workloads;
  controllers::Descheduler descheduler;
  controllers::recovery::JobFinalizerController job_finalizer;
  controllers::recovery::NodeFailureController node_failure;
  controllers::recovery::StartTimeoutController start_timeout;
  controllers::recovery::NodeSetAsideController node_set_aside;
  controllers::TelemetryPolicyController telemetry_policy;
  controllers::GangFailureController gang_failure;
  controllers::autoscaling::Autoscaler autoscaler;
  controllers::autoscaling::ProvisioningController provisioning;
  controllers::autoscaling::ScaleDownGuard scale_down_guard;
  controllers::autoscaling::PlaceholderController placeholders;
  controllers::multikueue::WorkerCache worker_cache;
  controllers::multikueue::Dispatcher dispatcher;
  controllers::multikueue::WorkerStatusController worker_status;
  controllers::volcano::VolcanoJobController volcano_jobs;
  controllers::volcano::JobFlowController volcano_flows;
  controllers::volcano::VolcanoCronJobController volcano_cron_jobs;
  controllers::volcano::VolcanoStatusController volcano_status;
  controllers::HistoryController history;
  controllers::QueueStatusController queue_status;
  controllers::PodGroupStatusController pod_group_status;
  controllers::PendingStatusController pending_status;
  controllers::BrakeController brake;
  controllers::DryRunController dry_run;
};

}  // namespace muster::loop
