#pragma once

#include "engine/engine.h"
#include "model/settings.h"
#include "scheduler/cache/cache_view.h"
#include "scheduler/controllers/event_recorder.h"

namespace muster::controllers::autoscaling {

// What the autoscaling controllers read and report to.
struct AutoscalingContext {
  engine::Engine& engine;
  const cache::CacheView& cache;
  const AutoscalingSettings& settings;
  EventRecorder& event_recorder;
};

}  // namespace muster::controllers::autoscaling
