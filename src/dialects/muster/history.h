#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/object_meta.h"

// The ConfigMap in which Muster keeps what became of a namespace's work, once that is deleted.
namespace muster::dialects {

inline constexpr std::string_view kHistoryName = "muster-history";

enum class RunOutcome { Waiting, Started, Succeeded, Failed };

struct HistoryObject {
  struct Entry {
    RunOutcome outcome = RunOutcome::Waiting;
    Time created = {};  // tells apart the workloads that have had one name
    bool operator==(const Entry&) const = default;
  };

  struct RunTimes {
    std::vector<Duration> latest = {};  // the oldest first
    Time updated = {};
    bool operator==(const RunTimes&) const = default;
  };

  ObjectMeta metadata;
  std::map<std::string, Entry> outcomes = {};      // by name
  std::map<std::string, RunTimes> run_times = {};  // by likeness
  std::string error = {};
  bool is_newer = false;  // in its format, so that it must not be written over
};

HistoryObject decode_history(const formats::Value& object);
// The ConfigMap's `data`.
std::map<std::string, std::string> encode_history(const HistoryObject& history);

}  // namespace muster::dialects
