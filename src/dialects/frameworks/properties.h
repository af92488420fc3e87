#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/value.h"
#include "model/resources.h"

// Settings in the format of JVM programs such as Spark and Flink.
namespace muster::dialects {

inline constexpr Amount kMebibyte = Amount{1} << 20;

// Values by dotted name, so that `a: {b: 1}` is `a.b: 1`. They are valid as long as their document.
class Properties {
 public:
  using Entry = std::pair<std::string, formats::Value>;

  // Throws InputError.
  explicit Properties(const formats::Value& mapping);

  formats::Value operator[](const std::string& name) const;
  // The entries whose names have the prefix, with the prefix removed.
  std::vector<Entry> under(const std::string& prefix) const;

 private:
  void add(const std::string& prefix, const formats::Value& mapping);

  std::map<std::string, formats::Value> values_;
};

// The first of the values that is present.
formats::Value first_present(std::initializer_list<formats::Value> choices);

// A whole number with a unit, in bytes: "512m" and "512 MB" are both 512 MiB.
std::optional<Amount> parse_jvm_size(std::string text, Amount bare_unit);

[[noreturn]] void reject_size(const formats::Value& size);

}  // namespace muster::dialects
