#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "tools/admin/listing.h"

// What the checks of `muster doctor` share.
namespace muster::admin {

// The statuses are ordered from best to worst.
enum class CheckStatus { Ok, Unknown, Warning, Failed };

struct Finding {
  CheckStatus status = CheckStatus::Ok;
  std::string detail;
  std::string fix = {};
};

// The user lacks a permission that a check needs.
class NotAllowed : public std::runtime_error {
 public:
  explicit NotAllowed(const std::string& action) : std::runtime_error("you may not " + action) {}
};

// Returns nothing if the object does not exist. `what` names it in errors. Throws NotAllowed or
// http::ApiError.
std::optional<std::string> read_object(http::Client& client, const std::string& path,
                                       const std::string& what);

// Lists a few of the names: "a, b, c and 5 more".
std::string some_of(const std::vector<std::string>& names);

}  // namespace muster::admin
