#include "tools/importers/volcano.h"

#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "dialects/fields.h"
#include "formats/documents.h"

namespace muster::importers {
namespace {

using formats::Value;

constexpr const char* kKey = "volcano-scheduler.conf";

class VolcanoReader {
 public:
  void read(const Value& file) {
    const std::string list = absl::AsciiStrToLower(
        file["actions"].is_array() ? file["actions"].json() : file["actions"].text());
    for (const absl::string_view word :
         absl::StrSplit(list, absl::ByAnyChar(",; \"[]\t\r\n"), absl::SkipEmpty()))
      read_action(std::string(word));
    for (const Value& tier : file["tiers"].items()) {
      for (const Value& plugin : tier["plugins"].items()) read_plugin(plugin);
    }
    for (const std::string& field : dialects::fields_other_than(file, {"actions", "tiers"}))
      left_out_.push_back("the field " + field);
  }

  ImportResult result() const {
    const char* reclaim = plugins_.contains("capacity") ? "Deserved" : "Weighted";
    const bool spreads = plugins_.contains("nodeorder") && !plugins_.contains("binpack");
    return {fmt::format(
                "schedulerNames: [volcano]\nscorer: {}\nvolcano:\n  reclaim: {}\n  preempt: {}\n{}",
                spreads ? "spread" : "mix", reclaims_ ? reclaim : "Never", preempts_,
                wait_ ? fmt::format("  slaWaitingTime: {}\n", format_duration(*wait_)) : ""),
            left_out_};
  }

 private:
  void read_action(const std::string& name) {
    if (name == "preempt" || name == "gangpreempt") {
      preempts_ = true;
    } else if (name == "reclaim" || name == "gangreclaim") {
      reclaims_ = true;
    } else if (name != "enqueue" && name != "allocate" && name != "backfill") {
      left_out_.push_back("the action " + name);
    }
  }

  void read_plugin(const Value& plugin) {
    static const std::set<std::string> built_in = {
        "binpack",   "capacity",  "cdp",        "drf",      "gang",       "network-topology-aware",
        "nodegroup", "nodeorder", "predicates", "priority", "proportion", "resourcequota",
        "sla"};
    const std::string name = absl::AsciiStrToLower(plugin["name"].text());
    plugins_.insert(name);
    if (!built_in.contains(name)) return left_out_.push_back("the plugin " + name);
    for (const std::string& field :
         dialects::fields_other_than(plugin, {"name", "arguments", "enableHierarchy"}))
      left_out_.push_back(fmt::format("the switch {} of the plugin {}", field, name));
    for (const Value& argument : plugin["arguments"].fields()) {
      if (name == "sla" && dialects::equals_ignoring_case(argument.key(), "sla-waiting-time")) {
        wait_ = dialects::decode_duration(argument);
      } else {
        left_out_.push_back(fmt::format("the argument {} of the plugin {}", argument.key(), name));
      }
    }
  }

  std::set<std::string> plugins_;
  std::vector<std::string> left_out_;
  std::optional<Duration> wait_;
  bool preempts_ = false;
  bool reclaims_ = false;
};

}  // namespace

ImportResult import_volcano(const std::string& text, const std::string& file, bool may_be_wrapped) {
  std::optional<ImportResult> result;
  formats::read_documents(text, file, [&](const Value& document, const formats::Origin& origin) {
    try {
      if (const Value inner = document["data"][kKey]; inner && may_be_wrapped)
        result = import_volcano(inner.text(), kKey, /*may_be_wrapped=*/false);
      if (!document["actions"] && !document["tiers"]) return;
      VolcanoReader reader;
      reader.read(document);
      result = reader.result();
    } catch (const formats::InputError& error) {
      origin.reject(error.what());
    }
  });
  if (!result)
    formats::Origin{file}.reject("it is neither YARN's XML nor Volcano's scheduler configuration");
  return *result;
}

}  // namespace muster::importers
