#include "tools/migration/backup.h"

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "dialects/json_edits.h"
#include "formats/documents.h"
#include "tools/admin/private_file.h"

namespace muster::migration {
namespace {

constexpr std::string_view kBackupKind = "MusterMigration";
constexpr int kBackupVersion = 1;

}  // namespace

Backup::Backup(std::filesystem::path file, const OtherScheduler& other, std::string cluster)
    : file_(std::move(file)), other_(other), cluster_(std::move(cluster)) {
  if (!exists(file_)) return;
  const std::string text = formats::read_file(file_);
  try {
    read(formats::JsonParser().parse(text));
  } catch (const formats::InputError& error) {
    formats::Origin{file_}.reject(error.what());
  }
}

void Backup::read(const formats::Value& content) {
  using formats::InputError;
  if (content["kind"].text() != kBackupKind) throw InputError("it is not the save of a migration");
  if (const int64_t version = content["version"].integer().value_or(0); version != kBackupVersion) {
    throw InputError(fmt::format("it has the format version {}, and this Muster reads only {}",
                                 version, kBackupVersion));
  }
  if (content["peer"].text() != other_.id)
    throw InputError("it is of a migration from " + content["peer"].text());
  if (content["cluster"].text() != cluster_) throw InputError("it is of another cluster");
  for (const formats::Value& entry : content["entries"].items()) {
    insert({entry["path"].text(), entry["uid"].text(), dialects::copy_of(entry["before"]),
            entry["way"].text() == "back" ? Direction::RollBack : Direction::Migrate});
  }
}

void Backup::insert(Entry entry) {
  if (by_uid_.try_emplace({entry.direction, entry.uid}, entries_.size()).second)
    entries_.push_back(std::move(entry));
}

const boost::json::value* Backup::taken_from(const std::string& uid) const {
  const auto found = by_uid_.find({Direction::Migrate, uid});
  return found == by_uid_.end() ? nullptr : &entries_[found->second].before;
}

void Backup::add(Direction direction, const std::vector<Change>& changes) {
  for (const Change& change : changes) {
    if (!change.before.is_null())
      insert({change.target.path, change.target.uid, change.before, direction});
  }
  boost::json::array entries;
  for (const Entry& entry : entries_) {
    entries.push_back({{"way", entry.direction == Direction::Migrate ? "in" : "back"},
                       {"path", entry.path},
                       {"uid", entry.uid},
                       {"before", entry.before}});
  }
  const boost::json::object content = {{"kind", kBackupKind},
                                       {"version", kBackupVersion},
                                       {"peer", other_.id},
                                       {"cluster", cluster_},
                                       {"entries", std::move(entries)}};
  admin::write_privately(file_, boost::json::serialize(content) + '\n');
}

std::filesystem::path Backup::retire() const {
  if (!exists(file_)) return {};
  for (int number = 1;; ++number) {
    std::filesystem::path name = fmt::format("{}.undone-{}", file_.string(), number);
    if (exists(name)) continue;
    rename(file_, name);
    return name;
  }
}

}  // namespace muster::migration
