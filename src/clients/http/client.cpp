#include "clients/http/client.h"

#include <optional>
#include <random>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "clients/kube/backoff.h"

namespace muster::http {
namespace {

bool worth_repeating(const kube::Request& request, const kube::Response& response) {
  const bool turned_away =
      response.status == 429 || (response.status >= 500 && response.retry_after);
  const bool broken = response.status == 0 || response.status >= 500;
  return turned_away || (broken && request.method == "GET");
}

}  // namespace

ApiError::ApiError(const kube::Request& request, const kube::Response& response)
    : std::runtime_error(
          fmt::format("{} {}: {}", request.method, request.path, kube::describe(response))) {}

Client::Client(ApiServer server, int retries) : transport_(std::move(server)), retries_(retries) {}

kube::Response Client::call(const kube::Request& request) {
  kube::Backoff backoff(std::random_device{}());
  for (int attempt = 0;; ++attempt) {
    std::optional<kube::Response> response;
    transport_.send(request, [&](kube::Response answer) { response = std::move(answer); });
    while (!response) transport_.poll(std::chrono::seconds(1));
    if (attempt >= retries_ || !worth_repeating(request, *response)) return std::move(*response);
    std::this_thread::sleep_for(backoff.next(response->retry_after));
  }
}

std::string Client::require(const kube::Request& request) {
  kube::Response response = call(request);
  if (!response.ok()) throw ApiError(request, response);
  return std::move(response.body);
}

}  // namespace muster::http
