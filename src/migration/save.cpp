#include "migration/save.h"

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "admin/private_file.h"
#include "dialects/frameworks/json_edits.h"
#include "objects/documents.h"

namespace muster::migration {
namespace {

constexpr std::string_view kSaveKind = "MusterMigration";
constexpr int kSaveVersion = 1;

}  // namespace

Save::Save(std::filesystem::path file, const Peer& peer, std::string cluster)
    : file_(std::move(file)), peer_(peer), cluster_(std::move(cluster)) {
  if (!exists(file_)) return;
  const std::string text = objects::read_file(file_);
  try {
    read(objects::JsonParser().parse(text));
  } catch (const objects::InputError& error) {
    objects::Origin{file_}.reject(error.what());
  }
}

void Save::read(const objects::Value& content) {
  using objects::InputError;
  if (content["kind"].text() != kSaveKind) throw InputError("it is not the save of a migration");
  if (const int64_t version = content["version"].integer().value_or(0); version != kSaveVersion) {
    throw InputError(fmt::format("it has the format version {}, and this Muster reads only {}",
                                 version, kSaveVersion));
  }
  if (content["peer"].text() != peer_.word)
    throw InputError("it is of a migration from " + content["peer"].text());
  if (content["cluster"].text() != cluster_) throw InputError("it is of another cluster");
  for (const objects::Value& entry : content["entries"].items()) {
    insert({entry["path"].text(), entry["uid"].text(), dialects::copy_of(entry["before"]),
            entry["way"].text() == "back" ? Way::Back : Way::In});
  }
}

void Save::insert(Entry entry) {
  if (by_uid_.try_emplace({entry.way, entry.uid}, entries_.size()).second)
    entries_.push_back(std::move(entry));
}

const boost::json::value* Save::taken_from(const std::string& uid) const {
  const auto found = by_uid_.find({Way::In, uid});
  return found == by_uid_.end() ? nullptr : &entries_[found->second].before;
}

void Save::add(Way way, const std::vector<Change>& changes) {
  for (const Change& change : changes) {
    if (!change.before.is_null())
      insert({change.target.path, change.target.uid, change.before, way});
  }
  boost::json::array entries;
  for (const Entry& entry : entries_) {
    entries.push_back({{"way", entry.way == Way::In ? "in" : "back"},
                       {"path", entry.path},
                       {"uid", entry.uid},
                       {"before", entry.before}});
  }
  const boost::json::object content = {{"kind", kSaveKind},
                                       {"version", kSaveVersion},
                                       {"peer", peer_.word},
                                       {"cluster", cluster_},
                                       {"entries", std::move(entries)}};
  admin::write_privately(file_, boost::json::serialize(content) + '\n');
}

std::filesystem::path Save::retire() const {
  if (!exists(file_)) return {};
  for (int number = 1;; ++number) {
    std::filesystem::path name = fmt::format("{}.undone-{}", file_.string(), number);
    if (exists(name)) continue;
    rename(file_, name);
    return name;
  }
}

}  // namespace muster::migration
