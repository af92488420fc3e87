#include "fuzz/targets/targets.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/decision_history.h"
#include "cli/descriptions.h"
#include "clients/http/kubeconfig.h"
#include "clients/kube/fake_transport.h"
#include "clients/kube/lease.h"
#include "clients/node_groups/grpc_messages.h"
#include "dialects/autoscaling/cluster_api.h"
#include "dialects/catalog.h"
#include "dialects/multikueue/bid.h"
#include "dialects/multikueue/dispatch_source.h"
#include "dialects/multikueue/worker_copy.h"
#include "dialects/muster/configuration.h"
#include "dialects/muster/simulation_annotations.h"
#include "dialects/selector.h"
#include "dialects/telemetry/extender.h"
#include "dialects/telemetry/readings.h"
#include "dialects/volcano/job_children.h"
#include "dialects/volcano/job_status.h"
#include "formats/cel/sample.h"
#include "formats/documents.h"
#include "formats/pretty.h"
#include "formats/yaml.h"
#include "fuzz/targets/reading.h"
#include "model/check.h"
#include "model/overloaded.h"
#include "service/webhook/identity.h"
#include "service/webhook/review.h"
#include "sim/traces/trace.h"
#include "support/recording_sink.h"
#include "tools/admin/redaction.h"
#include "tools/discovery/discovered_topology.h"
#include "tools/importers/import.h"

namespace muster::fuzz {
namespace {

namespace fs = std::filesystem;
using formats::InputError;
using formats::JsonParser;
using formats::Origin;
using formats::Value;

template <typename Type>
Type required(const std::optional<Type>& parsed) {
  if (!parsed) throw InputError("refused");
  return *parsed;
}

const Settings& all_settings() {
  static const Settings settings = [] {
    Settings all;
    all.multikueue.is_on = all.yunikorn.takes_all = true;
    return all;
  }();
  return settings;
}

const dialects::Catalog& full_catalog() {
  static const dialects::Catalog catalog(all_settings());
  return catalog;
}

void read_yaml(const std::string& bytes) {
  formats::yaml_to_json(bytes, {"input", 1}, [](std::string_view json, const Origin&) {
    std::string error;
    dialects::capture_error(error, [&] { JsonParser().parse(json); });
    check(error.empty(), "YAML becomes valid JSON");
  });
  formats::line_of(bytes, std::vector<std::string>{"items", "1", "kind"});
  formats::read_manifests(file_of(bytes), [](const Value& object, const Origin&) {
    formats::indented_json(object.json());
    formats::as_yaml(object.json());
  });
}

void read_quantity(const std::string& bytes) {
  for (const std::string_view resource : {kCpu, kMemory}) {
    const Amount amount = required(parse_amount(resource, bytes));
    check(parse_amount(resource, format_amount(resource, amount)) == amount,
          "an amount reads back");
  }
}

void read_duration(const std::string& bytes) {
  const Duration duration = required(parse_duration(bytes));
  check(parse_duration(format_duration(duration)) == duration, "a duration reads back");
}

void read_time(const std::string& bytes) {
  const Time time = required(parse_time(bytes));
  check(parse_time(format_micro_time(time)) == time, "a time reads back");
  check(time < kNever - std::chrono::years(1000), "a time can be added to");
}

void read_cron(const std::string& bytes) {
  check(dialects::CronSchedule(bytes, "").next_after(Time{}) > Time{}, "the next run is later");
}

void read_indexes(const std::string& bytes) {
  dialects::IndexSet indexes;
  indexes.add_listed(JsonParser().parse('"' + bytes + '"'));
  check(indexes.next_absent(0) <= indexes.size(), "the first gap is within the count");
}

void read_cel(const std::string& bytes) {
  refusing_with<cel::Error>([&] { cel::Expression(bytes).holds_for(test::sample_device()); });
}

// What is kept as text is parsed only later, by these.
void use_pod(const dialects::Pod& pod) {
  if (pod.executors) dialects::driver_as_framework(pod);
  if (pod.spec.common->queue_annotations) dialects::application_as_framework(pod);
}

void use_framework(dialects::FrameworkJob& framework) {
  static const dialects::TrainingRuntimes examples = [] {
    dialects::TrainingRuntimes known;
    formats::read_manifests(MUSTER_SOURCE "/examples/kinds/trainjob.yaml",
                            [&](const Value& object, const Origin&) {
                              known.set(dialects::decode_training_runtime(object));
                            });
    return known;
  }();
  dialects::TrainingRuntimes(examples).apply(framework);
  if (!framework.volcano_job || !framework.error.empty()) return;
  const dialects::volcano::VolcanoJob& job = *framework.volcano_job;
  dialects::volcano::encode_status(job, job.status, framework.metadata.created);
  const dialects::volcano::JobChildren children(framework);
  children.prerequisites();
  children.pod(job.tasks.size() - 1, 0);
}

void decode_with(const dialects::Catalog& catalog, const Value& manifest) {
  const dialects::Kind* kind = catalog.find(manifest);
  if (!kind) throw InputError("its kind is not read");
  dialects::decode_metadata(manifest, dialects::ResourceScope::Namespaced);
  dialects::Object object;
  std::string escaped;
  dialects::capture_error(escaped, [&] { object = kind->decode(manifest); });
  check(escaped.empty(), "an object with a name is decoded, whatever its problem");
  std::visit(Overloaded{[](dialects::Pod& pod) { use_pod(pod); },
                        [](dialects::FrameworkJob& framework) { use_framework(framework); },
                        [](auto& /*other*/) {}},
             object);
  if (const dialects::OwnerObject* work = dialects::as_owner_object(object);
      work && work->dispatch_source) {
    dialects::copy_manifest(*work, {"queue", "origin"});
    dialects::mirrored_status(*work, nullptr, Time{});
  }
  dialects::decode_simulation_annotations(manifest);
}

void read_object(const std::string& bytes) {
  JsonParser parser;
  decode_with(full_catalog(), parser.parse(bytes));
}

void read_for_snapshot(const std::string& bytes) {
  static const admin::Redactor redactor(all_settings());
  redactor.redact(JsonParser().parse(bytes));
}

void read_review(const std::string& bytes) {
  const std::string body = fmt::format(
      R"({{"request":{{"uid":"1","dryRun":true,"kind":{{"kind":"Pod"}},"userInfo":{{"username":"ann"}},"object":{}}}}})",
      bytes);
  const webhook::SchedulerHooks hooks{
      [](const auto&, const std::string& queue) { return queue == "fleet"; },
      [](const dialects::Object&) { return "{}"; }};
  webhook::review(body, all_settings(), full_catalog(), dialects::UnlabelledPolicy::DefaultQueue,
                  hooks);
  webhook::review_identity(body, all_settings());
}

// A kind that it describes is tried on an object.
void read_settings(const std::string& bytes) {
  Settings settings;
  dialects::read_configuration(file_of(bytes), settings);
  static const std::string sweep =
      formats::read_file(MUSTER_SOURCE "/examples/custom-kind/sweep.yaml");
  const dialects::JobKinds kinds(settings);
  if (settings.job_kinds.empty()) return;
  formats::read_documents(sweep, "sweep", [&](const Value& object, const Origin&) {
    dialects::decode_framework(**std::prev(kinds.end()), kinds, object);
  });
}

void read_import(const std::string& bytes) {
  importers::import_file(file_of(bytes), {{"cpu", 96'000}, {"memory", Amount{1} << 40}});
  importers::import_file(file_of(bytes), {});
}

template <auto Read>
void read_trace(const std::string& bytes) {
  sim::Trace trace;
  Read(file_of(bytes), trace);
  for (const sim::Trace::Job& job : trace.jobs)
    sim::job_manifest(job, dialects::GpuCluster{}.node_resources(), 2, "muster");
}

void read_slurm(const std::string& bytes) {
  refusing_with<std::runtime_error>(
      [&] { discovery::draw(discovery::discover_from_slurm(bytes, "input")); });
}

void read_lldp(const std::string& bytes) {
  refusing_with<std::runtime_error>([&] { discovery::discover_from_lldp(bytes, "node", {}); });
}

// The first line answers the list, and the rest is the watch, in two pieces.
void read_watch(const std::string& bytes) {
  struct Sink : tests::RecordingSink {
    void changed(const Value& /*object*/) override {}
    void deleted(const Value& /*object*/) override {}
  } sink;
  kube::FakeTransport transport;
  const kube::Reflector reflector(transport, {"/api/v1/pods"}, sink, 1);
  const size_t end = std::min(bytes.find('\n'), bytes.size());
  const size_t half = (bytes.size() - end) / 2;
  transport.finish({.status = 200, .body = bytes.substr(0, end)});
  for (const std::string& piece : {bytes.substr(end, half), bytes.substr(end + half)}) {
    if (transport.has_request()) transport.feed(piece);
  }
  if (!sink.message.empty()) throw InputError(sink.message);
}

void read_metrics(const std::string& bytes) {
  JsonParser parser;
  const Value reply = parser.parse(bytes);
  dialects::decode_metric_list("heat", reply, Time{});
  if (!reply["items"]) dialects::decode_prometheus_reply("heat", reply, {"node", "instance"});
}

void read_extender(const std::string& bytes) {
  JsonParser parser;
  const Value message = parser.parse(bytes);
  if (message.is_array()) {
    dialects::encode_priorities(dialects::decode_priorities(message));
  } else {
    dialects::encode_filter_result(dialects::decode_extender_nodes(message),
                                   dialects::decode_failed_nodes(message), !message["Nodes"]);
  }
}

// A reply does not say which call it is for, so it is taken if any decoder takes it.
void read_grpc(const std::string& bytes) {
  bool is_taken = false;
  const auto attempt = [&](auto decode) {
    std::string error;
    dialects::capture_error(error, [&] { decode(bytes); });
    is_taken |= error.empty();
  };
  attempt(clients::grpc_messages::decode_groups);
  attempt(clients::grpc_messages::decode_target);
  attempt(clients::grpc_messages::decode_instances);
  attempt(clients::grpc_messages::decode_template);
  attempt(clients::grpc_messages::decode_price);
  attempt(clients::grpc_messages::decode_options);
  if (!is_taken) throw InputError("refused");
}

void read_log(const std::string& bytes) {
  refusing_with<std::runtime_error>([&] {
    cli::decision_history_text(
        JsonParser().parse(cli::read_decision_history({file_of(bytes)}, {"team", "train"})));
  });
}

void read_cluster_flag(const std::string& bytes) {
  refusing_with<std::invalid_argument>([&] { cli::parse_cluster(bytes); });
}

void read_bid(const std::string& bytes) {
  const dialects::Bid bid = dialects::decode_bid(bytes);
  if (bid.kind == dialects::Bid::Kind::Never) throw InputError(bid.reason);
}

// Each as JSON. Scenarios list theirs under `objects`.
std::vector<std::string> project_objects() {
  std::set<std::string> found;
  const auto add = [&](const Value& object) {
    if (object["kind"] && full_catalog().find(object)) found.insert(object.json());
  };
  for (const char* path : {"examples", "deploy/gpu-health.yaml", "tests/fuzz/seeds/objects.yaml"})
    formats::read_manifests(fs::path(MUSTER_SOURCE) / path,
                            [&](const Value& object, const Origin&) { add(object); });
  const fs::path folder = MUSTER_SOURCE "/tests/scenarios";
  const std::string prelude = formats::read_file(folder / "prelude.yaml");
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& file = entry.path();
    if (file.stem() == "prelude") continue;
    formats::read_documents(prelude + formats::read_file(file), file,
                            [&](const Value& scenario, const Origin&) {
                              std::ranges::for_each(scenario["objects"].items(), add);
                            });
  }
  return {found.begin(), found.end()};
}

std::vector<std::string> project_files(std::initializer_list<const char*> paths) {
  std::vector<std::string> texts;
  for (const char* path : paths)
    texts.push_back(formats::read_file(fs::path(MUSTER_SOURCE) / path));
  return texts;
}

std::vector<Target> list_targets() {
  const std::vector<std::string> manifests = project_objects();
  std::vector<Target> all = {
      {"yaml", read_yaml,
       project_files(
           {"examples/train.yaml", "examples/queues.yaml", "tests/scenarios/prelude.yaml"})},
      {"object", read_object, manifests},
      {"review", read_review, manifests},
      {"snapshot", read_for_snapshot, manifests},
      {"configuration", read_settings,
       project_files({"examples/custom-kind/config.yaml", "deploy/kinds/jobset.yaml",
                      "deploy/kinds/ray.yaml", "deploy/kinds/drivers.yaml"})},
      {"yunikorn", [](const std::string& bytes) { dialects::yunikorn::decode_config(bytes); }},
      {"quantity", read_quantity},
      {"duration", read_duration},
      {"time", read_time},
      {"cron", read_cron},
      {"indexes", read_indexes},
      {"selector", [](const std::string& bytes) { dialects::parse_selector(bytes); }},
      {"cel", read_cel},
      {"csv", read_trace<sim::read_csv_trace>},
      {"swf", read_trace<sim::read_swf_trace>},
      {"import", read_import},
      {"total", [](const std::string& bytes) { importers::parse_amounts(bytes); }},
      {"cluster", read_cluster_flag},
      {"slurm", read_slurm},
      {"lldp", read_lldp},
      // This reader opens no file, runs no program and makes no connection.
      {"kubeconfig", [](const std::string& bytes) { http::read_untrusted_kubeconfig(bytes); }},
      {"watch", read_watch},
      {"lease",
       [](const std::string& bytes) { kube::encode_lease(kube::decode_lease(bytes), "a"); }},
      {"metrics", read_metrics},
      {"stated_metrics", [](const std::string& bytes) { dialects::decode_stated_metrics(bytes); }},
      {"extender", read_extender},
      {"grpc", read_grpc},
      {"machine",
       [](const std::string& bytes) { dialects::decode_machine(JsonParser().parse(bytes)); }},
      {"bid", read_bid},
      {"log", read_log}};
  std::ranges::move(client_targets(), std::back_inserter(all));
  std::ranges::move(server_targets(manifests), std::back_inserter(all));
  formats::read_manifests(
      MUSTER_SOURCE "/tests/fuzz/seeds/texts.yaml", [&](const Value& lists, const Origin&) {
        for (Target& target : all) {
          for (const Value& seed : lists[target.name].items())
            target.seeds.push_back(seed.is_object() || seed.is_array() ? seed.json() : seed.text());
        }
      });
  return all;
}

}  // namespace

fs::path file_of(const std::string& bytes) {
  static const int file = memfd_create("input", MFD_CLOEXEC);
  check(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
        "the input can be written");
  return fmt::format("/proc/self/fd/{}", file);
}

bool Target::takes(const std::string& bytes) const {
  try {
    read(bytes);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

const std::vector<Target>& targets() {
  static const std::vector<Target> all = list_targets();
  return all;
}

}  // namespace muster::fuzz
