#pragma once

#include <map>
#include <string>

#include "dialects/brake.h"
#include "dialects/dispatch/multikueue.h"
#include "dialects/scaling/placeholder.h"
#include "dialects/volcano/cron_job.h"
#include "dialects/volcano/objects.h"

namespace muster::assembly {

// Objects that only controllers read, by "namespace/name".
struct Shelf {
  std::map<std::string, dialects::volcano::Command> commands;
  std::map<std::string, dialects::volcano::JobTemplate> templates;
  std::map<std::string, dialects::volcano::JobFlow> flows;
  std::map<std::string, dialects::volcano::CronJob> cron_jobs;
  std::map<std::string, dialects::WorkerObject> workers;
  std::map<std::string, dialects::WorkerList> worker_lists;
  std::map<std::string, dialects::Placeholder> placeholders;
  dialects::BrakeObject brake;
};

}  // namespace muster::assembly
