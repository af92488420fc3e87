#include "service/leader_elector.h"

#include <future>

namespace muster::service {

LeaderElector::LeaderElector(http::ApiServer server, kube::ElectionOptions options,
                             kube::ElectionCallbacks callbacks)
    : transport_(std::move(server)),
      election_(transport_, std::move(options), std::move(callbacks)),
      thread_([this](const std::stop_token& stop) { transport_.run(stop); }) {}

void LeaderElector::resign() {
  const auto resigned = std::make_shared<std::promise<void>>();
  const std::future<void> done = resigned->get_future();
  transport_.post([this, resigned] { election_.stop([resigned] { resigned->set_value(); }); });
  done.wait();
}

}  // namespace muster::service
