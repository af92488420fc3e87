#pragma once

#include <map>
#include <string>

#include <boost/json/value.hpp>

#include "formats/value.h"
#include "model/settings.h"

namespace muster::admin {

// Cuts objects down to what scheduling reads. It copies only known fields, so an unknown one cannot
// leak.
class Redactor {
 public:
  explicit Redactor(const Settings& settings);

  // An object of a kind that Muster does not read keeps only its type and metadata.
  boost::json::value redact(const formats::Value& object) const;

 private:
  const boost::json::value& shape(std::string_view name) const { return shapes_.at(name); }
  void keep_described(const formats::Value& description, const formats::Value& object,
                      boost::json::value& copy) const;
  void keep_components(const formats::Value& wrapper, boost::json::value& copy) const;

  boost::json::object shapes_;
  std::map<std::string, std::string> descriptions_;  // as JSON, by type
};

}  // namespace muster::admin
