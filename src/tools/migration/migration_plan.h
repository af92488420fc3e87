#pragma once

#include <string>
#include <vector>

#include "model/settings.h"
#include "tools/migration/backup.h"
#include "tools/migration/change.h"
#include "tools/migration/other_scheduler.h"

namespace muster::migration {

struct MigrationPlan {
  std::vector<Change> changes;  // in the order in which they must be made
  std::vector<std::string> obstacles;
  std::vector<std::string> unsupported;  // obstacles that the user may accept
  std::vector<std::string> to_resubmit;
  std::vector<std::string> running_out;  // work that runs on, but would get no further pod
  std::vector<std::string> advice;
};

// The settings with which Muster will run, or has run.
struct Setup {
  Settings settings = {};
  std::string file = {};                         // its configuration, if one was given
  std::vector<std::string> ignored_fields = {};  // in that file
};

// Both only read the cluster. They throw admin::NotAllowed or http::ApiError.
MigrationPlan plan_migration(http::Client& client, const OtherScheduler& other, const Setup& setup);
MigrationPlan plan_rollback(http::Client& client, const OtherScheduler& other, const Setup& setup,
                            const Backup& backup);
// Returns an id that tells this cluster from others.
std::string cluster_identity(http::Client& client);

std::string to_text(const MigrationPlan& plan);

}  // namespace muster::migration
