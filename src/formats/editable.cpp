#include "formats/editable.h"

#include <boost/json/parse.hpp>

#include "formats/limits.h"
#include "formats/value.h"

namespace muster::formats {

boost::json::value parse_editable(std::string_view json) {
  boost::json::parse_options options;
  options.max_depth = kMaxJsonNesting;
  boost::json::error_code error;
  boost::json::value parsed = boost::json::parse(json, error, {}, options);
  if (error) throw InputError(error.message());
  return parsed;
}

}  // namespace muster::formats
