#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <boost/json/value.hpp>

#include "clients/http/client.h"
#include "formats/value.h"

namespace muster::migration {

struct Target {
  std::string label;  // for people: "Job team/train"
  std::string path;
  std::string uid = {};
};

Target target_in(const std::string& collection, std::string_view kind,
                 const formats::Value& object);

// Returns the JSON patch that an object still needs, which is empty once there is nothing left to
// do.
using Edit = std::function<boost::json::array(const formats::Value& object)>;

// One write of a migration, which is safe to repeat.
struct Change {
  std::string description;  // for people: "delete the webhooks"
  Target target;
  kube::Request request;
  boost::json::value before = {};  // what the write removes, for the backup
  Edit edit = {};
};

Change creation(std::string action, const std::string& collection,
                const boost::json::value& object);
Change deletion(std::string action, Target target, const formats::Value& object);
// `edit` must return at least one operation for the object.
Change alteration(std::string action, Target target, const formats::Value& object, Edit edit,
                  boost::json::value before);

// Returns a JSON patch operation that sets a field.
boost::json::value put(std::string_view pointer, boost::json::value value);
// Returns an operation that sets a label or an annotation, or removes it if the value is null.
boost::json::value put_entry(const formats::Value& object, std::string_view map,
                             std::string_view key, const char* value);
// Adds an operation that removes these scheduling gates, if the pod has any of them.
void lift_gates(const formats::Value& pod, std::initializer_list<std::string_view> gates,
                boost::json::array& operations);

// Throws http::ApiError.
void execute(http::Client& client, const Change& change);

}  // namespace muster::migration
