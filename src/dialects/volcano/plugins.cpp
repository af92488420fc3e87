#include "dialects/volcano/plugins.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <boost/json/serialize.hpp>
#include <fmt/ranges.h>

#include "dialects/json_edits.h"
#include "dialects/volcano/ssh_keys.h"

namespace muster::dialects::volcano {
namespace {

namespace json = boost::json;

class Plugins {
 public:
  explicit Plugins(const FrameworkJob& framework)
      : framework_(framework), job_(*framework.volcano_job), name_(framework.metadata.name) {}

  std::vector<ChildManifest> objects() const {
    std::vector<ChildManifest> all;
    if (has("svc")) {
      all = {service(), hosts_map()};
      if (!is_set("svc", "disable-network-policy", false)) all.push_back(network_policy());
    }
    if (has("ssh")) all.push_back(secret());
    if (has("ray")) all.push_back(ray_service());
    return all;
  }

  void apply(const TaskSpec& task, int index, json::value& pod) const {
    if (has("env")) {
      for (const char* name : {"VC_TASK_INDEX", "VK_TASK_INDEX"})
        add(pod, "env", variable(name, std::to_string(index)), true);
    }
    if (has("svc")) apply_svc(pod_name(name_, task.name, index), pod);
    if (has("ssh")) apply_ssh(pod);
    if (has("mpi")) apply_mpi(task, pod);
    if (has("pytorch")) apply_pytorch(task, index, pod);
    if (has("tensorflow")) apply_tensorflow(task, index, pod);
    if (has("ray")) apply_ray(task, pod);
    if (has("hcclrank")) apply_hcclrank(task, index, pod);
  }

 private:
  bool has(const char* plugin) const { return job_.plugins.contains(plugin); }

  std::string argument(const char* plugin, const std::string& name, std::string absent) const {
    return plugin_argument(job_, plugin, name, std::move(absent));
  }

  bool is_set(const char* plugin, const std::string& name, bool absent) const {
    bool value = absent;
    return absl::SimpleAtob(argument(plugin, name, ""), &value) ? value : absent;
  }

  int number(const char* plugin, const std::string& name, int absent) const {
    int value = 0;
    return absl::SimpleAtoi(argument(plugin, name, ""), &value) ? value : absent;
  }

  // The task that has this role in the plugin, by default the task of the same name. May be null.
  const TaskSpec* task_for(const char* plugin, const std::string& part) const {
    return job_.task(argument(plugin, part, part));
  }

  std::vector<std::string> hosts(const TaskSpec* task, int most = INT32_MAX) const {
    std::vector<std::string> names;
    if (!task) return names;
    const std::string& domain = task->subdomain.empty() ? name_ : task->subdomain;
    if (!task->hostname.empty()) return {task->hostname + '.' + domain};
    for (int index = 0; index < std::min(task->replicas, most); ++index)
      names.push_back(pod_name(name_, task->name, index) + '.' + domain);
    return names;
  }

  static std::string key_of(const TaskSpec& task) {
    return absl::StrReplaceAll(task.name, {{"-", "_"}});
  }

  static json::object variable(std::string_view name, std::string_view value) {
    return {{"name", name}, {"value", value}};
  }

  // Adds the item to a list of every container, unless the list has an item of that name.
  static void add(json::value& pod, std::string_view list, const json::object& item,
                  bool with_init = false) {
    json::object& spec = mapping_at(pod, {"spec"});
    for (const char* kind : {"containers", "initContainers"}) {
      if (!spec.contains(kind) || (!with_init && kind != std::string_view("containers"))) continue;
      for (json::value& container : list_in(spec, kind)) {
        json::array& items = list_in(mapping_at(container, {}), list);
        const auto is_it = [&](json::value& one) {
          return mapping_at(one, {})["name"] == item.at("name");
        };
        if (std::ranges::none_of(items, is_it)) items.push_back(item);
      }
    }
  }

  static void add_port(json::value& pod, const char* name, int port) {
    add(pod, "ports", {{"name", name}, {"containerPort", port}});
  }

  json::object selector() const {
    return {{"volcano.sh/job-name", name_}, {"volcano.sh/job-namespace", framework_.metadata.ns}};
  }

  ChildManifest service() const {
    ChildManifest child = new_child(framework_, "v1", "Service", "services", name_);
    mapping_at(child.manifest, {"spec"}) = {
        {"clusterIP", "None"},
        {"selector", selector()},
        {"publishNotReadyAddresses", is_set("svc", "publish-not-ready-addresses", false)}};
    return child;
  }

  ChildManifest network_policy() const {
    ChildManifest child =
        new_child(framework_, "networking.k8s.io/v1", "NetworkPolicy", "networkpolicies", name_);
    json::value peer;
    mapping_at(peer, {"podSelector"})["matchLabels"] = selector();
    json::object& spec = mapping_at(child.manifest, {"spec"}) = peer.as_object();
    list_in(list_in(spec, "ingress").emplace_back(json::object()).as_object(), "from")
        .push_back(peer);
    list_in(spec, "policyTypes").emplace_back("Ingress");
    return child;
  }

  ChildManifest hosts_map() const {
    ChildManifest child = new_child(framework_, "v1", "ConfigMap", "configmaps", name_ + "-svc");
    child.changing_field = "data";
    json::object& data = mapping_at(child.manifest, {"data"});
    for (const TaskSpec& task : job_.tasks) {
      const std::string stem = "VC_" + absl::AsciiStrToUpper(key_of(task));
      data[key_of(task) + ".host"] = fmt::format("{}", fmt::join(hosts(&task), "\n"));
      data[stem + "_HOSTS"] = fmt::format("{}", fmt::join(hosts(&task), ","));
      data[stem + "_NUM"] = std::to_string(hosts(&task).size());
    }
    return child;
  }

  void apply_svc(const std::string& own_name, json::value& pod) const {
    json::object& spec = mapping_at(pod, {"spec"});
    spec.emplace("hostname", own_name);
    spec.emplace("subdomain", name_);
    const json::object map = {{"name", name_ + "-svc"}};
    list_in(spec, "volumes").push_back(json::object{{"name", "job-hosts"}, {"configMap", map}});
    add(pod, "volumeMounts", {{"name", "job-hosts"}, {"mountPath", "/etc/volcano"}}, true);
    if (!is_set("svc", "inject-hosts-env", true)) return;
    for (const TaskSpec& task : job_.tasks) {
      for (const char* ending : {"_HOSTS", "_NUM"}) {
        const std::string key = "VC_" + absl::AsciiStrToUpper(key_of(task)) + ending;
        json::value item = json::object{{"name", key}};
        (mapping_at(item, {"valueFrom", "configMapKeyRef"}) = map)["key"] = key;
        add(pod, "env", item.as_object(), true);
      }
    }
  }

  // One rule for all short names, so that the Secret need not change with the Job's size.
  ChildManifest secret() const {
    SshKeys keys{argument("ssh", "ssh-private-key", ""), argument("ssh", "ssh-public-key", "")};
    if (keys.private_key.empty()) keys = new_ssh_keys();
    const int port = number("ssh", "ssh-port", 0);
    std::string config =
        fmt::format("StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nPort {}\n",
                    port > 0 && port <= UINT16_MAX ? port : 22);
    for (const TaskSpec& task : job_.tasks) {
      config += fmt::format("Host {} !*.*\n  HostName %h.{}\n",
                            task.hostname.empty() ? name_ + '-' + task.name + "-*" : task.hostname,
                            task.subdomain.empty() ? name_ : task.subdomain);
    }
    ChildManifest child = new_child(framework_, "v1", "Secret", "secrets", name_ + "-ssh");
    mapping_at(child.manifest, {"stringData"}) = {{"id_rsa", keys.private_key},
                                                  {"id_rsa.pub", keys.public_key},
                                                  {"authorized_keys", keys.public_key},
                                                  {"config", config}};
    return child;
  }

  void apply_ssh(json::value& pod) const {
    const std::string usual = "/root/.ssh";
    const std::string path = argument("ssh", "ssh-key-file-path", usual);
    json::object secret = {{"secretName", name_ + "-ssh"},
                           {"defaultMode", path == usual ? 0600 : 0644}};
    for (const std::string key : {"id_rsa", "id_rsa.pub", "authorized_keys", "config"})
      list_in(secret, "items").push_back(json::object{{"key", key}, {"path", ".ssh/" + key}});
    list_in(mapping_at(pod, {"spec"}), "volumes")
        .push_back(json::object{{"name", "job-ssh"}, {"secret", std::move(secret)}});
    add(pod, "volumeMounts", {{"name", "job-ssh"}, {"mountPath", path}, {"subPath", ".ssh"}}, true);
  }

  void apply_mpi(const TaskSpec& task, json::value& pod) const {
    add_port(pod, "mpijob-port", number("mpi", "port", 22));
    if (&task != task_for("mpi", "master")) return;
    const std::string workers = fmt::format("{}", fmt::join(hosts(task_for("mpi", "worker")), ","));
    add(pod, "env", variable("MPI_HOST", workers), true);
  }

  void apply_pytorch(const TaskSpec& task, int index, json::value& pod) const {
    const TaskSpec* master = task_for("pytorch", "master");
    const TaskSpec* worker = task_for("pytorch", "worker");
    if (!master || master->replicas == 0) return;
    const int port = number("pytorch", "port", 23456);
    const std::string address = hosts(master, 1)[0];
    add_port(pod, "pytorchjob-port", port);
    add(pod, "env", variable("MASTER_ADDR", address));
    add(pod, "env", variable("MASTER_PORT", std::to_string(port)));
    const int size = master->replicas + (worker ? worker->replicas : 0);
    add(pod, "env", variable("WORLD_SIZE", std::to_string(size)));
    if (&task == master || &task == worker)
      add(pod, "env",
          variable("RANK", std::to_string(index + (&task == master ? 0 : master->replicas))));
    if (&task != worker || !is_set("pytorch", "wait-master-enabled", false)) return;
    const std::string wait = R"sh(end=$(($(date +%s) + $2)); until nc -z "$0" "$1"; do )sh"
                             R"sh([ "$(date +%s)" -lt "$end" ] || exit 1; sleep 2; done)sh";
    list_in(mapping_at(pod, {"spec"}), "initContainers")
        .push_back(json::object{
            {"name", "wait-for-master"},
            {"image", argument("pytorch", "wait-master-image", "busybox:1.36.1")},
            {"command",
             json::array{"sh", "-c", wait, address, std::to_string(port),
                         std::to_string(number("pytorch", "wait-master-timeout", 300))}}});
  }

  void apply_tensorflow(const TaskSpec& task, int index, json::value& pod) const {
    if (job_.tasks.size() == 1 && task.replicas == 1) return;
    json::value config;
    for (const char* part : {"chief", "ps", "worker", "evaluator"}) {
      const TaskSpec* player = task_for("tensorflow", part);
      if (player == &task) mapping_at(config, {"task"}) = {{"type", part}, {"index", index}};
      for (const std::string& host : hosts(player)) {
        list_in(mapping_at(config, {"cluster"}), part)
            .emplace_back(fmt::format("{}:{}", host, number("tensorflow", "port", 2222)));
      }
    }
    add(pod, "env", variable("TF_CONFIG", json::serialize(config)));
  }

  // The value of an environment variable in the first container that sets it, or an empty string.
  static std::string value_of(std::string_view name, json::value& pod) {
    for (json::value& container : list_in(mapping_at(pod, {"spec"}), "containers")) {
      if (!mapping_at(container, {}).contains("env")) continue;
      for (json::value& item : list_in(container.as_object(), "env")) {
        const json::value* value = mapping_at(item, {}).if_contains("value");
        if (item.as_object()["name"] == json::string(name) && value && value->is_string())
          return std::string(value->as_string());
      }
    }
    return "";
  }

  // A rank that the template or another plugin has set takes precedence.
  void apply_hcclrank(const TaskSpec& task, int index, json::value& pod) const {
    const TaskSpec* master = task_for("hcclrank", "master");
    std::string rank = value_of("RANK", pod);
    if (rank.empty() && (&task == master || &task == task_for("hcclrank", "worker")))
      rank = std::to_string(index + (master && &task != master ? master->replicas : 0));
    if (!rank.empty()) mapping_at(pod, {"metadata", "annotations"}).emplace("hccl/rankIndex", rank);
  }

  std::array<std::pair<const char*, int>, 3> ray_ports() const {
    return {{{"gcs", number("ray", "port", 6379)},
             {"dashboard", number("ray", "dashboardPort", 8265)},
             {"client-server", number("ray", "clientPort", 10001)}}};
  }

  ChildManifest ray_service() const {
    ChildManifest child = new_child(framework_, "v1", "Service", "services", name_ + "-head-svc");
    (mapping_at(child.manifest, {"spec", "selector"}) = selector())[kTaskLabel] =
        argument("ray", "head", "head");
    for (const auto& [name, port] : ray_ports())
      list_in(mapping_at(child.manifest, {"spec"}), "ports")
          .push_back({{"name", name}, {"port", port}});
    return child;
  }

  void apply_ray(const TaskSpec& task, json::value& pod) const {
    const TaskSpec* head = task_for("ray", "head");
    if (!head || head->replicas == 0 || (&task != head && &task != task_for("ray", "worker")))
      return;
    const std::string part = &task == head ? "head" : "worker";
    json::object& container =
        container_in(pod, argument("ray", part + "Container", part)).as_object();
    const auto ports = ray_ports();
    json::array command = {"ray", "start", "--block"};
    if (&task == head) {
      for (const auto& [name, port] : ports)
        list_in(container, "ports").push_back({{"name", name}, {"containerPort", port}});
      command.insert(command.end(), {"--head", "--dashboard-host=0.0.0.0",
                                     fmt::format("--port={}", ports[0].second),
                                     fmt::format("--dashboard-port={}", ports[1].second),
                                     fmt::format("--ray-client-server-port={}", ports[2].second)});
    } else {
      command.emplace_back(fmt::format("--address={}:{}", hosts(head, 1)[0], ports[0].second));
    }
    container["command"] = std::move(command);
    container.erase("args");
  }

  const FrameworkJob& framework_;
  const VolcanoJob& job_;
  const std::string& name_;
};

}  // namespace

// Accepts "--name=value", "--name" followed by the value, and "--name" alone for "true".
std::string plugin_argument(const VolcanoJob& job, const char* plugin, const std::string& name,
                            std::string absent) {
  const std::vector<std::string>& words = job.plugins.at(plugin);
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string word =
        words[at].substr(std::min(words[at].find_first_not_of('-'), words[at].size()));
    if (word.starts_with(name + '=')) return word.substr(name.size() + 1);
    if (word == name)
      return at + 1 < words.size() && !words[at + 1].starts_with('-') ? words[at + 1] : "true";
  }
  return absent;
}

std::vector<ChildManifest> plugin_objects(const FrameworkJob& framework) {
  return Plugins(framework).objects();
}

void apply_plugins(const FrameworkJob& framework, const TaskSpec& task, int index,
                   json::value& pod) {
  Plugins(framework).apply(task, index, pod);
}

}  // namespace muster::dialects::volcano
