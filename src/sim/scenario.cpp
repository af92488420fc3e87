#include "sim/scenario.h"

#include <algorithm>
#include <map>
#include <set>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "dialects/muster/simulation_annotations.h"
#include "formats/documents.h"
#include "model/overloaded.h"
#include "sim/flatten_owners.h"
#include "sim/implied_requests.h"
#include "sim/traces/trace.h"

namespace muster::sim {
namespace {

using formats::Origin;
using formats::Value;

constexpr Amount kKubeletPodLimit = 110;

// Adds what a real cluster would have added to a hand-written manifest.
void complete(dialects::Object& object, const Value& manifest) {
  std::visit(
      Overloaded{
          [&](dialects::NodeObject& node) {
            if (!node.error.empty()) return;
            const Value status = manifest["status"];
            if (!status["allocatable"][kPods] && node.node.allocatable[kPods] == 0) {
              node.node.allocatable.set(kPods, kKubeletPodLimit);
            }
            if (!node.node.labels.find(kHostnameLabel)) {
              node.node.labels.set(kHostnameLabel, node.node.name);
            }
          },
          [](dialects::PersistentVolumeClaim& claim) { claim.bound = !claim.volume.empty(); },
          [](dialects::AdmissionCheck& check) { check.active = true; },
          [](dialects::Job& job) {
            if (!job.error.empty() || job.completions <= kMaxCompletions) return;
            job.error =
                fmt::format("has more completions than the {} that are simulated", kMaxCompletions);
          },
          [](auto& /*other*/) {},
      },
      object);
}

std::optional<Duration> run_time_within(const dialects::Object& object, const Value& manifest) {
  if (std::holds_alternative<dialects::CronJob>(object))
    return dialects::decode_simulation_annotations(manifest["spec"]["jobTemplate"]).runs_for;
  std::optional<Duration> longest;
  if (const auto* framework = std::get_if<dialects::FrameworkJob>(&object)) {
    formats::JsonParser parser;
    for (const dialects::Role& role : framework->roles) {
      if (role.pods.source)
        longest = std::max(
            longest,
            dialects::decode_simulation_annotations(parser.parse(*role.pods.source)).runs_for);
    }
  }
  return longest;
}

// The template of a Pod or a Job; null for other kinds.
const dialects::PodTemplate* template_of(const dialects::Object& object) {
  if (const auto* job = std::get_if<dialects::Job>(&object)) return &job->pods;
  const auto* pod = std::get_if<dialects::Pod>(&object);
  return pod ? &pod->spec : nullptr;
}

std::vector<std::string> node_names(const Scenario& scenario) {
  std::set<std::string> names;
  for (const Scenario::TimedChange& change : scenario.changes) {
    if (const auto* node = std::get_if<dialects::NodeObject>(&change.object))
      names.insert(node->metadata.name);
  }
  return {names.begin(), names.end()};
}

class ScenarioReader {
 public:
  explicit ScenarioReader(const Settings& settings) : settings_(settings), catalog_(settings) {}

  void read(const Value& manifest, const Origin& origin, const std::string& worker = {}) {
    try {
      add(manifest, origin, worker);
    } catch (const formats::InputError& error) {
      origin.reject(error.what());
    }
  }

  void read_json(std::string_view manifest, const Origin& origin) {
    read(parser_.parse(manifest), origin);
  }

  // Jobs are read after the nodes, since they are split into pods that fit the largest node.
  void read(const Trace& trace, double limit_factor) {
    for (const auto& [what, origin] : trace.notices) notice(what, origin);
    if (trace.has_network) read_json(dialects::network_manifest(), {});
    std::map<std::string, Origin> hosts;
    for (const auto& [origin, node] : trace.hosts) {
      refuse_repeat(hosts, node.name, origin);
      read_json(dialects::node_manifest(node), origin);
    }
    std::map<std::string, Origin> jobs;
    for (Trace::Job job : trace.jobs) {
      // Dependencies stay within a namespace, and a trace may name a job that it does not contain.
      if (!job.follows.empty() && !jobs.contains(job.ns + '/' + job.follows)) {
        notice("a job does not wait for one that is missing or in another queue", job.origin);
        job.follows.clear();
      }
      refuse_repeat(jobs, job.ns + '/' + job.name, job.origin);
      read_json(job_manifest(job, largest_node_, limit_factor, settings_.scheduler_name),
                job.origin);
    }
  }

  Scenario finish() {
    flatten_owners(scenario_.changes);
    drop_unlisted_requests(scenario_.changes);
    for (auto& [name, changes] : scenario_.workers) {
      flatten_owners(changes);
      drop_unlisted_requests(changes);
    }
    for (const auto& [what, notice_count] : notice_counts_) {
      const int more = notice_count.count - 1;
      scenario_.notices.push_back(
          fmt::format("{}: {}{}", notice_count.first, what,
                      more == 0 ? "" : fmt::format(" (and {} more)", more)));
    }
    return std::move(scenario_);
  }

 private:
  struct NoticeCount {
    std::string first;
    int count = 0;
  };

  static void refuse_repeat(std::map<std::string, Origin>& seen, const std::string& key,
                            const Origin& origin) {
    const auto [first, added] = seen.try_emplace(key, origin);
    if (added) return;
    origin.reject(fmt::format("{} is listed at {} too", key.substr(key.find('/') + 1),
                              first->second.where()));
  }

  void add(const Value& manifest, const Origin& origin, const std::string& worker) {
    const dialects::Kind* kind = catalog_.find(manifest);
    if (!kind) return skip(manifest, origin);
    dialects::Object object = kind->decode(manifest);
    dialects::SimulationAnnotations simulation_annotations =
        dialects::decode_simulation_annotations(manifest);
    if (!simulation_annotations.runs_for)
      simulation_annotations.runs_for = run_time_within(object, manifest);
    if (!manifest["metadata"]["name"]) {
      std::visit([&](auto& typed) { typed.metadata.name += std::to_string(++generated_names_); },
                 object);
    }
    complete(object, manifest);
    warn_if_unused(*kind, object, origin);
    if (const auto* node = std::get_if<dialects::NodeObject>(&object))
      largest_node_.raise_to(node->node.allocatable);
    if (const auto* group = std::get_if<dialects::NodeGroupObject>(&object))
      largest_node_.raise_to(group->machine.allocatable);

    const dialects::ObjectMeta metadata = dialects::metadata_of(object);
    if (metadata.created != Time{}) {
      scenario_.start = std::max(scenario_.start, metadata.created + std::chrono::seconds(1));
    }
    const auto add_to = [&](std::vector<Scenario::TimedChange>& changes, dialects::Object one) {
      changes.push_back(
          {simulation_annotations.submit_at, std::move(one), simulation_annotations.runs_for});
      if (simulation_annotations.delete_at)
        changes.push_back({*simulation_annotations.delete_at, kind->blank(metadata), {}, true});
    };
    if (!worker.empty()) simulation_annotations.clusters = {worker};
    if (simulation_annotations.clusters.empty())
      return add_to(scenario_.changes, std::move(object));
    if (!settings_.multikueue.is_on)
      throw formats::InputError("muster.dev/in-clusters needs --dispatch");
    for (const std::string& cluster : simulation_annotations.clusters)
      add_to(scenario_.workers[cluster], object);
  }

  // Equal notices are counted and reported once, since a dump has thousands of objects of a kind.
  void notice(std::string what, const Origin& origin) {
    NoticeCount& notice_count = notice_counts_[std::move(what)];
    if (notice_count.count++ == 0) notice_count.first = origin.where();
  }

  void skip(const Value& manifest, const Origin& origin) {
    if (std::string warning = catalog_.version_warning(manifest); !warning.empty())
      return notice(std::move(warning), origin);
    const std::string version = manifest["apiVersion"].text();
    notice(fmt::format("skipped a {}{}, a kind that Muster does not read", manifest["kind"].text(),
                       version.find('/') == std::string::npos ? "" : " of " + version),
           origin);
  }

  // Adds a notice for an object that has no effect, or only a part of it. Errors in Muster's own
  // workloads appear in the report instead.
  void warn_if_unused(const dialects::Kind& kind, const dialects::Object& object,
                      const Origin& origin) {
    const dialects::PodTemplate* pods = template_of(object);
    const auto* job = std::get_if<dialects::Job>(&object);
    const std::string& error = dialects::error_of(object);
    const auto* framework = std::get_if<dialects::FrameworkJob>(&object);
    const auto is_left = [&](const dialects::Role& role) {
      return !settings_.is_own_scheduler_name(role.pods.common->scheduler);
    };
    const bool is_elsewhere = framework && framework->metadata.uid.empty() &&
                              framework->queue_request.queue.empty() && !framework->roles.empty() &&
                              std::ranges::all_of(framework->roles, is_left);
    if (!pods && !error.empty()) {
      const auto* node = std::get_if<dialects::NodeObject>(&object);
      const bool is_used =
          node ? node->error.empty() : std::holds_alternative<dialects::TelemetryPolicy>(object);
      notice(fmt::format("the {} {} is {}: {}", kind.name, dialects::metadata_of(object).key(),
                         is_used ? "used only in part" : "of no use", error),
             origin);
    } else if (is_elsewhere ||
               (pods && pods->node.empty() &&
                !settings_.is_own_scheduler_name(pods->common->scheduler) &&
                (job ? job->queue_request : *std::get<dialects::Pod>(object).queue_request)
                    .queue.empty())) {
      notice(fmt::format("a {} gets no node without a queue, since its schedulerName is not {} or "
                         "in --scheduler-names",
                         kind.name, settings_.scheduler_name),
             origin);
    }
  }

  const Settings& settings_;
  dialects::Catalog catalog_;
  Scenario scenario_;
  formats::JsonParser parser_;
  Resources largest_node_;
  int generated_names_ = 0;
  std::map<std::string, NoticeCount> notice_counts_;
};

}  // namespace

Scenario read_scenario(const std::vector<std::filesystem::path>& paths, const Settings& settings,
                       const ScenarioOptions& options) {
  ScenarioReader reader(settings);
  if (options.cluster) {
    const auto read = [&](std::string_view manifest) { reader.read_json(manifest, {"--cluster"}); };
    read(dialects::network_manifest());
    read(dialects::gpu_flavor_manifest());
    options.cluster->for_each_node(read);
  }
  Trace trace;
  for (const std::filesystem::path& path : paths) {
    const std::string extension = absl::AsciiStrToLower(path.extension().string());
    if (extension == ".csv" || extension == ".tsv") {
      read_csv_trace(path, trace);
    } else if (extension == ".swf") {
      read_swf_trace(path, trace);
    } else {
      formats::read_manifests(path, [&](const Value& manifest, const Origin& origin) {
        reader.read(manifest, origin);
      });
    }
  }
  for (const auto& worker : options.workers) {
    formats::read_manifests(worker.second, [&](const Value& manifest, const Origin& origin) {
      reader.read(manifest, origin, worker.first);
    });
  }
  reader.read(trace, options.limit_factor);
  Scenario scenario = reader.finish();
  if (!options.faults.trace.empty() || options.faults.rate > 0) {
    scenario.faults =
        list_faults(options.faults, node_names(scenario), options.horizon, scenario.notices);
  }
  return scenario;
}

}  // namespace muster::sim
