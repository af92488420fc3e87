#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/submission.h"
#include "objects/value.h"

// How the description of a job kind points into an object. The constructors throw InputError for
// what is no such expression, and the other functions for an object that is not shaped as expected.
namespace muster::dialects {

struct Place {
  objects::Value value = {};
  Keys keys = {};
};

// Where a path begins: `top` if it starts with "$.".
struct Setting {
  Place here;
  Place top;
};

// "spec.roles.*", "spec.specs.Master|Worker", "metadata.labels[example.com/key]", "$.spec.size".
// "Master|*" is the field Master, and then the others.
class Path {
 public:
  Path() = default;
  explicit Path(std::string_view text);

  bool empty() const { return steps_.empty(); }
  // Those that exist.
  std::vector<Place> find_all(const Setting& setting) const;
  // The first of those; or no value, with the keys that would lead to one.
  Place find(const Setting& setting) const;

 private:
  bool from_top_ = false;
  std::vector<Keys> steps_;  // the names that each may have; none for any
};

// Of the first of these that exists; empty if none does.
std::string first_text(const std::vector<Path>& paths, const Setting& setting);

// "spec.flag" holds if it is there and not false or empty. Also "status.phase=Done|Over",
// "spec.mode!=Fast", "condition:Succeeded", and "condition:Ready=TimedOut" for a condition's
// reason.
class Test {
 public:
  explicit Test(std::string_view text);
  bool holds(const Setting& setting) const;

 private:
  std::string condition_;
  Path path_;
  std::vector<std::string> words_;
  bool negated_ = false;
};

bool any_holds(const std::vector<Test>& tests, const Setting& setting);

// Paths, of which the first that exists counts, and perhaps a number at the end. True counts as 1.
class Count {
 public:
  Count() = default;
  explicit Count(const std::vector<std::string>& choices);
  std::optional<int> read(const Setting& setting, int64_t most = kMaxWorkloadPods) const;

 private:
  std::vector<Path> paths_;
  std::optional<int> otherwise_;
};

}  // namespace muster::dialects
