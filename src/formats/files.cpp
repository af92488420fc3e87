#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include <fmt/format.h>

#include "formats/documents.h"
#include "formats/limits.h"

namespace muster::formats {
namespace {

[[noreturn]] void reject_unreadable(const Origin& origin) {
  origin.reject(std::generic_category().message(errno));
}

void check_size(size_t bytes, const Origin& origin) {
  if (bytes > kMaxFileBytes) {
    origin.reject(fmt::format("larger than the limit of {} GiB", kMaxFileBytes >> 30));
  }
}

std::string read_stream(std::FILE* stream, size_t expected_size, const Origin& origin) {
  check_size(expected_size, origin);
  std::string bytes;
  bytes.reserve(expected_size);
  std::array<char, 65536> chunk{};
  while (const size_t count = std::fread(chunk.data(), 1, chunk.size(), stream)) {
    check_size(bytes.size() + count, origin);
    bytes.append(chunk.data(), count);
  }
  if (std::ferror(stream) != 0) reject_unreadable(origin);
  return bytes;
}

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  const Origin origin{path.string()};
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  if (!file) reject_unreadable(origin);
  std::error_code has_no_size;  // a pipe
  const size_t size = std::filesystem::file_size(path, has_no_size);
  return read_stream(file.get(), has_no_size ? 0 : size, origin);
}

std::string read_standard_input() { return read_stream(stdin, 0, {"standard input"}); }

}  // namespace muster::formats
