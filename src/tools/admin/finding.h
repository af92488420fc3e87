#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "tools/admin/listing.h"

// What the checks of `muster doctor` share.
namespace muster::admin {

// From best to worst.
enum class CheckStatus { Ok, Unknown, Warning, Failed };

struct Finding {
  CheckStatus status = CheckStatus::Ok;
  std::string detail;
  std::string fix = {};
};

// The user lacks a right that a check needs.
class NotAllowed : public std::runtime_error {
 public:
  explicit NotAllowed(const std::string& action) : std::runtime_error("you may not " + action) {}
};

// Nothing if it does not exist. `what` names it for people. Throws NotAllowed or http::ApiError.
std::optional<std::string> read_object(http::Client& client, const std::string& path,
                                       const std::string& what);

// "a, b, c and 5 more".
std::string some_of(const std::vector<std::string>& names);

}  // namespace muster::admin
