#pragma once

#include <map>
#include <set>
#include <string>

#include "model/agenda.h"
#include "sim/cluster.h"
#include "sim/exclusive_webhooks.h"

namespace muster::sim {

// Stands in for the controller of every described kind. It makes the pods itself, with the labels
// that the description names and with no Job or StatefulSet in between. A role that comes later
// does so as soon as the others have their nodes, or have finished if it follows them.
class Operators final : public Watcher {
 public:
  explicit Operators(Cluster& cluster);

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  void run();
  Time wake() const { return agenda_.wake(); }

 private:
  struct Brood {
    std::string uid = {};
    std::set<std::string> live = {};
    std::set<std::string> succeeded = {};  // those that were seen to
    std::set<std::string> ended_gangs = {};
    std::set<size_t> finished_roles = {};  // in a row of steps
    int64_t losses = 0;
    bool has_new_loss = false;
  };

  using Pods = std::vector<const dialects::Pod*>;

  void pod_changed(const dialects::Pod& pod, bool gone);
  void sync(const std::string& key, Brood& brood);
  bool sync_gang(const dialects::Framework& framework, const std::string& gang, const Pods& pods,
                 Brood& brood);
  static bool finish_step(const dialects::Framework& framework, Brood& brood);
  void sync_role(const dialects::Framework& framework, const std::string& gang,
                 const dialects::Role& role, Pods pods, Brood& brood);
  void add_pod(const dialects::Framework& framework, const std::string& gang,
               const dialects::Role& role, int position);
  void clear(const Pods& pods, Brood& brood, bool has_succeeded = false);

  Cluster& cluster_;
  ExclusiveWebhooks webhooks_{cluster_};
  dialects::Runtimes runtimes_;
  std::map<std::string, Brood> broods_;
  Agenda<std::string> agenda_;
};

}  // namespace muster::sim
