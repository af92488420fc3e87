#pragma once

#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>

#include "clients/http/client.h"
#include "dialects/catalog.h"

namespace muster::admin {

enum class Listed { All, NotServed, Forbidden };

// The value lives only during the call.
using ItemVisitor = absl::FunctionRef<void(const formats::Value& item)>;

// Visits a collection page by page. `path` may have a query. Throws http::ApiError.
Listed list(http::Client& client, const std::string& path, ItemVisitor visit);

struct ListOptions {
  std::string ns = {};      // empty for all
  std::string labels = {};  // as kubectl's -l takes them
};

// Lists a kind in the first of its versions that is served. Each item has its `apiVersion` and
// `kind`.
Listed list(http::Client& client, const dialects::Kind& kind, const ListOptions& options,
            ItemVisitor visit);

// Returns a path such as "/apis/batch/v1/namespaces/team/jobs". An empty `ns` is left out.
std::string collection_path(std::string_view api_version, std::string_view ns,
                            std::string_view plural);

// Returns a resource's name as kubectl has it: "jobs.batch", "pods".
std::string resource_name(std::string_view plural, std::string_view group);

// The catalog's kind of that group and name, which must exist.
const dialects::Kind& kind_named(const dialects::Catalog& catalog, std::string_view group,
                                 std::string_view name);

inline constexpr std::string_view kKueueGroup = "kueue.x-k8s.io";

}  // namespace muster::admin
