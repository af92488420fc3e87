#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/owner_object.h"
#include "formats/value.h"

// The expressions with which a JobKind selects fields of an object. The constructors throw
// InputError for an invalid expression, and the other functions for an object of an unexpected
// shape.
namespace muster::dialects {

// A value inside an object, and the keys that lead to it.
struct FieldRef {
  formats::Value value = {};
  FieldKeys keys = {};
};

// Where a path starts: at `top` if it begins with "$.", and otherwise at `here`.
struct PathContext {
  FieldRef here;
  FieldRef top;
};

// A path such as "spec.roles.*", "spec.specs.Master|Worker", "metadata.labels[example.com/key]" or
// "$.spec.size". "Master|*" selects the field Master first, and then the others.
class FieldPath {
 public:
  FieldPath() = default;
  explicit FieldPath(std::string_view text);

  bool empty() const { return steps_.empty(); }
  // The existing fields that the path selects.
  std::vector<FieldRef> find_all(const PathContext& context) const;
  // The first selected field. If none exists, the result has no value, but has the keys for one.
  FieldRef find(const PathContext& context) const;

 private:
  bool from_top_ = false;
  std::vector<FieldKeys> steps_;  // the allowed names of each step; empty for any
};

// The text at the first path that exists, or an empty string.
std::string first_text(const std::vector<FieldPath>& paths, const PathContext& context);

// A test of an object. "spec.flag" holds if the field is present and is not false or empty. The
// other forms are "status.phase=Done|Over", "spec.mode!=Fast", "condition:Succeeded", and
// "condition:Ready=TimedOut", which tests a condition's reason.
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

// A count, read from the first of several paths that exists, with an optional number as the
// default. The value true counts as 1.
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
