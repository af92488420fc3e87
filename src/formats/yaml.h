#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "formats/documents.h"

namespace muster::formats {

using JsonVisitor = std::function<void(std::string_view json, const Origin& origin)>;

// Visits each YAML document as JSON text, with aliases and merge keys expanded.
// `start` is where the text begins in its file. Throws InputError with "file:line: cause".
void yaml_to_json(std::string_view yaml, const Origin& start, const JsonVisitor& visit);

// The line of the field or item that the keys lead to in the first document, or of the nearest
// one above it that is written out.
int line_of(std::string_view yaml, std::span<const std::string> keys);

}  // namespace muster::formats
