#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include <boost/json/value.hpp>

#include "dialects/owner_object.h"

namespace muster::webhook {

// Builds a JSON patch for an object. Setting a field also creates any missing parents.
class JsonPatch {
 public:
  using More = std::initializer_list<std::string_view>;

  explicit JsonPatch(const formats::Value& object);

  void set(dialects::FieldKeys keys, More more, const boost::json::value& value);
  // Appends the item, unless the list has it already.
  void append(dialects::FieldKeys keys, More more, const boost::json::value& item);
  // Returns the path to the list item whose field has that value, and adds the item if there is
  // none.
  dialects::FieldKeys item_with(dialects::FieldKeys list, std::string_view field,
                                std::string_view value);
  // Returns the object with the patch applied.
  std::string result() const;
  // Returns an AdmissionReview that holds this response and the patch.
  std::string answer(boost::json::object response) const;

 private:
  // Returns an empty list if the field is missing.
  boost::json::array list_at(const dialects::FieldKeys& keys) const;

  boost::json::array steps_;
  boost::json::value result_;
};

}  // namespace muster::webhook
