#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dialects/catalog.h"

namespace muster::dialects {

// A kind that the cluster serves in no version that Muster reads. If it serves one, the API server
// converts the others, and nothing is amiss.
struct UnknownVersions {
  const Kind* kind = nullptr;
  std::vector<std::string> versions = {};

  std::string warning() const { return kind->warning_for(versions); }
};

// Finds those among the watched kinds, from the API server's discovery. Its user makes the
// requests.
class VersionDiscovery {
 public:
  explicit VersionDiscovery(std::span<const Kind> kinds) : kinds_(kinds) {}

  bool is_done() const { return paths_.empty(); }
  // What to get next.
  const std::string& path() const { return paths_.front(); }
  // The answer to that, or nothing if it is not there. Throws InputError.
  void read(const std::optional<std::string>& body);

  std::vector<UnknownVersions> result() const;

 private:
  void read_groups(const formats::Value& list);

  std::span<const Kind> kinds_;
  std::deque<std::string> paths_ = {"/apis"};
  std::map<std::string, std::vector<std::string>> versions_;  // by "group/plural"
};

}  // namespace muster::dialects
