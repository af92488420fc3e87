#include "sim/scenario.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "dialects/script.h"
#include "model/overloaded.h"
#include "objects/documents.h"

namespace muster::sim {
namespace {

using objects::Origin;
using objects::Value;

constexpr Amount kKubeletPodLimit = 110;

// Supplies what a real cluster would have added to a manifest that somebody typed.
void complete(dialects::Object& object, const Value& manifest) {
  std::visit(Overloaded{
                 [&](dialects::NodeObject& node) {
                   if (!node.problem.empty()) return;
                   const Value status = manifest["status"];
                   if (!status["allocatable"][kPods] && node.node.allocatable[kPods] == 0) {
                     node.node.allocatable.set(kPods, kKubeletPodLimit);
                   }
                   if (!node.node.labels.find(kHostnameLabel)) {
                     node.node.labels.set(kHostnameLabel, node.node.name);
                   }
                 },
                 [](dialects::Claim& claim) { claim.bound = !claim.volume.empty(); },
                 [](dialects::AdmissionCheck& check) { check.active = true; },
                 [](dialects::Job& job) {
                   if (!job.problem.empty() || job.completions <= kMaxCompletions) return;
                   job.problem = fmt::format("has more completions than the {} that are simulated",
                                             kMaxCompletions);
                 },
                 [](auto& /*other*/) {},
             },
             object);
}

// The template of a Pod or a Job; null for other kinds.
const dialects::PodTemplate* template_of(const dialects::Object& object) {
  if (const auto* job = std::get_if<dialects::Job>(&object)) return &job->pods;
  const auto* pod = std::get_if<dialects::Pod>(&object);
  return pod ? &pod->spec : nullptr;
}

class Reader {
 public:
  explicit Reader(std::string scheduler_name) : scheduler_name_(std::move(scheduler_name)) {}

  void read(const Value& manifest, const Origin& origin) {
    const dialects::Kind* kind = dialects::find_kind(manifest);
    if (!kind) return skip(manifest, origin);
    dialects::Object object = kind->decode(manifest);
    const dialects::Script script = dialects::decode_script(manifest);
    if (!manifest["metadata"]["name"]) {
      std::visit([&](auto& typed) { typed.metadata.name += std::to_string(++generated_names_); },
                 object);
    }
    complete(object, manifest);
    look_over(*kind, object, origin);

    const dialects::Metadata metadata = dialects::metadata_of(object);
    if (metadata.created != Time{}) {
      scenario_.start = std::max(scenario_.start, metadata.created + std::chrono::seconds(1));
    }
    scenario_.acts.push_back({script.submit_at, std::move(object), script.runs_for});
    if (script.delete_at) {
      scenario_.acts.push_back({*script.delete_at, kind->blank(metadata), {}, true});
    }
  }

  Scenario finish() {
    for (const auto& [what, tally] : tallies_) {
      const int more = tally.count - 1;
      scenario_.notices.push_back(fmt::format(
          "{}: {}{}", tally.first, what, more == 0 ? "" : fmt::format(" (and {} more)", more)));
    }
    return std::move(scenario_);
  }

 private:
  struct Tally {
    std::string first;
    int count = 0;
  };

  // A dump has thousands of objects of a kind, and one notice is enough for them.
  void notice(std::string what, const Origin& origin) {
    Tally& tally = tallies_[std::move(what)];
    if (tally.count++ == 0) tally.first = origin.where();
  }

  void skip(const Value& manifest, const Origin& origin) {
    const std::string version = manifest["apiVersion"].text();
    notice(fmt::format("skipped a {}{}, a kind that Muster does not read", manifest["kind"].text(),
                       version.find('/') == std::string::npos ? "" : " of " + version),
           origin);
  }

  // The problems of Muster's own workloads are in the report.
  void look_over(const dialects::Kind& kind, const dialects::Object& object, const Origin& origin) {
    const dialects::PodTemplate* pods = template_of(object);
    const auto* job = std::get_if<dialects::Job>(&object);
    const std::string& problem = dialects::problem_of(object);
    if (!pods && !problem.empty()) {
      notice(fmt::format("the {} {} is of no use: {}", kind.name,
                         dialects::metadata_of(object).key(), problem),
             origin);
    } else if (pods && pods->node.empty() && pods->scheduler != scheduler_name_ &&
               (job ? job->queueing : std::get<dialects::Pod>(object).queueing).queue.empty()) {
      notice(fmt::format("a {} gets no node without a queue, since its schedulerName is not {}",
                         kind.name, scheduler_name_),
             origin);
    }
  }

  std::string scheduler_name_;
  Scenario scenario_;
  int generated_names_ = 0;
  std::map<std::string, Tally> tallies_;
};

}  // namespace

Scenario read_scenario(const std::vector<std::filesystem::path>& paths,
                       const std::string& scheduler_name) {
  Reader reader(scheduler_name);
  for (const std::filesystem::path& path : paths) {
    objects::read_manifests(path, [&](const Value& manifest, const Origin& origin) {
      try {
        reader.read(manifest, origin);
      } catch (const objects::InputError& error) {
        origin.reject(error.what());
      }
    });
  }
  return reader.finish();
}

}  // namespace muster::sim
