#include "support/object.h"

#include <ostream>

namespace muster::test {

Object::Object(std::string_view json) : document_(std::make_shared<formats::JsonParser>()) {
  Value::operator=(document_->parse(json));
}

void PrintTo(const Object& object, std::ostream* out) {
  *out << (object ? object.name() : "no object");
  for (const char* key : {"deletionTimestamp", "finalizers", "labels", "annotations"}) {
    if (const formats::Value field = object["metadata"][key])
      *out << ' ' << key << '=' << field.json();
  }
  for (const char* key : {"status", "spec", "data"}) {
    if (const formats::Value field = object[key]) *out << ' ' << key << '=' << field.json();
  }
}

}  // namespace muster::test
