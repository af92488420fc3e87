#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "model/settings.h"
#include "net/client.h"

namespace muster::admin {

struct Snapshot {
  std::string json;  // a List, with an object to a line
  int64_t objects = 0;
  std::vector<std::string> forbidden = {};  // the kinds that it lacks for that reason
};

// Throws std::runtime_error, also if the user may list nothing at all.
Snapshot take_snapshot(net::Client& client, const Settings& settings);

// The file appears whole or not at all, and only its owner can read it. Throws std::runtime_error.
void write_privately(const std::filesystem::path& file, std::string_view text);

}  // namespace muster::admin
