#include "scheduler/status/brake_notices.h"

#include <fmt/format.h>

#include "formats/text.h"

namespace muster::status {

std::vector<std::string> brake_notices(const engine::Brake& brake) {
  std::vector<std::string> notices;
  for (const auto& [name, is_paused] : kPausable) {
    if (brake.pauses().*is_paused) notices.push_back(fmt::format("Muster has paused {}.", name));
  }
  if (brake.cap() && brake.evicted() > 0 && 2 * brake.evicted() >= *brake.cap()) {
    notices.push_back(fmt::format("Muster has evicted {} in the last hour, and its cap is {}.",
                                  formats::counted(brake.evicted(), "accelerator"), *brake.cap()));
  }
  if (!brake.quarantine().empty()) {
    notices.push_back(fmt::format("Muster has set {} aside after a crash.",
                                  formats::counted(std::ssize(brake.quarantine()), "workload")));
  }
  return notices;
}

}  // namespace muster::status
