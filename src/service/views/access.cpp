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
  // All are replaced at once, and a visible name by itself, so that a name that is a part of
  // another one, as "ml/train" is of "team-ml/train-2", is not found within it.
  std::vector<std::pair<absl::string_view, absl::string_view>> replacements;
  for (const std::string& workload : workloads) {
    const bool is_seen = may_read(workload.substr(0, workload.find('/')));
    replacements.emplace_back(workload, is_seen ? workload.c_str() : "another team's workload");
  }
  absl::StrReplaceAll(replacements, &text);
  return text;
}

}  // namespace muster::views
