#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "admin/listing.h"

// What the checks of `muster doctor` share.
namespace muster::admin {

// From best to worst.
enum class Verdict { Ok, Unknown, Warning, Failed };

struct Finding {
  Verdict verdict = Verdict::Ok;
  std::string detail;
  std::string fix = {};
};

// The user lacks a right that a check needs.
class NotAllowed : public std::runtime_error {
 public:
  explicit NotAllowed(const std::string& deed) : std::runtime_error("you may not " + deed) {}
};

// Nothing if it does not exist. `what` names it for people. Throws NotAllowed or net::ApiError.
std::optional<std::string> read_object(net::Client& client, const std::string& path,
                                       const std::string& what);

// "a, b, c and 5 more".
std::string some_of(const std::vector<std::string>& names);

}  // namespace muster::admin
