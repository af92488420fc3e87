#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/object_meta.h"

// The ConfigMap in which Muster keeps the outcomes and run times of a namespace's deleted
// workloads.
namespace muster::dialects {

inline constexpr std::string_view kHistoryName = "muster-history";

enum class RunOutcome { Waiting, Started, Succeeded, Failed };

struct HistoryObject {
  struct Entry {
    RunOutcome outcome = RunOutcome::Waiting;
    Time created = {};  // distinguishes workloads of the same name
    bool operator==(const Entry&) const = default;
  };

  struct RunTimes {
    std::vector<Duration> latest = {};  // the oldest first
    Time updated = {};
    bool operator==(const RunTimes&) const = default;
  };

  ObjectMeta metadata;
  std::map<std::string, Entry> outcomes = {};      // by name
  std::map<std::string, RunTimes> run_times = {};  // by runtime key
  std::string error = {};
  bool is_newer = false;  // a later format, which must not be overwritten
};

HistoryObject decode_history(const formats::Value& object);
// The ConfigMap's `data`.
std::map<std::string, std::string> encode_history(const HistoryObject& history);

}  // namespace muster::dialects
