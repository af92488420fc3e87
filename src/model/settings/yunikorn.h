#pragma once

#include <string>
#include <vector>

namespace muster {

// How YuniKorn's configuration and applications are read.
struct YuniKornSettings {
  std::string ns = {};     // where its ConfigMaps are; the simulator accepts any namespace
  bool takes_all = false;  // the webhook names YuniKorn in pods that name no scheduler
  // If false, all of a namespace's work without an application id is one application.
  bool unique_ids = false;
  std::vector<std::string> trusted_users = {};  // may submit work on behalf of other users
  bool knows_users = true;                      // the webhook stamps work with its user
};

}  // namespace muster
