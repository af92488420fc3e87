#include <array>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "formats/documents.h"
#include "formats/limits.h"

namespace muster::formats {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::EndsWith;
using testing::IsEmpty;

// Each object as "line apiVersion kind".
std::vector<std::string> read_path(const fs::path& path) {
  std::vector<std::string> objects;
  read_manifests(path, [&](const Value& object, const Origin& origin) {
    objects.push_back(
        fmt::format("{} {} {}", origin.line, object["apiVersion"].text(), object["kind"].text()));
  });
  return objects;
}

std::string error_at(const fs::path& path) {
  try {
    read_path(path);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

class Manifests : public testing::Test {
 protected:
  void SetUp() override { fs::create_directory(folder); }
  void TearDown() override { fs::remove_all(folder); }

  fs::path write(const std::string& name, std::string_view text) const {
    fs::path path = folder / name;
    fs::create_directories(path.parent_path());
    std::ofstream(path) << text;
    return path;
  }

  const fs::path folder = fs::temp_directory_path() / fmt::format("manifests-{}", getpid());
};

TEST_F(Manifests, OpensAKubectlDump) {
  EXPECT_THAT(read_path(write("dump.yaml", R"(apiVersion: v1
items:
- apiVersion: v1
  kind: Node
- apiVersion: v1
  kind: List
  items: [{apiVersion: batch/v1, kind: Job}]
kind: List
metadata:
  resourceVersion: ""
)")),
              ElementsAre("3 v1 Node", "5 batch/v1 Job"));
}

TEST_F(Manifests, GivesTheItemsOfATypedListTheirKind) {
  EXPECT_THAT(read_path(write("pods.json", R"({"kind": "PodList", "metadata": {"a": {}}, "items": [
    {"metadata": {"name": "a"}},
    {}], "apiVersion": "v1"})")),
              ElementsAre("2 v1 Pod", "3 v1 Pod"));
}

TEST_F(Manifests, TellsAnEmptyListFromAnObjectWhoseKindEndsInList) {
  EXPECT_THAT(read_path(write("a.yaml", "kind: PodList\nitems:")), IsEmpty());
  EXPECT_THAT(
      read_path(write("a.yaml", "{apiVersion: x/v1, kind: AllowList, metadata: {name: a}}")),
      ElementsAre("1 x/v1 AllowList"));
}

TEST_F(Manifests, RejectsMalformedLists) {
  EXPECT_THAT(error_at(write("a.yaml", "kind: List\nitems: 3")),
              EndsWith("a.yaml:1: items: expected a list"));
  EXPECT_THAT(error_at(write("a.yaml", "kind: List\nitems:\n- 3")),
              EndsWith("a.yaml:3: items: expected a mapping"));
}

TEST_F(Manifests, ReadsAFolderInOrderWithoutHiddenOrOtherFiles) {
  write("c.JSON", R"({"kind": "C"})");
  write("b/inner.yml", "kind: B");
  write("a.yaml", "kind: A");
  for (const char* skipped : {".a.yaml", ".git/a.yaml", "notes.md"}) write(skipped, "kind: No");
  EXPECT_THAT(read_path(folder), ElementsAre("1  A", "1  B", "1  C"));
}

TEST_F(Manifests, ReadsAPipe) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const fs::path writing = fmt::format("/dev/fd/{}", ends[1]);
  std::ofstream(writing) << "{apiVersion: v1, kind: Pod}";
  close(ends[1]);
  EXPECT_THAT(read_path(fmt::format("/dev/fd/{}", ends[0])), ElementsAre("1 v1 Pod"));
  close(ends[0]);
}

TEST_F(Manifests, SaysWhyAPathCannotBeRead) {
  EXPECT_THAT(error_at(folder), EndsWith(": holds no .yaml, .yml or .json file"));
  EXPECT_THAT(error_at(folder / "no.yaml"), EndsWith("no.yaml: No such file or directory"));
  const fs::path huge = write("huge.yaml", "");
  fs::resize_file(huge, kMaxFileBytes + 1);
  EXPECT_THAT(error_at(huge), EndsWith("huge.yaml: larger than the limit of 1 GiB"));
}

}  // namespace
}  // namespace muster::formats
