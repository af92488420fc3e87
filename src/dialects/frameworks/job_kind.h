#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/frameworks/path.h"
#include "model/settings.h"

// The description of a kind of workload. docs/kinds.md explains each field.
namespace muster::dialects {

// A container that the operator adds to a role's pods.
struct ContainerRule {
  std::string name = {};
  std::vector<Test> when = {};
  std::string resources = {};  // as JSON
  Path resources_from = {};    // which replace those, if the object has them
  Path image_from = {};
  bool is_init = false;
};

struct RoleRule {
  Path within = {};
  Path at = {};
  std::vector<Test> when = {};
  std::string name = {};
  Path name_from = {};
  std::vector<Path> templates = {};
  Count replicas = {};
  int less = 0;
  Count size = {};
  Count completions = {};
  Count minimum = {};
  Count maximum = {};
  bool is_clamped = false;
  bool is_required = false;
  std::vector<Test> elastic_if = {};
  std::vector<Test> later_if = {};
  Path depends_on = {};
  bool optional = false;
  bool restarts = false;
  Labels labels = {};
  std::string name_label = {};
  std::string replica_label = {};
  Count first_replica = {};
  std::string index_label = {};
  std::string step_label = {};
  std::vector<Test> unindexed_if = {};
  Path replica_topology = {};
  std::vector<ContainerRule> containers = {};
  std::optional<ContainerRule> default_container = {};
};

struct SubGroupRule {
  Count size = {};
  std::string label = {};
  std::vector<Path> topology = {};
  std::vector<Test> leader_excluded_if = {};
};

enum class Gang { Whole, PerReplica, IfQueued, None };

// The kinds whose templates cannot just be pointed at.
enum class Builder { None, Spark, Flink, TrainJob, AppWrapper, Volcano };

struct JobKind {
  std::shared_ptr<const Api> api = {};
  std::vector<std::string> versions = {};
  Builder builder = Builder::None;
  Gang gang = Gang::Whole;
  Count gangs = {};
  std::string gang_label = {};
  std::vector<Path> suspend = {};
  std::vector<Test> suspend_if = {};
  bool resumes_parts = false;
  std::vector<Test> ends_if = {};
  std::vector<Test> ignored_if = {};
  std::vector<Test> succeeded = {};
  std::vector<Test> failed = {};
  bool resizes = false;
  std::vector<Test> resizes_if = {};
  bool has_fixed_pod_names = false;
  std::string name_label = {};
  bool found_by_label = false;
  Labels labels = {};
  std::vector<Path> topology = {};
  Path priority_class = {};
  Path deadline = {};
  SubGroupRule sub_groups = {};
  std::vector<RoleRule> roles = {};
};

// Throws InputError.
JobKind decode_job_kind(const objects::Value& description);

// The built-in kinds and the administrator's, which replace those of the same name and group.
class JobKinds {
 public:
  explicit JobKinds(const Settings& settings = {});

  // Null for a type that is not described.
  const JobKind* find(std::string_view type) const;
  auto begin() const { return all_.begin(); }
  auto end() const { return all_.end(); }

 private:
  std::vector<std::shared_ptr<const JobKind>> all_;
};

// The files of deploy/kinds, as YAML documents.
std::string_view built_in_descriptions();

}  // namespace muster::dialects
