#include "dialects/muster/timing_options.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

using formats::Value;

Dependency::On decode_condition(const Value& annotation, const std::string& word) {
  if (word == "succeeded") return Dependency::On::Succeeded;
  if (word == "ended") return Dependency::On::Ended;
  if (word == "failed") return Dependency::On::Failed;
  if (word == "started") return Dependency::On::Started;
  annotation.reject(fmt::format("\"{}\" is none of succeeded, ended, failed and started", word));
}

// Object names are lower case, and contain none of the separators.
std::vector<Dependency> decode_dependencies(const Value& annotation) {
  std::vector<Dependency> dependencies;
  const std::string text = absl::AsciiStrToLower(annotation.text());
  for (const absl::string_view item : absl::StrSplit(text, absl::ByAnyChar(",;\n"))) {
    const std::vector<std::string> parts = absl::StrSplit(item, absl::MaxSplits(':', 1));
    const std::vector<std::string> names =
        absl::StrSplit(parts[0], absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    Dependency::On on = Dependency::On::Succeeded;
    if (parts.size() == 2) {
      if (names.size() != 1)
        annotation.reject("expected one name before each colon, as in a:ended,b");
      on = decode_condition(annotation, std::string(absl::StripAsciiWhitespace(parts[1])));
    }
    for (const std::string& name : names) {
      if (name.find('/') != std::string::npos) {
        annotation.reject(
            fmt::format("\"{}\" must be a bare name, in the workload's own namespace", name));
      }
      dependencies.push_back({name, on});
    }
    if (dependencies.size() > kMaxDependencies) {
      annotation.reject(fmt::format("names over {} workloads", kMaxDependencies));
    }
  }
  return dependencies;
}

// Reads the output of `date -Iseconds`, `date --rfc-3339` or `date +%s`. A running job writes this
// value and must not be blocked by a typo, so an unreadable value counts as no checkpoint.
Time decode_stamp(const Value& annotation) {
  const std::string text(absl::StripAsciiWhitespace(annotation.text()));
  if (uint32_t seconds = 0; absl::SimpleAtoi(text.substr(0, text.find('.')), &seconds))
    return Time{} + std::chrono::seconds(seconds);
  return parse_time(absl::StrReplaceAll(text, {{" ", "T"}})).value_or(Time{});
}

}  // namespace

TimingOptions decode_timing_options(const Value& annotations, TimingOptions options) {
  if (const Value list = annotations["muster.dev/depends-on"])
    options.depends_on = decode_dependencies(list);
  if (const Value time = annotations["muster.dev/expected-runtime"])
    options.expected = decode_duration(time);
  options.backfills = annotations["muster.dev/backfill"].boolean().value_or(options.backfills);
  options.restartable =
      annotations["muster.dev/restartable"].boolean().value_or(options.restartable);
  if (const std::optional<Duration> interval =
          decode_duration(annotations["muster.dev/checkpoint-interval"]))
    options.checkpoints.interval = *interval;
  if (const Value stamp = annotations["muster.dev/checkpointed-at"])
    options.checkpoints.stamped = decode_stamp(stamp);
  return options;
}

}  // namespace muster::dialects
