#include "control/failed_writes.h"

#include <array>

#include <fmt/format.h>

namespace muster::control {

void fail_write(assembly::Assembler& cache, Announcer& announcer, WorkloadId id,
                assembly::FailedWrite::Kind kind, std::string_view cause, Time now) {
  constexpr std::array kFailures = {
      "has a Workload that could not be written", "could not be resumed", "could not be started",
      "could not be suspended", "has a template that could not be put back"};
  std::string message = fmt::format("{}: {}", kFailures.at(static_cast<size_t>(kind)), cause);
  const assembly::Assembly& assembly = *cache.assembly(id);
  if (assembly.failed_write->message != message) announcer.warn(assembly, "WriteFailed", message);
  cache.note_failed_write(id, kind, std::move(message), now);
}

}  // namespace muster::control
