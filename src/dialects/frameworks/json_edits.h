#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include <boost/json/value.hpp>

#include "objects/value.h"

// For putting a manifest together from pieces of others.
namespace muster::dialects {

// Null for a value that is absent.
boost::json::value copy_of(const objects::Value& value);

template <typename Entries>
boost::json::object mapping_of(const Entries& entries) {
  boost::json::object mapping;
  for (const auto& [key, value] : entries) mapping[key] = value;
  return mapping;
}

// The mapping down there, which is made if need be, in place of anything else.
boost::json::object& mapping_at(boost::json::value& top,
                                std::initializer_list<std::string_view> keys);

// Likewise, a field of any kind, which is null if it is new.
boost::json::value& field_at(boost::json::value& top, std::span<const std::string> keys);

// Likewise, the list of that name.
boost::json::array& list_in(boost::json::object& parent, std::string_view key);

// The container of that name, or else the first, which is made if need be.
boost::json::value& container_in(boost::json::value& pod_template, std::string_view name);

// Mappings are merged, and anything else is replaced. The list of containers is kept.
void overlay(boost::json::value& base, const objects::Value& changes);

}  // namespace muster::dialects
