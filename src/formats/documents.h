#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/value.h"

namespace muster::formats {

struct Origin {
  std::string file;
  int line = 0;                      // where the document begins; 0 when unknown
  std::vector<int> item_lines = {};  // where its items begin, when it is a list

  Origin of_item(size_t index) const;
  // Returns "file:line".
  std::string where() const;

  // Throws InputError with "file:line: problem".
  [[noreturn]] void reject(std::string_view error) const;
};

// The value lives only during the call.
using Visitor = std::function<void(const Value& value, const Origin& origin)>;

// Visits each document of a YAML or JSON text, skipping empty ones and opening top-level arrays.
// Every document is a mapping. Throws InputError with "file:line: cause"; what the visitor throws
// passes through unchanged.
void read_documents(std::string_view text, const std::string& file, const Visitor& visit);

// Returns the bytes of a file. Throws InputError when it is unreadable or too large.
std::string read_file(const std::filesystem::path& path);
std::string read_standard_input();

// Visits each Kubernetes object in a file, in a folder's manifests, or in "-" for standard input.
// Lists are opened, so the visitor sees only their items, with the kind that the list implies.
void read_manifests(const std::filesystem::path& path, const Visitor& visit);

}  // namespace muster::formats
