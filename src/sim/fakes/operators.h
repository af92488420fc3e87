#pragma once

#include <map>
#include <set>
#include <string>

#include "model/timer_queue.h"
#include "sim/api_server/fake_api_server.h"
#include "sim/fakes/exclusive_webhooks.h"

namespace muster::sim {

// Stands in for the operator of every described job kind. It creates the pods directly, with the
// labels that the description names and with no Job or StatefulSet in between. A role that starts
// later gets its pods once the other roles are bound, or once the roles that it follows have
// finished.
class FakeOperators final : public Watcher {
 public:
  explicit FakeOperators(FakeApiServer& server);

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  void run();
  Time next_deadline() const { return timers_.next_deadline(); }

 private:
  struct OwnedPods {
    std::string uid = {};
    std::set<std::string> live = {};
    std::set<std::string> succeeded = {};  // pods seen to succeed during the simulation
    std::set<std::string> ended_gangs = {};
    std::set<size_t> finished_roles = {};  // for roles that run in sequence
    int64_t losses = 0;
    bool has_new_loss = false;
  };

  using Pods = std::vector<const dialects::Pod*>;

  void pod_changed(const dialects::Pod& pod, bool gone);
  void sync(const std::string& key, OwnedPods& owned);
  bool sync_gang(const dialects::FrameworkJob& framework, const std::string& gang, const Pods& pods,
                 OwnedPods& owned);
  static bool finish_step(const dialects::FrameworkJob& framework, OwnedPods& owned);
  void sync_role(const dialects::FrameworkJob& framework, const std::string& gang,
                 const dialects::Role& role, Pods pods, OwnedPods& owned);
  void add_pod(const dialects::FrameworkJob& framework, const std::string& gang,
               const dialects::Role& role, int position);
  void stop_pods(const Pods& pods, OwnedPods& owned, bool has_succeeded = false);

  FakeApiServer& server_;
  FakeExclusiveWebhooks webhooks_{server_};
  dialects::TrainingRuntimes runtimes_;
  std::map<std::string, OwnedPods> pods_by_owner_;
  TimerQueue<std::string> timers_;
};

}  // namespace muster::sim
