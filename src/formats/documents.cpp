#include "formats/documents.h"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "formats/limits.h"
#include "formats/yaml.h"

namespace muster::formats {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Where a JSON object or array ends, and on which lines its items begin. simdjson does not report
// lines.
struct JsonOutline {
  size_t size = 0;
  int last_line = 0;
  std::vector<int> item_lines = {};
};

size_t closing_quote(std::string_view text, size_t opening) {
  size_t at = opening + 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return at;
}

// Returns nothing if the brackets never close or nest too deeply.
std::optional<JsonOutline> outline_json(std::string_view text, int line) {
  JsonOutline outline;
  const bool is_array = text.starts_with('[');
  const int item_depth = is_array ? 1 : 2;
  bool in_items = is_array;
  int depth = 0;
  for (size_t at = 0; at < text.size() && depth <= kMaxNesting; ++at) {
    switch (text[at]) {
      case '\n':
        ++line;
        break;
      case '"':
        if (depth < item_depth) in_items = text.substr(at).starts_with(R"("items")");
        at = closing_quote(text, at);
        break;
      case '{':
      case '[':
        if (in_items && depth == item_depth) outline.item_lines.push_back(line);
        ++depth;
        break;
      case '}':
      case ']':
        if (--depth > 0) break;
        outline.size = at + 1;
        outline.last_line = line;
        return outline;
      default:
        break;
    }
  }
  return std::nullopt;
}

void visit_mappings(const Value& document, const Origin& origin, const Visitor& visit) {
  if (document.is_object()) {
    visit(document, origin);
  } else if (document.is_array()) {
    size_t index = 0;
    for (const Value& item : document.items()) visit_mappings(item, origin.of_item(index++), visit);
  } else if (document) {
    origin.reject("expected a mapping of fields, such as \"kind: Pod\", but found plain text");
  }
}

// Visits the JSON documents at the start of the text, and moves `text` and `start` past them.
void read_leading_json(std::string_view& text, Origin& start, const Visitor& visit) {
  JsonParser parser;
  while (true) {
    const size_t begin = text.find_first_not_of(" \t\r\n");
    if (begin == std::string_view::npos) text = "";
    if (text.empty() || (text[begin] != '{' && text[begin] != '[')) return;
    start.line += static_cast<int>(std::ranges::count(text.substr(0, begin), '\n'));
    text.remove_prefix(begin);

    std::optional<JsonOutline> outline = outline_json(text, start.line);
    if (!outline) return;
    Value document;
    try {
      document = parser.parse(text.substr(0, outline->size));
    } catch (const InputError&) {
      return;
    }
    visit_mappings(document, {start.file, start.line, std::move(outline->item_lines)}, visit);
    text.remove_prefix(outline->size);
    start.line = outline->last_line;
  }
}

}  // namespace

Origin Origin::of_item(size_t index) const {
  return {file, index < item_lines.size() ? item_lines[index] : line};
}

std::string Origin::where() const { return line > 0 ? fmt::format("{}:{}", file, line) : file; }

void Origin::reject(std::string_view error) const {
  throw InputError(fmt::format("{}: {}", where(), error));
}

void read_documents(std::string_view text, const std::string& file, const Visitor& visit) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  Origin start{file, 1};
  read_leading_json(text, start, visit);

  // What remains is YAML, or broken JSON, whose line and cause libyaml can name.
  JsonParser parser;
  yaml_to_json(text, start, [&](std::string_view json, const Origin& origin) {
    visit_mappings(parser.parse(json), origin, visit);
  });
}

}  // namespace muster::formats
