#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include <boost/json/value.hpp>

#include "dialects/owner_object.h"

namespace muster::webhook {

// A JSON patch that makes the mappings on the way to a field where they are missing.
class JsonPatch {
 public:
  using More = std::initializer_list<std::string_view>;

  explicit JsonPatch(const formats::Value& object);

  void set(dialects::FieldKeys keys, More more, const boost::json::value& value);
  // Unless the list has it already.
  void append(dialects::FieldKeys keys, More more, const boost::json::value& item);
  // The way to the item of a list whose field has that value. It is added if there is none.
  dialects::FieldKeys item_with(dialects::FieldKeys list, std::string_view field,
                                std::string_view value);
  // The object with the patch applied.
  std::string result() const;
  // An AdmissionReview with this response, and the patch in it.
  std::string answer(boost::json::object response) const;

 private:
  // Empty if there is none.
  boost::json::array list_at(const dialects::FieldKeys& keys) const;

  boost::json::array steps_;
  boost::json::value result_;
};

}  // namespace muster::webhook
