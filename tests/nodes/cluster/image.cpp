#include "nodes/cluster/image.h"

#include <vector>

#include <absl/strings/str_split.h>

#include "nodes/machine/layout.h"
#include "nodes/machine/system.h"
#include "tools/sandbox/temporary_folder.h"

namespace muster::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kImageConfig = R"({{
  "os": "linux",
  "architecture": "{}",
  "config": {{"Env": ["PATH=/usr/bin:/bin"], {}}},
  "rootfs": {{"type": "layers", "diff_ids": ["sha256:{}"]}}
}})";

std::vector<std::string> words_printed_by(std::vector<std::string> command) {
  return absl::StrSplit(output_of(std::move(command)), absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
}

void add_file(const fs::path& root, const fs::path& source, const fs::path& target) {
  const fs::path copy = root / target.relative_path();
  fs::create_directories(copy.parent_path());
  fs::copy_file(source, copy, fs::copy_options::skip_existing);
}

void write_layer(const Image& image, const fs::path& layer) {
  const sandbox::TemporaryFolder folder;
  const fs::path root = folder.path() / "root";
  const fs::path busybox = debian_file("bin/busybox");
  add_file(root, busybox, "/bin/busybox");
  for (const std::string& tool : words_printed_by({busybox, "--list"})) {
    if (tool != "busybox") fs::create_symlink("busybox", root / "bin" / tool);
  }
  if (!image.program.empty()) {
    add_file(root, image.program, "/usr/bin" / image.program.filename());
    for (const std::string& word : words_printed_by({"ldd", image.program})) {
      if (word.starts_with('/')) add_file(root, word, word);
    }
  }
  // Whatever the umask, a container that is not root must be able to read them.
  output_of({"tar", "--create", "--mode=a+rX", "--file", layer, "--directory", root, "."});
}

}  // namespace

void write_image(const Image& image, const fs::path& archive) {
  const sandbox::TemporaryFolder folder;
  const fs::path layer = folder.path() / "layer.tar";
  write_layer(image, layer);

  const std::string command =
      image.program.empty()
          ? R"("Cmd": ["sleep", "inf"])"
          : fmt::format(R"("Entrypoint": ["/usr/bin/{}"])", image.program.filename().string());
  folder.write("config.json",
               fmt::format(kImageConfig, words_printed_by({"dpkg", "--print-architecture"}).at(0),
                           command, words_printed_by({"sha256sum", layer}).at(0)));
  folder.write(
      "manifest.json",
      fmt::format(R"([{{"Config": "config.json", "RepoTags": ["{}"], "Layers": ["layer.tar"]}}])",
                  image.name));
  output_of({"tar", "--create", "--file", archive, "--directory", folder.path(), "manifest.json",
             "config.json", "layer.tar"});
}

}  // namespace muster::test
