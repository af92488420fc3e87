#include "tools/admin/finding.h"

#include <fmt/format.h>

namespace muster::admin {

std::optional<std::string> read_object(http::Client& client, const std::string& path,
                                       const std::string& what) {
  const kube::Request request{.path = path};
  kube::Response response = client.call(request);
  if (response.status == 404) return std::nullopt;
  if (response.status == 403) throw NotAllowed("get " + what);
  if (!response.ok()) throw http::ApiError(request, response);
  return std::move(response.body);
}

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::ptrdiff_t kShown = 3;
  const std::ptrdiff_t more = std::ssize(names) - kShown;
  if (more <= 0) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(names.begin(), names.begin() + kShown, ", "),
                     more);
}

}  // namespace muster::admin
