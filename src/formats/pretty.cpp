#include "formats/pretty.h"

#include <algorithm>
#include <array>

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <yaml.h>

#include "formats/value.h"

namespace muster::formats {
namespace {

// Whether no YAML reader would take the text for a number, a boolean or a null.
bool needs_no_quotes(const std::string& text) {
  constexpr std::array<std::string_view, 9> kSpecial = {"y",   "n",    "yes",   "no",  "on",
                                                        "off", "true", "false", "null"};
  return !text.empty() && absl::ascii_isalpha(text[0]) &&
         std::ranges::count(kSpecial, absl::AsciiStrToLower(text)) == 0;
}

void restyle(yaml_event_t& event) {
  if (event.type == YAML_MAPPING_START_EVENT)
    event.data.mapping_start.style = YAML_BLOCK_MAPPING_STYLE;
  if (event.type == YAML_SEQUENCE_START_EVENT)
    event.data.sequence_start.style = YAML_BLOCK_SEQUENCE_STYLE;
  if (event.type != YAML_SCALAR_EVENT || event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE) return;
  auto& scalar = event.data.scalar;
  if (!needs_no_quotes({scalar.value, scalar.value + scalar.length})) return;
  scalar.style = YAML_ANY_SCALAR_STYLE;
  scalar.plain_implicit = 1;
}

}  // namespace

std::string indented_json(std::string_view json) {
  std::string text;
  size_t depth = 0;
  bool is_in_string = false;
  const auto new_line = [&] { text.append("\n").append(2 * depth, ' '); };
  for (size_t at = 0; at < json.size(); ++at) {
    const char mark = json[at];
    const std::string_view pair = json.substr(at, 2);
    if (is_in_string ? mark == '\\' : pair == "{}" || pair == "[]") {
      text += pair;
      ++at;
      continue;
    }
    is_in_string ^= mark == '"';
    if (!is_in_string && depth > 0 && (mark == '}' || mark == ']')) {
      --depth;
      new_line();
    }
    text += mark;
    if (is_in_string) continue;
    depth += mark == '{' || mark == '[' ? 1 : 0;
    if (mark == '{' || mark == '[' || mark == ',') new_line();
    if (mark == ':') text += ' ';
  }
  return text + '\n';
}

// JSON is YAML already, so only the style of its events changes.
std::string as_yaml(std::string_view json) {
  yaml_parser_t parser;
  yaml_emitter_t emitter;
  yaml_parser_initialize(&parser);
  yaml_emitter_initialize(&emitter);
  const absl::Cleanup release = [&] {
    yaml_parser_delete(&parser);
    yaml_emitter_delete(&emitter);
  };
  std::string text;
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(json.data()),
                               json.size());
  yaml_emitter_set_width(&emitter, -1);
  yaml_emitter_set_output(
      &emitter,
      [](void* target, unsigned char* bytes, size_t size) {
        static_cast<std::string*>(target)->append(bytes, bytes + size);
        return 1;
      },
      &text);
  for (bool has_ended = false; !has_ended;) {
    yaml_event_t event;
    if (!yaml_parser_parse(&parser, &event)) throw InputError(parser.problem);
    has_ended = event.type == YAML_STREAM_END_EVENT;
    restyle(event);
    if (!yaml_emitter_emit(&emitter, &event)) throw InputError(emitter.problem);
  }
  return text;
}

}  // namespace muster::formats
