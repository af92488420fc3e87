#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <boost/json/value.hpp>

#include "tools/migration/change.h"
#include "tools/migration/other_scheduler.h"

namespace muster::migration {

enum class Direction { Migrate, RollBack };

// The file that holds what a migration has removed from the cluster, so that a rollback can restore
// it. Its functions throw std::runtime_error.
class Backup {
 public:
  struct Entry {
    std::string path;
    std::string uid;
    boost::json::value before;
    Direction direction = Direction::Migrate;
  };

  // Reads the file if it exists. Refuses a file for another scheduler or cluster, or from a newer
  // Muster.
  Backup(std::filesystem::path file, const OtherScheduler& other, std::string cluster);

  const std::filesystem::path& file() const { return file_; }
  // The entries are ordered oldest first.
  const std::vector<Entry>& entries() const { return entries_; }
  // Returns what the migration removed from that object, or null if nothing.
  const boost::json::value* taken_from(const std::string& uid) const;

  // Adds entries and writes the file. An object's existing entry is never replaced.
  void add(Direction direction, const std::vector<Change>& changes);
  // Renames the file, so that a later migration starts afresh. Returns the new name, if any.
  std::filesystem::path retire() const;

 private:
  void read(const formats::Value& content);
  void insert(Entry entry);

  std::filesystem::path file_;
  OtherScheduler other_;
  std::string cluster_;
  std::vector<Entry> entries_;
  std::map<std::pair<Direction, std::string>, size_t> by_uid_;
};

}  // namespace muster::migration
