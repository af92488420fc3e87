#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/documents.h"
#include "model/node.h"
#include "model/time.h"

namespace muster::sim {

inline constexpr std::string_view kGpuModelLabel = "nvidia.com/gpu.product";
inline constexpr double kMaxTraceSeconds = 3e9;
inline constexpr int64_t kMaxTraceCount = 100'000'000;

// The jobs and nodes of a published trace, whatever its format.
struct Trace {
  struct Job {
    formats::Origin origin;
    std::string name;
    Resources requests;
    bool is_one_pod = false;  // otherwise the job is split over as few nodes as hold it
    Duration submitted = {};
    std::optional<Duration> runs_for = {};
    std::optional<Duration> limit = {};
    std::string ns = {};
    std::string queue = {};
    std::string follows = {};
    std::vector<std::string> gpu_models = {};
  };
  struct Host {
    formats::Origin origin;
    Node node;
  };

  std::vector<Job> jobs = {};
  std::vector<Host> hosts = {};
  bool has_network = false;
  std::vector<std::pair<std::string, formats::Origin>> notices = {};
};

inline Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

// Both readers add to `trace`, and throw InputError with "file:line: cause".
void read_csv_trace(const std::filesystem::path& file, Trace& trace);
void read_swf_trace(const std::filesystem::path& file, Trace& trace);

// The job as the JSON of an Indexed Job, split for nodes of the given size. A job without a time
// limit gets its run time times `limit_factor`, plus a minute; a factor of 0 gives no limit.
std::string job_manifest(const Trace::Job& job, const Resources& node, double limit_factor,
                         const std::string& scheduler_name);

}  // namespace muster::sim
