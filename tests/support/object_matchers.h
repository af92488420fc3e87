#pragma once

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "support/object.h"

namespace muster::test {

using ObjectMatcher = testing::Matcher<const Object&>;

ObjectMatcher exists();

// `has_field({"status", "ready"}, "4")`. The text of a mapping or a list is its JSON, and that of
// an absent field is empty.
ObjectMatcher has_field(const std::vector<std::string>& path,
                        const testing::Matcher<const std::string&>& text);

// `has_condition("Admitted", "status", "True")`, or its "reason" or "message".
ObjectMatcher has_condition(const std::string& type, const std::string& field,
                            const testing::Matcher<const std::string&>& text);

}  // namespace muster::test
