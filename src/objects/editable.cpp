#include "objects/editable.h"

#include <boost/json/parse.hpp>

#include "objects/limits.h"
#include "objects/value.h"

namespace muster::objects {

boost::json::value parse_editable(std::string_view json) {
  boost::json::parse_options options;
  options.max_depth = kMaxJsonNesting;
  boost::json::error_code error;
  boost::json::value parsed = boost::json::parse(json, error, {}, options);
  if (error) throw InputError(error.message());
  return parsed;
}

}  // namespace muster::objects
