#pragma once

#include <string>
#include <vector>

#include "clients/http/client.h"
#include "model/settings.h"

namespace muster::admin {

struct Snapshot {
  std::string json;  // a List, with one object on each line
  int64_t objects = 0;
  std::vector<std::string> forbidden = {};  // the kinds that the user may not list
};

// Lists and redacts every object that scheduling reads. Throws std::runtime_error, also if the user
// may list nothing at all.
Snapshot take_snapshot(http::Client& client, const Settings& settings);

}  // namespace muster::admin
