#include "harness/shared_control_plane.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <vector>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "harness/inventory.h"
#include "tools/sandbox/sandbox.h"

namespace muster::test {

class SharedControlPlane::Servers {
 public:
  explicit Servers(const std::string& feature_gates)
      : feature_gates_(feature_gates),
        plane_(sandbox::start_control_plane(feature_gates)),
        objects_(plane_->server()),
        files_(files()) {}

  const std::string& feature_gates() const { return feature_gates_; }
  const std::shared_ptr<sandbox::ControlPlane>& plane() const { return plane_; }

  // Returns why the servers are not as new, or nothing if they are.
  std::string restore() try {
    for (const std::filesystem::path& file : files()) {
      if (!files_.contains(file)) std::filesystem::remove_all(file);
    }
    return objects_.restore();
  } catch (const std::runtime_error& error) {
    return error.what();
  }

 private:
  std::set<std::filesystem::path> files() const {
    return {std::filesystem::directory_iterator(plane_->folder().path()), {}};
  }

  std::string feature_gates_;
  std::shared_ptr<sandbox::ControlPlane> plane_;
  Inventory objects_;
  std::set<std::filesystem::path> files_;
};

namespace {

std::vector<std::unique_ptr<SharedControlPlane::Servers>>& idle_servers() {
  static std::vector<std::unique_ptr<SharedControlPlane::Servers>> servers;
  return servers;
}

}  // namespace

SharedControlPlane::SharedControlPlane(const std::string& feature_gates) {
  auto& idle = idle_servers();
  if (const auto found = std::ranges::find(idle, feature_gates, &Servers::feature_gates);
      found != idle.end()) {
    servers_ = std::move(*found);
    idle.erase(found);
    const std::string obstacle = servers_->restore();
    if (obstacle.empty()) return;
    fmt::print("The last test's control plane is replaced, as {}.\n", obstacle);
    servers_.reset();
  }
  servers_ = std::make_unique<Servers>(feature_gates);
}

SharedControlPlane::~SharedControlPlane() {
  if (testing::Test::HasFailure() || servers_->plane()->was_interrupted()) return;
  servers_->plane()->stop_clients();
  idle_servers().push_back(std::move(servers_));
}

std::shared_ptr<sandbox::ControlPlane> SharedControlPlane::get() const { return servers_->plane(); }

void SharedControlPlane::stop_idle() { idle_servers().clear(); }

}  // namespace muster::test
