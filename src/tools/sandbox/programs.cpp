#include "tools/sandbox/programs.h"

#include <cstdlib>
#include <string>
#include <vector>

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <unistd.h>

namespace muster::sandbox {
namespace {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace

std::filesystem::path find_program(std::string_view name) {
  std::string cache = environment("XDG_CACHE_HOME");
  if (cache.empty()) cache = environment("HOME") + "/.cache";
  const std::string prefix = cache + "/muster/control-plane";

  std::vector<std::string> folders = absl::StrSplit(environment("PATH"), ':');
  folders.insert(folders.begin(), environment("KUBEBUILDER_ASSETS"));
  folders.push_back(prefix + "/bin");
  for (const std::string& folder : folders) {
    std::filesystem::path program = std::filesystem::path(folder) / name;
    if (!folder.empty() && access(program.c_str(), X_OK) == 0) return program;
  }
  throw MissingProgram(fmt::format(
      "{} is neither in $KUBEBUILDER_ASSETS nor on PATH. Install the control plane with "
      "micromamba, mamba or conda:\n"
      "  micromamba create -p {} -c conda-forge kubernetes-server=1.34 kubernetes-client=1.34 etcd",
      name, prefix));
}

}  // namespace muster::sandbox
