#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <boost/json/value.hpp>

#include "tools/admin/listing.h"

namespace muster::admin {

struct FoundObject {
  const dialects::Kind* kind = nullptr;
  std::string api_version;
  std::string label;  // as the user may type it: "job/train"
  dialects::Object object;
  std::optional<dialects::OwnerReference> controller;

  const dialects::ObjectMeta& metadata() const { return dialects::metadata_of(object); }
  std::string path() const;
};

// Finds the objects that a user names, among some kinds in one namespace. Each kind is listed once,
// when it is first needed. Results live as long as the finder.
class ObjectFinder {
 public:
  // `noun` names any of these kinds in errors. If two kinds have the same name, it means the first.
  ObjectFinder(http::Client& client, std::string ns, std::string noun,
               std::vector<const dialects::Kind*> kinds);

  // Takes NAME or KIND/NAME. Throws std::runtime_error with a message for people.
  const FoundObject& find(const std::string& typed);
  // Returns the objects that match a label selector.
  std::vector<const FoundObject*> select(const std::string& labels);

  // Returns null if the user may not list the kind.
  const std::vector<FoundObject>* entries_of(const dialects::Kind& kind);
  // Returns null if the object has no controller among these kinds.
  const FoundObject* controller_of(const FoundObject& entry);

 private:
  ListOptions selection_for(const dialects::Kind& kind, std::string labels = {}) const;
  std::string word_for(const dialects::Kind& kind) const;
  const dialects::Kind& kind_called(const std::string& word) const;

  http::Client& client_;
  std::string ns_;
  std::string noun_;
  std::vector<const dialects::Kind*> kinds_;
  std::map<const dialects::Kind*, std::optional<std::vector<FoundObject>>> listed_;
  std::map<std::string, const FoundObject*> by_uid_;
};

// Sends a merge patch, which fails if another object has taken the name. Throws http::ApiError.
void patch(http::Client& client, const FoundObject& entry, boost::json::value changes);

// Reads the object's current state. Throws http::ApiError.
dialects::Object read_again(http::Client& client, const FoundObject& entry);

}  // namespace muster::admin
