#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dialects/object.h"
#include "model/node_rules.h"

namespace re2 {
class RE2;
}

// Volcano's smaller kinds. The decoders throw InputError only for an object without a name.
namespace muster::dialects::volcano {

inline constexpr std::string_view kFlowType = "JobFlow.flow.volcano.sh";

struct Queue {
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

  Metadata metadata;
  Spec spec = {};
  std::string problem = {};
};

struct HyperNode {
  struct Member {
    bool is_node = true;
    std::string name = {};
    std::shared_ptr<const re2::RE2> pattern = {};
    std::optional<Selector> labels = {};

    bool matches(const std::string& other, const Labels& its_labels) const;
  };

  Metadata metadata;
  int tier = 1;
  std::string tier_name = {};
  std::vector<Member> members = {};
  std::string source = {};  // its spec, by which a change is known
  std::string problem = {};
};

struct Command {
  Metadata metadata;
  std::string action = {};
  Owner target = {};
  std::string problem = {};
};

struct JobTemplate {
  Metadata metadata;
  std::string scheduler = {};
  std::string source = {};  // all of it, as JSON
  std::string problem = {};
};

struct JobFlow {
  struct Step {
    std::string name;  // that of its template
    std::vector<std::string> targets = {};
  };

  Metadata metadata;
  std::vector<Step> steps = {};
  bool deletes_jobs = false;
  // As its status lists them, by the name of the Job.
  std::set<std::string> completed = {};
  std::set<std::string> failed = {};
  std::string problem = {};
};

Queue decode_queue(const objects::Value& object);
HyperNode decode_hyper_node(const objects::Value& object);
Command decode_command(const objects::Value& object);
JobTemplate decode_job_template(const objects::Value& object);
JobFlow decode_job_flow(const objects::Value& object);

}  // namespace muster::dialects::volcano
