#include "tools/admin/object_finder.h"

#include <algorithm>
#include <array>
#include <set>

#include <absl/strings/ascii.h>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "dialects/fields.h"
#include "dialects/json_edits.h"
#include "model/spelling.h"

namespace muster::admin {
namespace {

using dialects::Kind;

// The short names that kubectl accepts for these kinds.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kShortNames = {{
    {"cq", "clusterqueue"},
    {"deploy", "deployment"},
    {"lq", "localqueue"},
    {"po", "pod"},
    {"sts", "statefulset"},
    {"vcjob", "job.batch.volcano.sh"},
    {"wl", "workload"},
}};

bool is_called(const Kind& kind, std::string_view word) {
  return std::ranges::any_of(std::array{kind.name, kind.plural}, [&](std::string_view name) {
    return dialects::equals_ignoring_case(word, name) ||
           dialects::equals_ignoring_case(word, resource_name(name, kind.group));
  });
}

// Drops the matches that another match controls. A TrainJob's JobSet has the same name, and the
// user means the TrainJob.
void drop_parts(std::vector<const FoundObject*>& matches) {
  std::set<std::string> uids;
  for (const FoundObject* match : matches) uids.insert(match->metadata().uid);
  std::erase_if(matches, [&](const FoundObject* match) {
    return match->controller && uids.contains(match->controller->uid);
  });
}

}  // namespace

std::string FoundObject::path() const {
  return collection_path(api_version, metadata().ns, kind->plural) + '/' +
         kube::escape(metadata().name);
}

ObjectFinder::ObjectFinder(http::Client& client, std::string ns, std::string noun,
                           std::vector<const Kind*> kinds)
    : client_(client), ns_(std::move(ns)), noun_(std::move(noun)), kinds_(std::move(kinds)) {}

const FoundObject& ObjectFinder::find(const std::string& typed) {
  const size_t slash = typed.find('/');
  const bool has_kind = slash != std::string::npos;
  const std::string name = has_kind ? typed.substr(slash + 1) : typed;
  std::vector<const FoundObject*> matches;
  std::vector<std::string> others;
  std::vector<std::string> forbidden;
  for (const Kind* kind : has_kind ? std::vector{&kind_called(typed.substr(0, slash))} : kinds_) {
    const std::vector<FoundObject>* entries = entries_of(*kind);
    if (!entries) {
      forbidden.push_back(resource_name(kind->plural, kind->group));
      continue;
    }
    for (const FoundObject& entry : *entries) {
      if (entry.metadata().name == name) matches.push_back(&entry);
      others.push_back(entry.metadata().name);
    }
  }
  drop_parts(matches);
  if (matches.size() == 1) return *matches[0];
  if (matches.size() > 1) {
    std::vector<std::string> labels;
    std::ranges::transform(matches, std::back_inserter(labels), &FoundObject::label);
    throw std::runtime_error(fmt::format("{} could be {}", typed, fmt::join(labels, " or ")));
  }
  if (has_kind && !forbidden.empty())
    throw std::runtime_error(fmt::format("{}: you may not list {}", typed, forbidden[0]));
  throw std::runtime_error(fmt::format(
      "found no {} \"{}\"{}{}{}", has_kind ? typed.substr(0, slash) : noun_, name,
      ns_.empty() ? "" : " from the namespace " + ns_,
      forbidden.empty() ? "" : " among the kinds that you may list", did_you_mean(name, others)));
}

std::vector<const FoundObject*> ObjectFinder::select(const std::string& labels) {
  std::vector<const FoundObject*> selected;
  for (const Kind* kind : kinds_) {
    std::vector<std::string> uids;
    list(client_, *kind, selection_for(*kind, labels),
         [&](const formats::Value& item) { uids.push_back(item["metadata"]["uid"].text()); });
    if (!uids.empty()) entries_of(*kind);
    for (const std::string& uid : uids) {
      if (by_uid_.contains(uid)) selected.push_back(by_uid_.at(uid));
    }
  }
  return selected;
}

const std::vector<FoundObject>* ObjectFinder::entries_of(const Kind& kind) {
  if (const auto known = listed_.find(&kind); known != listed_.end())
    return known->second ? &*known->second : nullptr;
  const std::string word = word_for(kind);
  std::vector<FoundObject> entries;
  const Listed listed = list(client_, kind, selection_for(kind), [&](const formats::Value& item) {
    entries.push_back({&kind, item["apiVersion"].text(),
                       word + '/' + item["metadata"]["name"].text(), kind.decode(item),
                       dialects::decode_controller(item)});
  });
  std::optional<std::vector<FoundObject>>& kept = listed_[&kind];
  if (listed == Listed::Forbidden) return nullptr;
  for (const FoundObject& entry : kept.emplace(std::move(entries)))
    by_uid_[entry.metadata().uid] = &entry;
  return &*kept;
}

const FoundObject* ObjectFinder::controller_of(const FoundObject& entry) {
  if (!entry.controller) return nullptr;
  for (const Kind* kind : kinds_) {
    if (resource_name(kind->name, kind->group) == entry.controller->kind) entries_of(*kind);
  }
  const auto found = by_uid_.find(entry.controller->uid);
  return found == by_uid_.end() ? nullptr : found->second;
}

ListOptions ObjectFinder::selection_for(const Kind& kind, std::string labels) const {
  const dialects::Object blank = kind.blank({});
  const bool is_global = std::holds_alternative<dialects::ClusterQueue>(blank) ||
                         std::holds_alternative<dialects::volcano::VolcanoQueue>(blank);
  return {is_global ? "" : ns_, std::move(labels)};
}

std::string ObjectFinder::word_for(const Kind& kind) const {
  const bool is_first = *std::ranges::find(kinds_, kind.name, &Kind::name) == &kind;
  return absl::AsciiStrToLower(resource_name(kind.name, is_first ? "" : kind.group));
}

const Kind& ObjectFinder::kind_called(const std::string& word) const {
  const auto* alias =
      std::ranges::find(kShortNames, word, &decltype(kShortNames)::value_type::first);
  std::vector<std::string> words;
  for (const Kind* kind : kinds_) {
    if (is_called(*kind, alias == kShortNames.end() ? word : alias->second)) return *kind;
    words.push_back(word_for(*kind));
  }
  throw std::runtime_error(
      fmt::format("\"{}\" is no kind of {}{}", word, noun_, did_you_mean(word, words)));
}

void patch(http::Client& client, const FoundObject& entry, boost::json::value changes) {
  dialects::mapping_at(changes, {"metadata"})["uid"] = entry.metadata().uid;
  client.require({"PATCH", entry.path(), boost::json::serialize(changes), kube::kMergePatch});
}

dialects::Object read_again(http::Client& client, const FoundObject& entry) {
  formats::JsonParser parser;
  return entry.kind->decode(parser.parse(client.require({.path = entry.path()})));
}

}  // namespace muster::admin
