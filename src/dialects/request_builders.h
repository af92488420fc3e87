#pragma once

#include <string>
#include <string_view>

#include <boost/json/value.hpp>

#include "clients/kube/http.h"
#include "dialects/conditions.h"
#include "dialects/object_meta.h"
#include "dialects/owner_object.h"

// The paths, preconditions and HTTP requests that the encoders of writes are built from.
namespace muster::dialects {

// The object's URL path. `api_version` is as in a manifest: "v1" or "batch/v1".
std::string path_of(std::string_view api_version, std::string_view plural,
                    const ObjectMeta& object);
std::string path_at(const ApiEndpoint& endpoint, const ObjectMeta& object);

// Preconditions, for the `metadata` of a patch or for DeleteOptions. The first holds for any
// version of the object, and the second only for the version that was read.
boost::json::object same_uid(const ObjectMeta& object);
boost::json::object at_version(const ObjectMeta& object);

boost::json::array encode_conditions(const Conditions& conditions);

// Posts `manifest` to the collection that the object at `path` belongs to.
kube::Request create_request(const std::string& path, std::string manifest);
// A forced server-side apply, which creates the object if it is missing.
kube::Request apply_request(const std::string& path, const boost::json::object& object);
kube::Request merge_patch(std::string path, const boost::json::object& patch);
kube::Request delete_request(std::string path, const boost::json::object& options);
// Deletes the object at any version, and leaves its dependents to the garbage collector.
kube::Request delete_in_background(std::string path, const ObjectMeta& object);

// One operation of a JSON patch, with a `value` that is JSON already.
std::string patch_operation(std::string_view op, std::string_view pointer, std::string_view value);
// An operation that fails the patch unless the field is this string.
std::string test_operation(std::string_view pointer, std::string_view expected);
// `operations` are separated by commas.
kube::Request json_patch(std::string path, std::string_view operations);

// Replaces the whole status if the operation `precondition` succeeds. A merge patch would keep the
// entries that the new status lacks.
kube::Request replace_status_if(const std::string& precondition, const std::string& path,
                                std::string_view status);
// The same, for any version of the object.
kube::Request replace_status(const std::string& path, const ObjectMeta& object,
                             std::string_view status);

}  // namespace muster::dialects
