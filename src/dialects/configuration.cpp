#include "dialects/configuration.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "dialects/fields.h"
#include "objects/documents.h"

namespace muster::dialects {
namespace {

using objects::InputError;
using objects::Value;

std::map<std::string, double> decode_numbers(const Value& map) {
  std::map<std::string, double> numbers;
  for (const Value& entry : map.fields())
    numbers[std::string(entry.key())] = decode_number(entry, 0);
  return numbers;
}

void read_duration(const Value& value, Duration& duration, Duration least = {}) {
  duration = decode_duration(value).value_or(duration);
  if (duration < least) value.reject("must be at least " + format_duration(least));
}

class Reader {
 public:
  explicit Reader(Settings& settings) : settings_(settings) {}

  void read(const Value& file) {
    if (const Value kind = file["kind"];
        kind && !equals_ignoring_case(kind.text(), "Configuration")) {
      kind.reject("expected Configuration, not " + kind.text());
    }
    is_kueues_ = file["apiVersion"].text().starts_with("config.kueue.x-k8s.io/");
    expect(file, {"apiVersion", "kind", "scorer", "gangTimeout", "minimumRunTime", "handOver",
                  "fairSharing", "admissionFairSharing", "waitForPodsReady", "resources",
                  "manageJobsWithoutQueueName", "managedJobsNamespaceSelector"});
    if (file["scorer"]) settings_.scorer = absl::AsciiStrToLower(file["scorer"].text());
    read_duration(file["gangTimeout"], settings_.gang_timeout, std::chrono::seconds(1));
    read_duration(file["minimumRunTime"], settings_.minimum_run_time);
    settings_.hand_over = file["handOver"].boolean().value_or(false);
    settings_.queue_required = file["manageJobsWithoutQueueName"].boolean().value_or(false);
    if (const Value selector = file["managedJobsNamespaceSelector"]) {
      settings_.managed_namespaces = decode_label_selector(selector);
    }
    read_fair_sharing(file["fairSharing"]);
    read_usage_sharing(file["admissionFairSharing"]);
    read_readiness(file["waitForPodsReady"]);
    read_charging(file["resources"]);
  }

  std::vector<std::string> ignored;

 private:
  // In a file of our own, a field that is not known is a slip.
  void expect(const Value& map, std::initializer_list<std::string_view> known) {
    for (const std::string& field : fields_other_than(map, known)) {
      if (!is_kueues_) throw InputError(fmt::format("there is no setting {}", field));
      ignored.push_back(field);
    }
  }

  // Its presence turns it on, unless it has the `enable` of v1beta1.
  void read_fair_sharing(const Value& sharing) {
    if (!sharing) return;
    if (!sharing.is_object()) {
      settings_.fair_sharing = *sharing.boolean();
      return;
    }
    expect(sharing, {"enable", "preemptionStrategies"});
    settings_.fair_sharing = sharing["enable"].boolean().value_or(true);
    const std::vector<std::string> strategies = sharing["preemptionStrategies"].texts();
    settings_.fair_overshoot = strategies.empty();
    for (const std::string& name : strategies) {
      const bool initial = equals_ignoring_case(name, "LessThanInitialShare");
      if (!initial && !equals_ignoring_case(name, "LessThanOrEqualToFinalShare")) {
        sharing["preemptionStrategies"].reject(fmt::format("\"{}\" is not known", name));
      }
      settings_.fair_overshoot |= initial;
    }
  }

  void read_usage_sharing(const Value& sharing) {
    expect(sharing, {"usageHalfLifeTime", "usageSamplingInterval", "resourceWeights"});
    UsageSharing& usage = settings_.usage_sharing;
    read_duration(sharing["usageHalfLifeTime"], usage.half_life, std::chrono::seconds(1));
    read_duration(sharing["usageSamplingInterval"], usage.interval, std::chrono::seconds(1));
    usage.weights = decode_numbers(sharing["resourceWeights"]);
  }

  void read_readiness(const Value& wait) {
    expect(wait, {"enable", "timeout", "recoveryTimeout", "requeuingStrategy"});
    Readiness& readiness = settings_.readiness;
    const auto unless_zero = [&](const Value& value, std::optional<Duration> absent) {
      const std::optional<Duration> time = value ? decode_duration(value) : absent;
      return time == Duration::zero() || wait["enable"].boolean() == false ? std::nullopt : time;
    };
    readiness.timeout = unless_zero(wait["timeout"], readiness.timeout);
    readiness.recovery_timeout = unless_zero(wait["recoveryTimeout"], readiness.timeout);
    const Value retry = wait["requeuingStrategy"];
    expect(retry, {"timestamp", "backoffBaseSeconds", "backoffMaxSeconds", "backoffLimitCount"});
    readiness.keeps_place = decode_choice<bool>(
        retry, "timestamp", {{"", false}, {"Eviction", false}, {"Creation", true}});
    read_duration(retry["backoffBaseSeconds"], readiness.first_backoff);
    read_duration(retry["backoffMaxSeconds"], readiness.longest_backoff);
    if (const Value limit = retry["backoffLimitCount"]) {
      readiness.most_retries = decode_integer(limit, 0, INT32_MAX, 0);
    }
  }

  void read_charging(const Value& resources) {
    expect(resources, {"excludeResourcePrefixes", "quotaCheckStrategy", "transformations"});
    Charging& charging = settings_.charging;
    charging.excluded_prefixes = resources["excludeResourcePrefixes"].texts();
    charging.ignores_uncovered =
        decode_choice<bool>(resources, "quotaCheckStrategy",
                            {{"", false}, {"BlockUndeclared", false}, {"IgnoreUndeclared", true}});
    for (const Value& rule : resources["transformations"].items()) {
      expect(rule, {"input", "strategy", "multiplyBy", "outputs"});
      if (!rule["input"]) rule.reject("input is missing");
      charging.transformations.push_back(
          {rule["input"].text(),
           decode_choice<bool>(rule, "strategy",
                               {{"", false}, {"Retain", false}, {"Replace", true}}),
           rule["multiplyBy"].text(), decode_numbers(rule["outputs"])});
    }
  }

  Settings& settings_;
  bool is_kueues_ = false;
};

}  // namespace

std::vector<std::string> read_configuration(const std::filesystem::path& file, Settings& settings) {
  std::vector<std::string> notices;
  int documents = 0;
  const auto read = [&](const Value& document, const objects::Origin& origin) {
    if (++documents > 1) origin.reject("a configuration is one document");
    Reader reader(settings);
    try {
      reader.read(document);
    } catch (const InputError& error) {
      origin.reject(error.what());
    }
    if (reader.ignored.empty()) return;
    notices.push_back(
        fmt::format("{}: Muster has no use for {}", origin.file, fmt::join(reader.ignored, ", ")));
  };
  objects::read_documents(objects::read_file(file), file, read);
  return notices;
}

}  // namespace muster::dialects
