#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <memory>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include "cli/commands.h"
#include "cli/flags.h"
#include "clients/http/client.h"
#include "clients/http/remote.h"
#include "formats/text.h"
#include "service/usage_meter.h"

namespace muster::cli {
namespace {

constexpr std::array<std::string_view, 3> kUsageUses = {"owned", "borrowed", "lost"};
// How far before the start of a period to look for a counter's last sample.
constexpr Duration kUsageLookBack = std::chrono::hours(1);

struct UsageOptions {
  std::string prometheus = {};
  std::string from = "7d";
  std::string to = "0s";
  std::vector<std::string> by = {"queue", "namespace", "user"};
  std::string ns = {};
  std::string output = "table";
};

struct UsagePeriod {
  Time from;
  Time to;
};

using UsageSeries = std::map<std::string, std::string>;  // a series' labels
using UsageSamples = std::map<UsageSeries, double>;
using UsageHours = std::array<double, kUsageUses.size()>;
using UsageRows = std::map<std::vector<std::string>, UsageHours>;

// Parses --from or --to. A bare number is refused, since it could be a year or a number of seconds.
Time usage_time(const std::string& flag, const std::string& text, Time now) {
  for (const char* rest : {"", "T00:00:00Z"}) {
    if (const std::optional<Time> time = parse_time(text + rest)) return *time;
  }
  const std::optional<Duration> ago = parse_duration(text);
  if (ago && absl::ascii_isalpha(text.back())) return now - *ago;
  throw CLI::ValidationError(
      flag, "expected a time ago such as 30d, a date such as 2026-01-31, or 2026-01-31T08:00:00Z");
}

UsagePeriod usage_period(const UsageOptions& options) {
  const Time now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  const UsagePeriod period{usage_time("--from", options.from, now),
                           usage_time("--to", options.to, now)};
  if (period.from >= period.to) throw CLI::ValidationError("--from", "it must be before --to");
  return period;
}

UsageSamples usage_samples_in(const formats::Value& reply) {
  if (reply["data"]["resultType"].text() != "vector") reply.reject("it has no vector");
  for (const std::string& warning : reply["warnings"].texts())
    fmt::print(stderr, "warning: Prometheus says: {}\n", formats::printable(warning));
  UsageSamples samples;
  for (const formats::Value& result : reply["data"]["result"].items()) {
    UsageSeries series;
    for (const char* label : {"queue", "namespace", "user", "use", "since"})
      series[label] = result["metric"][label].text();
    // If the scrape target has a namespace label, Prometheus renames the series' own label.
    if (const formats::Value ns = result["metric"]["exported_namespace"])
      series["namespace"] = ns.text();
    const std::vector<std::string> sample = result["value"].texts();
    double value = 0;
    if (sample.size() != 2 || !absl::SimpleAtod(sample[1], &value) || !std::isfinite(value))
      reply.reject("a sample is not a number");
    samples[series] = value;
  }
  return samples;
}

// The minimum or maximum of each series over the period. A series that two targets report counts
// once.
UsageSamples usage_extremes(const http::ApiServer& server, std::string_view extreme,
                            UsagePeriod period) {
  const std::string query = fmt::format(
      "{0} by (queue, namespace, exported_namespace, user, use, since) ({0}_over_time({1}[{2}ms]))",
      extreme, service::kUsageMetric, (period.to - period.from).count());
  const kube::Response response = http::Client(server, 1).call(
      {.path = fmt::format("/api/v1/query?query={}&time={}", kube::escape(query),
                           kube::escape(format_micro_time(period.to))),
       .timeout = std::chrono::minutes(2)});
  if (!response.ok()) {
    throw std::runtime_error(
        fmt::format("cannot ask Prometheus at {}: {}", server.url, kube::describe(response)));
  }
  try {
    formats::JsonParser parser;
    return usage_samples_in(parser.parse(response.body));
  } catch (const formats::InputError& error) {
    throw std::runtime_error(
        fmt::format("the answer of {} is not that of a Prometheus: {}", server.url, error.what()));
  }
}

// The growth of each series. PromQL's `increase` is not used, since it extrapolates at both ends of
// a series and misses the first sample.
UsageSamples usage_seconds(const http::ApiServer& server, UsagePeriod period) {
  const Time earlier = period.from - kUsageLookBack;
  UsageSamples seconds = usage_extremes(server, "max", period);
  const UsageSamples before = usage_extremes(server, "max", {earlier, period.from});
  const UsageSamples first = usage_extremes(server, "min", period);
  for (auto& [series, value] : seconds) {
    int64_t since = 0;
    const bool is_new =
        absl::SimpleAtoi(series.at("since"), &since) && Time(Duration(since)) >= earlier;
    if (before.contains(series)) {
      value -= before.at(series);
    } else if (!is_new && first.contains(series)) {
      value -= first.at(series);
    }
  }
  return seconds;
}

UsageRows usage_rows(const UsageSamples& samples, const UsageOptions& options) {
  UsageRows rows;
  for (const auto& [series, seconds] : samples) {
    const auto* use = std::ranges::find(kUsageUses, series.at("use"));
    if (seconds <= 0 || use == kUsageUses.end() ||
        (!options.ns.empty() && series.at("namespace") != options.ns))
      continue;
    std::vector<std::string> names;
    names.reserve(options.by.size());
    for (const std::string& label : options.by) names.push_back(series.at(label));
    rows[names].at(static_cast<size_t>(use - kUsageUses.begin())) += seconds / 3600;
  }
  return rows;
}

// Quotes do not stop a spreadsheet from reading a cell as a formula, a number or a date, but a
// leading apostrophe does.
std::string usage_csv_name(const std::string& name) {
  static const RE2 kNoText(
      R"((?i)\PL.*|true|false|(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|)"
      R"(aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)[^\pL\d]*\d.*)");
  const std::string text = formats::printable(name);
  return fmt::format(R"("{}{}")", RE2::FullMatch(text, kNoText) ? "'" : "",
                     absl::StrReplaceAll(text, {{"\"", "\"\""}}));
}

std::string usage_csv(const UsageRows& rows, const UsageOptions& options) {
  std::string text =
      fmt::format("{},{}_hours\n", fmt::join(options.by, ","), fmt::join(kUsageUses, "_hours,"));
  for (const auto& [names, hours] : rows) {
    for (const std::string& name : names) text += usage_csv_name(name) + ',';
    text += fmt::format("{:.4f}\n", fmt::join(hours, ","));
  }
  return text;
}

std::string usage_table(const UsageRows& rows, const UsageOptions& options, UsagePeriod period) {
  formats::TextTable table = {options.by};
  table[0].insert(table[0].end(), kUsageUses.begin(), kUsageUses.end());
  for (std::string& heading : table[0]) absl::AsciiStrToUpper(&heading);
  const auto add = [&](std::vector<std::string> cells, const UsageHours& hours) {
    cells.resize(options.by.size());
    for (const double figure : hours) cells.push_back(fmt::format("{:.2f}", figure));
    table.push_back(std::move(cells));
  };
  UsageHours total = {};
  for (const auto& [names, hours] : rows) {
    std::vector<std::string> cells = names;
    std::ranges::replace(cells, std::string(), std::string("<none>"));
    add(std::move(cells), hours);
    std::ranges::transform(total, hours, total.begin(), std::plus());
  }
  add({"TOTAL"}, total);
  return fmt::format("Accelerator-hours from {} to {}\n{}", format_time(period.from),
                     format_time(period.to), formats::format_table(table));
}

void report_usage(const UsageOptions& options) {
  const UsagePeriod period = usage_period(options);
  const UsageSamples samples = usage_seconds(clients::server_at({options.prometheus}), period);
  const UsageRows rows = usage_rows(samples, options);
  if (rows.empty()) {
    fmt::print(stderr, "No usage found from {} to {}.{}\n", format_time(period.from),
               format_time(period.to),
               samples.empty() ? " Prometheus must scrape Muster's --views-listen address." : "");
  }
  if (options.output == "csv") return fmt::print("{}", usage_csv(rows, options));
  if (!rows.empty()) fmt::print("{}", usage_table(rows, options, period));
}

}  // namespace

void add_usage_command(CLI::App& app) {
  const auto options = std::make_shared<UsageOptions>();
  CLI::App& command = *app.add_subcommand(
      "usage", "Sum up accelerator-hours by queue, namespace and user, from Prometheus");
  command.add_option("--prometheus", options->prometheus, "The one that scrapes Muster")
      ->type_name("URL")
      ->required();
  command.add_option("--from", options->from, "A time ago, a date in UTC, or a time in RFC 3339")
      ->type_name("TIME")
      ->capture_default_str();
  command.add_option("--to", options->to, "Likewise; by default, now")->type_name("TIME");
  command.add_option("--by", options->by, "What has a row of its own; by default, all three")
      ->delimiter(',')
      ->transform(CLI::IsMember(options->by, CLI::ignore_case));
  command.add_option("-n,--namespace", options->ns, "By default, all");
  command.add_option("-o,--output", options->output, "The form of the answer")
      ->transform(CLI::IsMember({"table", "csv"}, CLI::ignore_case));
  add_examples(command,
               "muster usage --prometheus http://prometheus:9090 --from 24h --by queue\n"
               "muster usage --prometheus http://prometheus:9090 --from 2026-01-01 --to 2026-02-01 "
               "-o csv");
  command.callback([options] { report_usage(*options); });
}

}  // namespace muster::cli
