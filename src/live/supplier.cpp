#include "live/supplier.h"

#include <array>

#include "live/log.h"
#include "net/kubeconfig.h"
#include "sources/scaling/cluster_api.h"
#include "sources/scaling/external_grpc.h"

namespace muster::live {

void Supplier::start() {
  if (!thread_.joinable())
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void Supplier::resize(runtime::Errand errand) {
  const std::scoped_lock lock(mutex_);
  errands_.push_back(std::move(errand));
  has_errand_.notify_one();
}

void Supplier::run(const std::stop_token& stop) {
  for (Report report; !stop.stop_requested();) {
    if (report.errand)
      report.outcome = carry_out(std::get<control::Resize>(report.errand->write.action));
    report.groups = read();
    deliver_(std::exchange(report, {}));
    std::unique_lock lock(mutex_);
    if (!has_errand_.wait_for(lock, stop, interval_, [&] { return !errands_.empty(); })) continue;
    report.errand = std::move(errands_.front());
    errands_.pop_front();
  }
}

control::Outcome Supplier::carry_out(const control::Resize& resize) try {
  using enum control::Outcome::Kind;
  constexpr std::array kOutcomeOfReceipt = {Done, Outdated, Refused, Unknown};
  auto [kind, message] = provider_->resize(resize.object, resize.resizing);
  return {kOutcomeOfReceipt.at(static_cast<size_t>(kind)), std::move(message)};
} catch (const std::runtime_error& error) {
  return {control::Outcome::Kind::Refused, error.what()};
}

std::optional<std::vector<dialects::NodeGroupObject>> Supplier::read() try {
  std::vector<dialects::NodeGroupObject> groups = provider_->list();
  if (std::exchange(is_failing_, false))
    log::info("a provider of nodes answers again", {{"provider", provider_->name()}});
  return groups;
} catch (const std::runtime_error& error) {
  if (!std::exchange(is_failing_, true))
    log::warning("a provider of nodes cannot be read",
                 {{"provider", provider_->name()}, {"cause", error.what()}});
  return std::nullopt;
}

std::vector<std::unique_ptr<sources::Provider>> providers_for(const net::ApiServer& cluster,
                                                              const Autoscaling& settings) {
  std::vector<std::unique_ptr<sources::Provider>> providers;
  if (!settings.is_on) return providers;
  const std::string& file = settings.management_kubeconfig;
  providers.push_back(std::make_unique<sources::ClusterApi>(
      file.empty() ? cluster : net::find_api_server({.kubeconfig = file}), settings));
  for (const GrpcProvider& server : settings.grpc_providers)
    providers.push_back(std::make_unique<sources::ExternalGrpc>(server));
  return providers;
}

}  // namespace muster::live
