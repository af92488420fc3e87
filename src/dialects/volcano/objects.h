#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dialects/object_meta.h"
#include "model/node_rules.h"

namespace re2 {
class RE2;
}

// Volcano's smaller kinds. The decoders throw InputError only for an object without a name.
namespace muster::dialects::volcano {

inline constexpr std::string_view kFlowType = "JobFlow.flow.volcano.sh";

struct VolcanoQueue {
  struct Spec {
    std::string parent = {};
    int weight = 1;
    int32_t priority = 0;
    Amounts capability = {};
    Amounts deserved = {};
    Amounts guarantee = {};
    bool reclaimable = true;
    NodeRules node_rules = {};
    bool is_closed = false;

    bool operator==(const Spec&) const = default;
  };

  ObjectMeta metadata;
  Spec spec = {};
  std::string error = {};
};

struct HyperNode {
  struct Member {
    bool is_node = true;
    std::string name = {};
    std::shared_ptr<const re2::RE2> pattern = {};
    std::optional<Selector> labels = {};

    bool matches(const std::string& other, const Labels& its_labels) const;
  };

  ObjectMeta metadata;
  int tier = 1;
  std::string tier_name = {};
  std::vector<Member> members = {};
  std::string source = {};  // the spec as JSON, to detect changes
  std::string error = {};
};

struct VolcanoCommand {
  ObjectMeta metadata;
  std::string action = {};
  OwnerReference target = {};
  std::string error = {};
};

struct JobTemplate {
  ObjectMeta metadata;
  std::string scheduler = {};
  std::string source = {};  // the whole object, as JSON
  std::string error = {};
};

struct JobFlow {
  struct Step {
    std::string name;  // the name of its JobTemplate
    std::vector<std::string> targets = {};
  };

  ObjectMeta metadata;
  std::vector<Step> steps = {};
  bool deletes_jobs = false;
  // The names of the Jobs that the flow's status lists as ended.
  std::set<std::string> completed = {};
  std::set<std::string> failed = {};
  std::string error = {};
};

VolcanoQueue decode_queue(const formats::Value& object);
HyperNode decode_hyper_node(const formats::Value& object);
VolcanoCommand decode_command(const formats::Value& object);
JobTemplate decode_job_template(const formats::Value& object);
JobFlow decode_job_flow(const formats::Value& object);

}  // namespace muster::dialects::volcano
