#include "tools/admin/private_file.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>
#include <unistd.h>

namespace muster::admin {

void write_privately(const std::filesystem::path& file, std::string_view text) {
  const auto require = [&](bool has_worked) {
    if (!has_worked) throw fmt::system_error(errno, "cannot write {}", file.string());
  };
  // Only a regular file may be replaced, because the rename would also replace a device or a link.
  if (const auto status = std::filesystem::symlink_status(file);
      exists(status) && !is_regular_file(status))
    throw std::runtime_error(fmt::format("{} is not a regular file", file.string()));

  std::string draft = file.string() + ".XXXXXX";
  const int descriptor = mkstemp(draft.data());
  require(descriptor >= 0);
  const absl::Cleanup close_draft = [&] { close(descriptor); };
  absl::Cleanup remove_draft = [&] { unlink(draft.c_str()); };
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    require(written >= 0);
    text.remove_prefix(static_cast<size_t>(written));
  }
  require(fsync(descriptor) == 0);
  require(std::rename(draft.c_str(), file.c_str()) == 0);
  std::move(remove_draft).Cancel();
}

}  // namespace muster::admin
