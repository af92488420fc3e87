#pragma once

#include <string>
#include <vector>

#include "clients/http/client.h"
#include "model/settings.h"

namespace muster::admin {

struct Snapshot {
  std::string json;  // a List, with an object to a line
  int64_t objects = 0;
  std::vector<std::string> forbidden = {};  // the kinds that it lacks for that reason
};

// Throws std::runtime_error, also if the user may list nothing at all.
Snapshot take_snapshot(http::Client& client, const Settings& settings);

}  // namespace muster::admin
