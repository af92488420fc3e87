#pragma once

#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

// The part of the Common Expression Language that device selectors use.
namespace muster::cel {

inline constexpr size_t kMaxBytes = size_t{10} << 10;
inline constexpr int kMaxNesting = 32;
inline constexpr int64_t kMaxCost = 1'000'000;

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Quantity {
  double units = 0;

  auto operator<=>(const Quantity&) const = default;
};

struct Version {
  std::vector<int64_t> numbers;
  std::string prerelease = {};

  bool operator==(const Version&) const = default;
};

struct CelValue;
using CelList = std::shared_ptr<const std::vector<CelValue>>;

struct Map;
using MapRef = std::shared_ptr<const Map>;

// The result of `.?name` and `[?key]`.
struct Optional {
  std::shared_ptr<const CelValue> value = {};  // null for none
};

struct CelValue : std::variant<bool, int64_t, double, std::string, Quantity, Version, CelList,
                               MapRef, Optional> {
  using variant::variant;
};

struct Map {
  std::map<std::string, CelValue, std::less<>> entries = {};
  bool is_open = false;  // any other key gives an empty map
};

// Both throw Error.
Quantity parse_quantity(const std::string& text);
Version parse_version(const std::string& text);

struct Syntax;

class Expression {
 public:
  // Throws Error, whose message names the syntax or function that is not supported.
  explicit Expression(std::string text);

  const std::string& text() const { return text_; }
  // Throws Error if evaluation fails, such as on a key that the device lacks.
  bool holds_for(const CelValue& device) const;

 private:
  std::string text_;
  std::shared_ptr<const Syntax> syntax_;
};

}  // namespace muster::cel
