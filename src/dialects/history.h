#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/object.h"

// The ConfigMap in which Muster keeps what became of a namespace's work, once that is deleted.
namespace muster::dialects {

inline constexpr std::string_view kHistoryName = "muster-history";

enum class Fate { Waiting, Started, Succeeded, Failed };

struct History {
  struct Outcome {
    Fate fate = Fate::Waiting;
    Time created = {};  // tells apart the workloads that have had one name
    bool operator==(const Outcome&) const = default;
  };

  struct RunTimes {
    std::vector<Duration> latest = {};  // the oldest first
    Time updated = {};
    bool operator==(const RunTimes&) const = default;
  };

  Metadata metadata;
  std::map<std::string, Outcome> outcomes = {};    // by name
  std::map<std::string, RunTimes> run_times = {};  // by likeness
  std::string problem = {};
  bool is_newer = false;  // in its format, so that it must not be written over
};

History decode_history(const objects::Value& object);
// The ConfigMap's `data`.
std::map<std::string, std::string> encode_history(const History& history);

}  // namespace muster::dialects
