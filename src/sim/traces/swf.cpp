// The Standard Workload Format of the Parallel Workloads Archive: 18 numbers to a job, with -1 for
// what is not known, and comments after a semicolon.

#include <cmath>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "formats/table.h"
#include "sim/traces/trace.h"

namespace muster::sim {
namespace {

enum SwfField : size_t {
  Number = 0,
  Submitted = 1,
  RunTime = 3,
  Allocated = 4,
  Requested = 7,
  RequestedTime = 8,
  QueueNumber = 14,
  Preceding = 16,
  FieldCount = 18,
};

std::vector<double> read_fields(const std::vector<std::string>& words,
                                const formats::Origin& origin) {
  if (words.size() != FieldCount) {
    origin.reject(
        fmt::format("has {} fields, and the format has {}", words.size(), size_t{FieldCount}));
  }
  std::vector<double> fields(FieldCount);
  for (const size_t field :
       {Number, Submitted, RunTime, Allocated, Requested, RequestedTime, QueueNumber, Preceding}) {
    double& number = fields[field];
    if (absl::SimpleAtod(words[field], &number) && std::abs(number) <= kMaxTraceSeconds) continue;
    origin.reject(fmt::format("field {}: \"{}\" is not a number up to {:.0f}", field + 1,
                              words[field], kMaxTraceSeconds));
  }
  return fields;
}

void add_job(const std::vector<double>& fields, const formats::Origin& origin, Trace& trace) {
  const double processors = fields[Requested] > 0 ? fields[Requested] : fields[Allocated];
  if (fields[Submitted] < 0 || fields[RunTime] < 0 || processors <= 0) {
    trace.notices.emplace_back("skipped a job whose submission, run time or size is not known",
                               origin);
    return;
  }
  Trace::Job job{.origin = origin,
                 .name = fmt::format("job-{}", fields[Number]),
                 .requests = {{std::string(kCpu), from_units(kCpu, processors)}},
                 .submitted = from_seconds(fields[Submitted]),
                 .runs_for = from_seconds(fields[RunTime])};
  if (fields[RequestedTime] > 0) job.limit = from_seconds(fields[RequestedTime]);
  if (fields[QueueNumber] >= 0) job.ns = fmt::format("queue-{}", fields[QueueNumber]);
  if (fields[Preceding] > 0) job.follows = fmt::format("job-{}", fields[Preceding]);
  trace.jobs.push_back(std::move(job));
}

}  // namespace

void read_swf_trace(const std::filesystem::path& file, Trace& trace) {
  const std::string text = formats::read_file(file);
  formats::Origin origin{file};
  bool has_begun = false;
  for (const std::string_view line : formats::split_lines(text, file)) {
    ++origin.line;
    const size_t first = line.find_first_not_of(" \t\"");
    if (first == std::string_view::npos || line[first] == ';' || line[first] == '#') continue;
    const std::vector<std::string> words = absl::StrSplit(
        absl::string_view(line.data(), line.size()), absl::ByAnyChar(" \t,;\""), absl::SkipEmpty());
    double number = 0;
    const bool is_title = !has_begun && !(words.size() > 1 && absl::SimpleAtod(words[1], &number) &&
                                          absl::SimpleAtod(words[0], &number));
    if (words.empty() || is_title) continue;
    has_begun = true;
    add_job(read_fields(words, origin), origin, trace);
  }
  if (!has_begun) formats::Origin{file}.reject("holds no job in the Standard Workload Format");
}

}  // namespace muster::sim
