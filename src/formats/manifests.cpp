#include <algorithm>
#include <optional>
#include <vector>

#include <absl/strings/ascii.h>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "formats/documents.h"

namespace muster::formats {
namespace {

namespace fs = std::filesystem;

struct ManifestList {
  std::vector<Value> items;
  std::string item_kind;  // empty for a plain List
  std::string api_version;
};

std::optional<ManifestList> as_list(const Value& object, const Origin& origin) {
  constexpr std::string_view kSuffix = "List";
  constexpr size_t kLongestType = 512;  // each item gets a copy
  try {
    const std::string kind = object["kind"].text();
    // A custom resource may be called AllowList; unlike a list, it has a name.
    if (!kind.ends_with(kSuffix) || (!object["items"] && object["metadata"]["name"])) return {};
    std::string version = object["apiVersion"].text();
    if (kind.size() + version.size() > kLongestType)
      throw InputError(fmt::format("kind and apiVersion are over {} characters", kLongestType));
    return ManifestList{object["items"].items(), kind.substr(0, kind.size() - kSuffix.size()),
                        std::move(version)};
  } catch (const InputError& error) {
    origin.reject(error.what());
  }
}

// The API server leaves the kind and version out of a typed list's items.
std::string with_type_of(const ManifestList& list, const Value& item) {
  const auto quoted = [](boost::json::string_view text) { return boost::json::serialize(text); };
  std::string json = fmt::format(R"({{"kind":{})", quoted(list.item_kind));
  if (!item["apiVersion"]) json += fmt::format(R"(,"apiVersion":{})", quoted(list.api_version));
  const std::string fields = item.json().substr(1);
  return json + (fields == "}" ? "" : ",") + fields;
}

void visit_objects(const Value& object, const Origin& origin, const Visitor& visit) {
  const std::optional<ManifestList> list = as_list(object, origin);
  if (!list) {
    visit(object, origin);
    return;
  }
  JsonParser parser;
  size_t index = 0;
  for (const Value& item : list->items) {
    const Origin item_origin = origin.of_item(index++);
    if (!item.is_object()) item_origin.reject("items: expected a mapping");
    const bool lacks_type = !list->item_kind.empty() && !item["kind"];
    visit_objects(lacks_type ? parser.parse(with_type_of(*list, item)) : item, item_origin, visit);
  }
}

void read_objects(std::string_view text, const std::string& file, const Visitor& visit) {
  read_documents(text, file, [&](const Value& document, const Origin& origin) {
    visit_objects(document, origin, visit);
  });
}

bool is_manifest(const fs::path& path) {
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  return extension == ".yaml" || extension == ".yml" || extension == ".json";
}

std::vector<fs::path> manifests_in(const fs::path& folder) {
  std::vector<fs::path> files;
  try {
    for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (is_manifest(entry->path()) && !entry->is_directory()) {
        files.push_back(entry->path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    Origin{folder.string()}.reject(error.code().message());
  }
  if (files.empty()) Origin{folder.string()}.reject("holds no .yaml, .yml or .json file");
  std::ranges::sort(files);
  return files;
}

}  // namespace

void read_manifests(const fs::path& path, const Visitor& visit) {
  std::error_code reported_on_reading;
  if (path == "-") {
    read_objects(read_standard_input(), "standard input", visit);
  } else if (fs::is_directory(path, reported_on_reading)) {
    for (const fs::path& file : manifests_in(path)) read_objects(read_file(file), file, visit);
  } else {
    read_objects(read_file(path), path, visit);
  }
}

}  // namespace muster::formats
