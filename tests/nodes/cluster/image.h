#pragma once

#include <filesystem>
#include <string>

namespace muster::test {

// BusyBox, which is on every node. With no command it sleeps.
inline constexpr const char* kShellImage = "localhost/shell:1";

struct Image {
  std::string name;  // with a tag other than `latest`, which a kubelet would always pull
  // A program of the host. It becomes the entry point in /usr/bin, with the libraries that it
  // needs.
  std::filesystem::path program = {};
};

// Writes BusyBox and the program as an archive that `ctr images import` reads.
void write_image(const Image& image, const std::filesystem::path& archive);

}  // namespace muster::test
