#pragma once

#include <map>
#include <string>

#include "dialects/autoscaling/placeholder.h"
#include "dialects/multikueue/objects.h"
#include "dialects/muster/brake.h"
#include "dialects/volcano/cron_job.h"
#include "dialects/volcano/objects.h"

namespace muster::cache {

// Objects that play no part in scheduling, and are cached only for the controllers that act on
// them. The maps are keyed by "namespace/name".
struct ControllerObjects {
  std::map<std::string, dialects::volcano::VolcanoCommand> commands;
  std::map<std::string, dialects::volcano::JobTemplate> job_templates;
  std::map<std::string, dialects::volcano::JobFlow> job_flows;
  std::map<std::string, dialects::volcano::VolcanoCronJob> cron_jobs;
  std::map<std::string, dialects::MultiKueueCluster> multikueue_clusters;
  std::map<std::string, dialects::MultiKueueConfig> multikueue_configs;
  std::map<std::string, dialects::PlaceholderPod> placeholders;
  dialects::BrakeObject brake;
};

}  // namespace muster::cache
