#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <boost/json/value.hpp>

#include "admin/listing.h"

namespace muster::admin {

struct Entry {
  const dialects::Kind* kind = nullptr;
  std::string api_version;
  std::string label;  // as the user may type it: "job/train"
  dialects::Object object;
  std::optional<dialects::Owner> controller;

  const dialects::Metadata& metadata() const { return dialects::metadata_of(object); }
  std::string path() const;
};

// Finds what the user names, among some kinds in one namespace. A kind is listed once, when it is
// first needed. Entries live as long as the directory.
class Directory {
 public:
  // `noun` is what the user calls any of them. Of two kinds with one name, the first goes by it.
  Directory(net::Client& client, std::string space, std::string noun,
            std::vector<const dialects::Kind*> kinds);

  // Takes NAME or KIND/NAME. Throws std::runtime_error with a message for people.
  const Entry& find(const std::string& typed);
  // Those that have the labels.
  std::vector<const Entry*> select(const std::string& labels);

  // Null if the user may not list it.
  const std::vector<Entry>* entries_of(const dialects::Kind& kind);
  // Null if it has none among these kinds.
  const Entry* controller_of(const Entry& entry);

 private:
  Selection selection_for(const dialects::Kind& kind, std::string labels = {}) const;
  std::string word_for(const dialects::Kind& kind) const;
  const dialects::Kind& kind_called(const std::string& word) const;

  net::Client& client_;
  std::string space_;
  std::string noun_;
  std::vector<const dialects::Kind*> kinds_;
  std::map<const dialects::Kind*, std::optional<std::vector<Entry>>> listed_;
  std::map<std::string, const Entry*> by_uid_;
};

// A merge patch that fails if another object has taken the name. Throws net::ApiError.
void patch(net::Client& client, const Entry& entry, boost::json::value changes);

// As it is now. Throws net::ApiError.
dialects::Object read_again(net::Client& client, const Entry& entry);

}  // namespace muster::admin
