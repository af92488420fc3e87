#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/frameworks/field_path.h"
#include "model/settings.h"

// The description of a kind of workload. docs/kinds.md explains each field.
namespace muster::dialects {

// A container that the operator adds to a role's pods.
struct ContainerRule {
  std::string name = {};
  std::vector<FieldTest> when = {};
  std::string resources = {};     // as JSON
  FieldPath resources_from = {};  // overrides `resources`, if present
  FieldPath image_from = {};
  bool is_init = false;
};

// Where a kind's objects state one role, or a list of roles.
struct RoleRule {
  FieldPath within = {};
  FieldPath at = {};
  std::vector<FieldTest> when = {};
  std::string name = {};
  FieldPath name_from = {};
  std::vector<FieldPath> templates = {};
  CountRule replicas = {};
  int less = 0;
  CountRule size = {};
  CountRule completions = {};
  CountRule minimum = {};
  CountRule maximum = {};
  bool is_clamped = false;
  bool is_required = false;
  std::vector<FieldTest> elastic_if = {};
  std::vector<FieldTest> later_if = {};
  FieldPath depends_on = {};
  bool optional = false;
  bool restarts = false;
  Labels labels = {};
  std::string name_label = {};
  std::string replica_label = {};
  CountRule first_replica = {};
  std::string index_label = {};
  std::string step_label = {};
  std::vector<FieldTest> unindexed_if = {};
  FieldPath replica_topology = {};
  std::vector<ContainerRule> containers = {};
  std::optional<ContainerRule> default_container = {};
};

// Where a kind's objects state the sub-groups of a leader and its workers.
struct SubGroupRule {
  CountRule size = {};
  std::string label = {};
  std::vector<FieldPath> topology = {};
  std::vector<FieldTest> leader_excluded_if = {};
};

// Which of an object's pods must start together.
enum class GangMode { Whole, PerReplica, IfQueued, None };

// Names the code that builds the roles of a kind whose templates no path can select.
enum class TemplateBuilder { None, Spark, Flink, TrainJob, AppWrapper, Volcano };

// How to read the objects of one kind as FrameworkJobs.
struct JobKind {
  std::shared_ptr<const ApiResource> api = {};
  std::vector<std::string> versions = {};
  TemplateBuilder builder = TemplateBuilder::None;
  GangMode gang = GangMode::Whole;
  CountRule gangs = {};
  std::string gang_label = {};
  std::vector<FieldPath> suspend = {};
  std::vector<FieldTest> suspend_if = {};
  bool resumes_parts = false;
  std::vector<FieldTest> ends_if = {};
  std::vector<FieldTest> ignored_if = {};
  std::vector<FieldTest> succeeded = {};
  std::vector<FieldTest> failed = {};
  bool resizes = false;
  std::vector<FieldTest> resizes_if = {};
  bool has_fixed_pod_names = false;
  std::string name_label = {};
  bool found_by_label = false;
  Labels labels = {};
  std::vector<FieldPath> topology = {};
  FieldPath priority_class = {};
  FieldPath deadline = {};
  SubGroupRule sub_groups = {};
  std::vector<RoleRule> roles = {};
};

// Throws InputError.
JobKind decode_job_kind(const formats::Value& description);

// The built-in JobKinds and the administrator's, which replace built-in ones of the same type.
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
