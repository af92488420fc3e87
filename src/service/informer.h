#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "clients/kube/reflector.h"
#include "service/event_queue.h"

namespace muster::service {

// Turns a reflector's list and watch of one kind into decoded WatchEvents. After a relist it also
// reports the objects that were deleted while it was not watching.
class Informer final : public kube::Sink {
 public:
  struct Listener {
    std::function<void(WatchEvent)> on_event;
    std::function<void(const std::string& cause)> interrupted = [](const std::string&) {};
    std::function<void()> resumed = [] {};
  };

  Informer(const dialects::Kind& kind, Listener listener)
      : kind_(kind), listener_(std::move(listener)) {}

  // Reports the kind as not synced until the next list has ended or the watch has caught up.
  void await_list();

  void list_began() override;
  void served_at(size_t path) override;
  void list_ended() override;
  void caught_up() override;
  void changed(const formats::Value& object) override;
  void deleted(const formats::Value& object) override;
  void interrupted(const std::string& message) override;
  void resumed() override;
  bool forbidden(const std::string& message) override;
  bool missing() override;

 private:
  using Name = std::pair<std::string, std::string>;  // namespace and name

  std::optional<Name> forward(const formats::Value& object);
  void forward_deletion(Name name);
  void report_sync_state();

  const dialects::Kind& kind_;
  Listener listener_;
  absl::flat_hash_map<Name, uint64_t> last_seen_;  // the number of the last list that had it
  uint64_t lists_ = 0;
  size_t version_ = 0;
  bool is_served_ = false;
  bool listed_ = false;
  bool interrupted_ = false;
  bool was_forbidden_ = false;
};

}  // namespace muster::service
