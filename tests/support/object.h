#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>

#include "formats/value.h"

namespace muster::test {

// A value that keeps its document alive. Values taken from it live only as long as it does.
class Object : public formats::Value {
 public:
  Object() = default;
  explicit Object(std::string_view json);

  std::string name() const { return (*this)["metadata"]["name"].text(); }

 private:
  std::shared_ptr<formats::JsonParser> document_;
};

// For the message of a failed test: the name, the state and the settings, without the bookkeeping.
void PrintTo(const Object& object, std::ostream* out);

}  // namespace muster::test
