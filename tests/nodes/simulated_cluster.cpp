#include "nodes/simulated_cluster.h"

#include <map>

#include "formats/documents.h"
#include "sim/fakes/job_controller.h"
#include "sim/fakes/kubelets.h"
#include "support/manifests.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;

class SimulatedCluster final : public AnyCluster, public sim::Watcher {
 public:
  SimulatedCluster() {
    cluster_.add_watcher(*this);
    create(rack("b0-r0", 2));
  }

  void changed(const dialects::Object& object) override {
    if (const auto* pod = std::get_if<dialects::Pod>(&object))
      history_[pod->metadata.name].push_back(*pod);
  }
  void deleted(const dialects::Object& /*object*/) override {}

  void create(const std::string& manifests) override {
    formats::read_documents(manifests, "", [&](const formats::Value& manifest, const auto&) {
      cluster_.perform({.object = dialects::find_kind(manifest)->decode(manifest)});
    });
  }
  void bind(const std::string& pod, const std::string& node) override {
    cluster_.perform(controllers::Write{dialects::Bind{stored(pod).metadata, node}});
  }
  void remove(const std::string& pod) override { cluster_.delete_pod(key_of(pod)); }
  void force_remove(const std::string& pod) override { cluster_.erase_pod(key_of(pod)); }
  void evict(const std::string& pod) override {
    cluster_.disrupt_pod(key_of(pod));
    remove(pod);
  }
  void set_failed(const std::string& pod) override {
    cluster_.end_pod(key_of(pod), dialects::Phase::Failed);
  }
  void untrack(const std::string& pod) override {
    cluster_.perform(controllers::Write{dialects::RemoveJobFinalizer{stored(pod).metadata}});
  }
  void set_suspended(const std::string& name, bool suspended) override {
    dialects::Job edited = job(name);
    edited.suspended = suspended;
    cluster_.update(std::move(edited));
  }
  void kill_node(const std::string& node) override {
    dialects::NodeObject dead = *cluster_.node(node);
    dead.node.taints.push_back({std::string(kUnreachableTaint)});
    cluster_.update(std::move(dead));
  }

  std::vector<dialects::Pod> pods() override {
    std::vector<dialects::Pod> all;
    for (const auto& [name, versions] : history_) {
      if (const dialects::Pod* pod = cluster_.pod(key_of(name))) all.push_back(*pod);
    }
    return all;
  }
  dialects::Job job(const std::string& name) override { return *cluster_.job(key_of(name)); }
  std::vector<dialects::Pod> history(const std::string& pod) override { return history_[pod]; }
  std::string waiting_reason(const std::string& pod) override {
    return stored(pod).start_delay->reason;
  }

  bool wait_until(const std::function<bool()>& holds) override {
    for (const Time last = cluster_.now() + 1min; cluster_.now() < last; step()) {
      if (holds()) return true;
    }
    return false;
  }
  void settle() override {
    wait_until([] { return false; });
  }

 private:
  static std::string key_of(const std::string& name) { return "default/" + name; }
  const dialects::Pod& stored(const std::string& pod) const { return *cluster_.pod(key_of(pod)); }

  void step() {
    kubelets_.run();
    jobs_.run();
    cluster_.advance_to(cluster_.now() + 100ms);
  }

  Settings settings_;
  sim::FakeApiServer cluster_{Time(1h), settings_};
  sim::FakeKubelets kubelets_{cluster_, sim::FakeKubelets::kRealistic};
  sim::FakeJobController jobs_{cluster_};
  std::map<std::string, std::vector<dialects::Pod>> history_;
};

}  // namespace

std::unique_ptr<AnyCluster> make_simulated_cluster() {
  return std::make_unique<SimulatedCluster>();
}

}  // namespace muster::test
