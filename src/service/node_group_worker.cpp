#include "service/node_group_worker.h"

#include <array>

#include "clients/http/kubeconfig.h"
#include "clients/node_groups/cluster_api.h"
#include "clients/node_groups/external_grpc.h"
#include "service/log.h"

namespace muster::service {

void NodeGroupWorker::start() {
  if (!thread_.joinable())
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void NodeGroupWorker::resize(loop::PendingWrite pending) {
  const std::scoped_lock lock(mutex_);
  writes_.push_back(std::move(pending));
  has_write_.notify_one();
}

void NodeGroupWorker::run(const std::stop_token& stop) {
  for (Report report; !stop.stop_requested();) {
    if (report.pending)
      report.outcome = execute(std::get<dialects::ResizeNodeGroup>(report.pending->write.action));
    report.groups = read();
    deliver_(std::exchange(report, {}));
    std::unique_lock lock(mutex_);
    if (!has_write_.wait_for(lock, stop, interval_, [&] { return !writes_.empty(); })) continue;
    report.pending = std::move(writes_.front());
    writes_.pop_front();
  }
}

controllers::Outcome NodeGroupWorker::execute(const dialects::ResizeNodeGroup& resize) try {
  using enum controllers::Outcome::Kind;
  constexpr std::array kOutcomeOfReceipt = {Done, Outdated, Refused, Unknown};
  auto [kind, message] = provider_->resize(resize.object, resize.change);
  return {kOutcomeOfReceipt.at(static_cast<size_t>(kind)), std::move(message)};
} catch (const std::runtime_error& error) {
  return {controllers::Outcome::Kind::Refused, error.what()};
}

std::optional<std::vector<dialects::NodeGroupObject>> NodeGroupWorker::read() try {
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

std::vector<std::unique_ptr<clients::NodeGroupProvider>> providers_for(
    const http::ApiServer& cluster, const AutoscalingSettings& settings) {
  std::vector<std::unique_ptr<clients::NodeGroupProvider>> providers;
  if (!settings.is_on) return providers;
  const std::string& file = settings.management_kubeconfig;
  providers.push_back(std::make_unique<clients::ClusterApi>(
      file.empty() ? cluster : http::find_api_server({.kubeconfig = file}), settings));
  for (const GrpcProviderSettings& server : settings.grpc_providers)
    providers.push_back(std::make_unique<clients::ExternalGrpc>(server));
  return providers;
}

}  // namespace muster::service
