#include "formats/yaml.h"

#include <algorithm>
#include <charconv>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/match.h>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>
#include <yaml.h>

#include "formats/limits.h"

namespace muster::formats {
namespace {

std::string_view text_of(const yaml_char_t* text) {
  return text ? reinterpret_cast<const char*>(text) : "";
}

std::string json_string(std::string_view text) {
  return boost::json::serialize(boost::json::string_view(text));
}

bool is_canonical_integer(std::string_view text) {
  int64_t number = 0;
  return std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc() &&
         std::to_string(number) == text;
}

// A scalar becomes a JSON number or boolean only if it would print the same again. 1.10, 007 and
// yes stay text, because only the decoder knows whether it wants a version, a number or a boolean.
std::string plain_scalar_json(std::string_view text) {
  if (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL") {
    return "null";
  }
  if (text == "true" || text == "false" || is_canonical_integer(text)) return std::string(text);
  return json_string(text);
}

// libyaml's events, one at a time.
class Events {
 public:
  Events(std::string_view yaml, const Origin& start) : yaml_(yaml), start_(start) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const yaml_char_t*>(yaml.data()),
                                 yaml.size());
  }
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;
  ~Events() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  yaml_event_type_t next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) reject_syntax();
    return event_.type;
  }

  yaml_event_type_t type() const { return event_.type; }
  int line() const { return line_of(event_.start_mark); }
  bool is_plain() const {
    return type() == YAML_SCALAR_EVENT && event_.data.scalar.plain_implicit != 0;
  }
  std::string_view scalar() const {
    return {reinterpret_cast<const char*>(event_.data.scalar.value), event_.data.scalar.length};
  }

  // The anchor that the node defines, or that the alias refers to.
  std::string_view anchor() const {
    switch (type()) {
      case YAML_ALIAS_EVENT:
        return text_of(event_.data.alias.anchor);
      case YAML_SCALAR_EVENT:
        return text_of(event_.data.scalar.anchor);
      case YAML_SEQUENCE_START_EVENT:
        return text_of(event_.data.sequence_start.anchor);
      default:
        return text_of(event_.data.mapping_start.anchor);
    }
  }

  Origin origin() const { return {start_.file, line()}; }
  [[noreturn]] void reject(int line, std::string_view error) const {
    Origin{start_.file, line}.reject(error);
  }

 private:
  int line_of(yaml_mark_t mark) const { return start_.line + static_cast<int>(mark.line); }

  [[noreturn]] void reject_syntax() const {
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    if (parser_.error == YAML_READER_ERROR) {
      const auto newlines = std::ranges::count(yaml_.substr(0, parser_.problem_offset), '\n');
      reject(start_.line + static_cast<int>(newlines), parser_.problem);
    }
    const int line = line_of(parser_.problem_mark);
    if (parser_.error == YAML_SCANNER_ERROR && *parser_.buffer.pointer == '\t') {
      reject(line, "a tab is used for indentation; YAML allows only spaces");
    }
    if (!parser_.context) reject(line, parser_.problem);
    reject(line, fmt::format("{} ({} that begins on line {})", parser_.problem, parser_.context,
                             line_of(parser_.context_mark)));
  }

  std::string_view yaml_;
  const Origin& start_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

[[noreturn]] void reject_expansion(const Events& events, size_t allowance) {
  events.reject(events.line(),
                fmt::format("aliases expand to more than {} MiB, the limit for a file this size",
                            allowance >> 20));
}

// Adds up the text that the aliases expand to without writing it, so that refusing a file takes no
// memory. It ignores quotes and escapes, and leaves other errors to the converter.
void weigh_aliases(std::string_view yaml, const Origin& start, size_t allowance) {
  Events events(yaml, start);
  absl::flat_hash_map<std::string, size_t> sizes;    // by anchor
  std::vector<std::pair<std::string, size_t>> open;  // anchors, and where their nodes begin
  size_t written = 0;
  size_t spent = 0;
  while (events.next() != YAML_STREAM_END_EVENT && open.size() <= kMaxNesting) {
    const yaml_event_type_t type = events.type();
    const bool is_scalar = type == YAML_SCALAR_EVENT;
    if (type == YAML_ALIAS_EVENT) {
      const size_t size = sizes[std::string(events.anchor())];
      written += size + 1;
      spent += size;
    }
    if (is_scalar || type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT) {
      open.emplace_back(events.anchor(), written);
      written += 1 + (is_scalar ? events.scalar().size() : 0);
    }
    if (is_scalar || type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT) {
      if (const auto& [anchor, begin] = open.back(); !anchor.empty())
        spent += sizes[anchor] = written - begin - 1;
      open.pop_back();
    }
    if (spent > allowance) reject_expansion(events, allowance);
  }
}

// Converts YAML events to JSON text. Each write_ function starts on the first event of a node and
// ends on its last. It takes the number of collections around the node and returns the number of
// levels in it.
class Converter {
 public:
  Converter(std::string_view yaml, const Origin& start)
      : yaml_(yaml),
        start_(start),
        events_(yaml, start),
        alias_allowance_(
            std::min(kAliasBytesPerFile + kAliasBytesPerInputByte * yaml.size(), kMaxFileBytes)) {}

  void convert(const JsonVisitor& visit) {
    while (events_.next() != YAML_STREAM_END_EVENT) {
      if (events_.type() != YAML_DOCUMENT_START_EVENT) continue;
      events_.next();
      Origin origin = events_.origin();
      json_.clear();
      anchors_.clear();
      write_node(0, &origin.item_lines);
      visit(json_, origin);
    }
  }

 private:
  struct Anchor {
    std::string json;
    int levels = 0;
  };
  using Keys = absl::flat_hash_set<std::string>;

  // `item_lines` is given for the document itself, and for its field `items`.
  int write_node(int depth, std::vector<int>* item_lines = nullptr) {
    if (events_.type() == YAML_ALIAS_EVENT) return write_alias(depth);
    const std::string anchor(events_.anchor());
    const size_t begin = json_.size();
    int levels = 0;
    if (events_.type() == YAML_SCALAR_EVENT) {
      const std::string_view text = events_.scalar();
      json_ += events_.is_plain() ? plain_scalar_json(text) : json_string(text);
    } else {
      check_nesting(depth + 1);
      levels = events_.type() == YAML_SEQUENCE_START_EVENT ? write_sequence(depth, item_lines)
                                                           : write_mapping(depth, item_lines);
    }
    if (!anchor.empty()) {
      spend_on_aliases(json_.size() - begin);
      anchors_[anchor] = {json_.substr(begin), levels};
    }
    return levels;
  }

  int write_alias(int depth) {
    const auto found = anchors_.find(std::string(events_.anchor()));
    if (found == anchors_.end()) {
      events_.reject(events_.line(), fmt::format("*{} refers to no earlier anchor in its document",
                                                 events_.anchor()));
    }
    const Anchor& anchor = found->second;
    check_nesting(depth + anchor.levels);
    spend_on_aliases(anchor.json.size());
    json_ += anchor.json;
    return anchor.levels;
  }

  int write_sequence(int depth, std::vector<int>* item_lines) {
    int levels = 0;
    json_ += '[';
    while (events_.next() != YAML_SEQUENCE_END_EVENT) {
      if (json_.back() != '[') json_ += ',';
      const int line = events_.line();
      levels = std::max(levels, write_node(depth + 1));
      // Null items get no line, because readers skip them.
      if (item_lines && !json_.ends_with("null")) item_lines->push_back(line);
    }
    json_ += ']';
    return levels + 1;
  }

  int write_mapping(int depth, std::vector<int>* item_lines) {
    int levels = 0;
    Keys keys;
    std::vector<std::string> merges;
    const int first_line = events_.line();
    json_ += '{';
    while (events_.next() != YAML_MAPPING_END_EVENT) {
      if (events_.is_plain() && events_.scalar() == "<<") {
        events_.next();
        const size_t begin = json_.size();
        levels = std::max(levels, write_node(depth + 1));
        merges.push_back(cut_from(begin));
        continue;
      }
      const int line = events_.line();
      const std::string key = read_key(depth);
      if (!write_key(key, keys)) {
        events_.reject(line,
                       fmt::format("the key {} is repeated{}", key,
                                   depth == 0 ? "; is a --- missing between documents?" : ""));
      }
      events_.next();
      const bool holds_items = depth == 0 && key == R"("items")";
      levels = std::max(levels, write_node(depth + 1, holds_items ? item_lines : nullptr));
    }
    for (const std::string& merge : merges) write_merged_fields(merge, keys, first_line);
    json_ += '}';
    return levels + 1;
  }

  // The key as a JSON string.
  std::string read_key(int depth) {
    const int line = events_.line();
    const size_t begin = json_.size();
    if (write_node(depth + 1) > 0) {
      events_.reject(line, "a key is a list or a mapping; is this an unfilled {{ template }}?");
    }
    const std::string key = cut_from(begin);
    return key.starts_with('"') ? key : json_string(key);
  }

  // Writes nothing, and returns false, when the mapping has this key already.
  bool write_key(const std::string& key, Keys& keys) {
    if (!keys.insert(key).second) return false;
    if (keys.size() > 1) json_ += ',';
    json_ += key;
    json_ += ':';
    return true;
  }

  // A mapping's own fields win over merged ones, and earlier merges over later ones.
  void write_merged_fields(std::string_view merge, Keys& keys, int line) {
    const Value merged = merge_parser_.parse(merge);
    for (const Value& source : merged.is_array() ? merged.items() : std::vector{merged}) {
      if (!source.is_object()) events_.reject(line, "<< takes a mapping or a list of mappings");
      for (const Value& field : source.fields()) {
        if (write_key(json_string(field.key()), keys)) json_ += field.json();
      }
    }
  }

  std::string cut_from(size_t begin) {
    std::string tail = json_.substr(begin);
    json_.resize(begin);
    return tail;
  }

  void check_nesting(int depth) const {
    if (depth > kMaxNesting) {
      events_.reject(events_.line(), fmt::format("nested more than {} levels deep", kMaxNesting));
    }
  }

  void spend_on_aliases(size_t bytes) {
    alias_bytes_ += bytes;
    if (alias_bytes_ > alias_allowance_) reject_expansion(events_, alias_allowance_);
    if (alias_bytes_ > kAliasBytesPerFile && !std::exchange(is_weighed_, true))
      weigh_aliases(yaml_, start_, alias_allowance_);
  }

  std::string_view yaml_;
  const Origin& start_;
  Events events_;
  size_t alias_allowance_;
  size_t alias_bytes_ = 0;
  bool is_weighed_ = false;
  std::string json_;
  absl::flat_hash_map<std::string, Anchor> anchors_;
  JsonParser merge_parser_;
};

}  // namespace

void yaml_to_json(std::string_view yaml, const Origin& start, const JsonVisitor& visit) {
  Converter(yaml, start).convert(visit);
}

int line_of(std::string_view yaml, std::span<const std::string> keys) {
  const Origin start{"", 1};
  Events events(yaml, start);
  const auto opens = [&] {
    return events.type() == YAML_MAPPING_START_EVENT || events.type() == YAML_SEQUENCE_START_EVENT;
  };
  const auto closes = [&] {
    return events.type() == YAML_MAPPING_END_EVENT || events.type() == YAML_SEQUENCE_END_EVENT;
  };
  const auto skip_node = [&] {
    for (int depth = 0; (depth += static_cast<int>(opens()) - static_cast<int>(closes())) > 0;)
      events.next();
    events.next();
  };
  while (!opens() && events.type() != YAML_STREAM_END_EVENT) events.next();
  int line = events.line();
  for (const std::string& key : keys) {
    if (!opens()) break;
    const bool is_mapping = events.type() == YAML_MAPPING_START_EVENT;
    events.next();
    for (int index = 0;; ++index) {
      if (closes()) return line;
      const int first_line = events.line();
      const bool is_named = is_mapping && events.type() == YAML_SCALAR_EVENT;
      const std::string name = is_named ? std::string(events.scalar()) : std::to_string(index);
      if (is_mapping) skip_node();
      if (absl::EqualsIgnoreCase(name, key)) {
        line = first_line;
        break;
      }
      skip_node();
    }
  }
  return line;
}

}  // namespace muster::formats
