#include "tools/importers/import.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "formats/documents.h"
#include "tools/importers/volcano.h"
#include "tools/importers/yarn.h"

namespace muster::importers {

Amounts parse_amounts(const std::string& text) {
  Amounts amounts;
  const std::vector<std::string> words =
      absl::StrSplit(text, absl::ByAnyChar("=:,; "), absl::SkipEmpty());
  for (size_t at = 0; at < words.size(); at += 2) {
    const std::string name = resource_named(absl::AsciiStrToLower(words[at]));
    const auto amount = at + 1 < words.size() ? parse_amount(name, words[at + 1]) : std::nullopt;
    if (!amount)
      throw formats::InputError(
          fmt::format("\"{}\" is not a list such as cpu=960,memory=10Ti", text));
    amounts[name] = *amount;
  }
  return amounts;
}

// The XML parser expands no entity that a document declares, so it cannot be made to read another
// file.
ImportResult import_file(const std::filesystem::path& file, const Amounts& total) {
  const std::string text = formats::read_file(file);
  pugi::xml_document document;
  const pugi::xml_parse_result parsed =
      document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_doctype);
  if (!document.first_child() && text.find("</") == std::string::npos)
    return import_volcano(text, file);
  if (!parsed) {
    const auto line = std::ranges::count(text.substr(0, parsed.offset), '\n') + 1;
    formats::Origin{file, static_cast<int>(line)}.reject(parsed.description());
  }
  try {
    for (const pugi::xml_node node : document.children()) {
      if (node.type() == pugi::node_doctype &&
          std::string_view(node.value()).find("ENTITY") != std::string_view::npos)
        throw formats::InputError("it declares entities, which Muster does not resolve");
    }
    const std::string top = absl::AsciiStrToLower(document.document_element().name());
    if (top == "configuration")
      return render(read_capacity_scheduler(document.document_element(), total));
    if (top == "allocations")
      return render(read_fair_scheduler(document.document_element(), total));
    throw formats::InputError("expected <configuration> or <allocations>");
  } catch (const formats::InputError& error) {
    formats::Origin{file}.reject(error.what());
  }
}

}  // namespace muster::importers
