#include "service/views/access.h"

#include <utility>
#include <vector>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

namespace muster::views {

void require_access(const std::string& ns, const MayRead& may_read) {
  if (may_read(ns)) return;
  throw HttpError(
      403, fmt::format("you may not list the pods of the namespace {}, and so may not see its work",
                       ns));
}

std::string redact_names(std::string text, std::span<const std::string> workloads,
                         const MayRead& may_read) {
  // All at once, so that the longest name wins where one name begins with another.
  std::vector<std::pair<absl::string_view, absl::string_view>> replacements;
  for (const std::string& workload : workloads) {
    if (!may_read(workload.substr(0, workload.find('/'))))
      replacements.emplace_back(workload, "another team's workload");
  }
  absl::StrReplaceAll(replacements, &text);
  return text;
}

}  // namespace muster::views
