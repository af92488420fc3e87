#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/owner_object.h"
#include "formats/value.h"

// How the description of a job kind points into an object. The constructors throw InputError for
// what is no such expression, and the other functions for an object that is not shaped as expected.
namespace muster::dialects {

struct FieldRef {
  formats::Value value = {};
  FieldKeys keys = {};
};

// Where a path begins: `top` if it starts with "$.".
struct PathContext {
  FieldRef here;
  FieldRef top;
};

// "spec.roles.*", "spec.specs.Master|Worker", "metadata.labels[example.com/key]", "$.spec.size".
// "Master|*" is the field Master, and then the others.
class FieldPath {
 public:
  FieldPath() = default;
  explicit FieldPath(std::string_view text);

  bool empty() const { return steps_.empty(); }
  // Those that exist.
  std::vector<FieldRef> find_all(const PathContext& context) const;
  // The first of those; or no value, with the keys that would lead to one.
  FieldRef find(const PathContext& context) const;

 private:
  bool from_top_ = false;
  std::vector<FieldKeys> steps_;  // the names that each may have; none for any
};

// Of the first of these that exists; empty if none does.
std::string first_text(const std::vector<FieldPath>& paths, const PathContext& context);

// "spec.flag" holds if it is there and not false or empty. Also "status.phase=Done|Over",
// "spec.mode!=Fast", "condition:Succeeded", and "condition:Ready=TimedOut" for a condition's
// reason.
class FieldTest {
 public:
  explicit FieldTest(std::string_view text);
  bool holds(const PathContext& context) const;

 private:
  std::string condition_;
  FieldPath path_;
  std::vector<std::string> words_;
  bool negated_ = false;
};

bool any_holds(const std::vector<FieldTest>& tests, const PathContext& context);

// Paths, of which the first that exists counts, and perhaps a number at the end. True counts as 1.
class CountRule {
 public:
  CountRule() = default;
  explicit CountRule(const std::vector<std::string>& choices);
  std::optional<int> read(const PathContext& context, int64_t most = kMaxWorkloadPods) const;

 private:
  std::vector<FieldPath> paths_;
  std::optional<int> otherwise_;
};

}  // namespace muster::dialects
