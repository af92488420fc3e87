#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dialects/catalog.h"

namespace muster::dialects {

// A kind that the cluster serves only in versions that Muster does not read. One known version is
// enough, since the API server converts the others.
struct UnknownVersions {
  const Kind* kind = nullptr;
  std::vector<std::string> versions = {};

  std::string warning() const { return kind->warning_for(versions); }
};

// Finds the watched kinds with unknown versions, from the API server's discovery documents. The
// caller makes the requests.
class VersionDiscovery {
 public:
  explicit VersionDiscovery(std::span<const Kind> kinds) : kinds_(kinds) {}

  bool is_done() const { return paths_.empty(); }
  // The path to request next.
  const std::string& path() const { return paths_.front(); }
  // Takes the response for `path()`, or nothing if it was not found. Throws InputError.
  void read(const std::optional<std::string>& body);

  std::vector<UnknownVersions> result() const;

 private:
  void read_groups(const formats::Value& list);

  std::span<const Kind> kinds_;
  std::deque<std::string> paths_ = {"/apis"};
  std::map<std::string, std::vector<std::string>> versions_;  // by "group/plural"
};

}  // namespace muster::dialects
