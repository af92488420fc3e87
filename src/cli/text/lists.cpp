// The tables of `muster get`.
#include <algorithm>
#include <cmath>
#include <map>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "cli/text/views_text.h"
#include "dialects/fields.h"
#include "formats/text.h"
#include "model/resources.h"
#include "model/time.h"

namespace muster::cli {
namespace {

using formats::Value;
using TableCells = std::vector<std::string>;

constexpr std::string_view kRed = "\x1b[31m";
constexpr std::string_view kYellow = "\x1b[33m";
constexpr std::string_view kFaint = "\x1b[2m";

std::string cell(const Value& value) { return value.text().empty() ? "-" : value.text(); }

double number_in(const Value& value) {
  double number = 0;
  if (!absl::SimpleAtod(value.text(), &number) || std::isnan(number))
    value.reject("expected a number");
  return number;
}

// Rounds down to two units, such as "2d3h", as kubectl does for ages.
std::string rough_duration(Duration length) {
  using namespace std::chrono;
  if (length >= 24h) return format_duration(floor<hours>(length));
  return format_duration(length >= 10min ? floor<minutes>(length)
                                         : floor<seconds>(std::max(length, Duration::zero())));
}

class ListTable {
 public:
  ListTable(const Value& list, const TextStyle& style)
      : style_(style), now_(parse_time(list["time"].text()).value_or(Time{})) {}

  void add_workload(const Value& row) {
    const std::string state = row["state"].text();
    begin(row, state == "Pending" ? kYellow : "");
    if (state == "Failed") tints_.back() = kRed;
    if (state == "Finished") tints_.back() = kFaint;
    for (const auto& [title, key] : {std::pair("KIND", "kind"),
                                     {"QUEUE", "queue"},
                                     {"STATE", "state"},
                                     {"PODS", "pods"},
                                     {"GPUS", "gpus"},
                                     {"POSITION", "position"},
                                     {"REASON", "code"}})
      add(title, cell(row[key]));
    add("START", row["started"] ? when(row["started"]) : when(row["estimatedStart"]));
    add("AGE", rough_duration(now_ - parse_time(row["created"].text()).value_or(now_)));
    if (!style_.is_wide) return;
    add("USER", cell(row["user"]));
    add("PRIORITY", cell(row["priority"]));
    add("CLUSTER", cell(row["cluster"]));
    add("WHERE, OR WHY NOT", cell(row[row["reason"].text().empty() ? "where" : "reason"]));
  }

  void add_node(const Value& row) {
    begin(row, row["health"].text() == "Ready" ? "" : kRed);
    const TableCells path = row["path"].texts();
    add("PLACE", path.empty() ? "-" : fmt::format("{}", fmt::join(path, "/")));
    add("HEALTH", row["health"].text() + (row["reserved"].boolean() == true ? ",Reserved" : ""));
    add("GPUS", cell(row["gpus"]));
    add("FREE", cell(row["freeGpus"]));
    add("PODS", std::to_string(row["pods"].items().size()));
    if (!style_.is_wide) return;
    TableCells ranks;
    for (const Value& pod : row["pods"].items())
      ranks.push_back(
          fmt::format("{}/{}[{}]", cell(pod["namespace"]), cell(pod["name"]), pod["rank"].text()));
    add("NOTE", cell(row["note"]));
    add("RANKS", fmt::format("{}", fmt::join(ranks, " ")));
  }

  // Adds a line for each resource of the queue. Without `-o wide`, a queue that has quota for
  // accelerators shows only those.
  void add_queue(const Value& row) {
    std::vector<Value> uses = row["resources"].items();
    const auto is_plain = [](const Value& use) { return !is_accelerator(use["resource"].text()); };
    if (!style_.is_wide && !std::ranges::all_of(uses, is_plain)) std::erase_if(uses, is_plain);
    if (uses.empty()) uses.emplace_back();
    for (const Value& use : uses) {
      const Value own = &use == uses.data() ? row : Value();
      begin_line(row["fault"].text().empty() ? "" : kRed);
      add("NAME", std::string(2 * dialects::decode_integer(row["depth"], 0, 100, 0), ' ') +
                      own["name"].text());
      add("PENDING", own["pending"].text());
      add("RUNNING", own["running"].text());
      add("SHARE", own ? fmt::format("{:.2f}", number_in(own["share"])) : "");
      add("FLAVOR", cell(use["flavor"]));
      add("RESOURCE", cell(use["resource"]));
      for (const auto& [title, key] : {std::pair("USED", "used"),
                                       {"ENTITLED", "entitled"},
                                       {"BORROWED", "borrowed"},
                                       {"CEILING", "ceiling"}})
        add(title, amount(use["resource"].text(), use[key]));
      add("NOTE", own["fault"].text());
    }
  }

  void add_reservation(const Value& row) {
    begin(row, "");
    add("NODES", cell(row["nodes"]));
    add("GPUS", cell(row["gpus"]));
    add("START", when(row["start"]));
    add("END", when(row["end"]));
  }

  void add_group(const Value& row) {
    begin(row, row["note"].text().empty() ? "" : kRed);
    for (const auto& [title, key] : {std::pair("NODES", "nodes"),
                                     {"TARGET", "target"},
                                     {"MIN", "minimum"},
                                     {"MAX", "maximum"},
                                     {"GPUS EACH", "gpusPerNode"},
                                     {"PRICE", "price"},
                                     {"NOTE", "note"}})
      add(title, cell(row[key]));
  }

  void add_cluster(const Value& row) {
    begin(row, row["connected"].boolean() == true ? "" : kRed);
    for (const auto& [title, key] : {std::pair("CONNECTED", "connected"),
                                     {"PENDING", "pending"},
                                     {"RUNNING", "running"},
                                     {"PRICE", "price"},
                                     {"NOTE", "note"}})
      add(title, cell(row[key]));
  }

  // Colour codes are added last, around whole lines, since `format_table` strips control
  // characters.
  std::string text() const {
    std::string plain = formats::format_table(rows_);
    if (!style_.has_colour) return plain;
    std::string tinted;
    auto tint = tints_.begin();
    for (const absl::string_view line : absl::StrSplit(plain, '\n', absl::SkipEmpty()))
      tinted += fmt::format("{}{}\x1b[0m\n", *tint++, std::string(line));
    return tinted;
  }

 private:
  void begin_line(std::string_view tint) {
    rows_.emplace_back();
    tints_.push_back(tint);
  }

  void begin(const Value& row, std::string_view tint) {
    begin_line(tint);
    if (rows_.size() == 2) has_namespaces_ = style_.shows_namespace && row["namespace"];
    if (has_namespaces_) add("NAMESPACE", row["namespace"].text());
    add("NAME", row["name"].text());
  }

  // The titles of the first row's cells become the heading.
  void add(const char* title, std::string text) {
    if (rows_.size() == 2) rows_[0].emplace_back(title);
    rows_.back().push_back(std::move(text));
  }

  std::string when(const Value& value) const {
    const std::optional<Time> time = parse_time(value.text());
    if (!time) return "-";
    return *time > now_ ? "in " + rough_duration(*time - now_)
                        : rough_duration(now_ - *time) + " ago";
  }

  static std::string amount(const std::string& resource, const Value& units) {
    if (!units || is_accelerator(resource)) return cell(units);
    return format_amount(resource, from_units(resource, number_in(units)));
  }

  TextStyle style_;
  Time now_;
  bool has_namespaces_ = false;
  std::vector<TableCells> rows_ = std::vector<TableCells>(1);
  std::vector<std::string_view> tints_ = {"\x1b[1m"};
};

}  // namespace

std::string list_text(std::string_view route, const Value& list, const TextStyle& style) {
  static const std::map<std::string_view, void (ListTable::*)(const Value&)> kAdders = {
      {"workloads", &ListTable::add_workload},
      {"nodes", &ListTable::add_node},
      {"queues", &ListTable::add_queue},
      {"groups", &ListTable::add_group},
      {"reservations", &ListTable::add_reservation},
      {"clusters", &ListTable::add_cluster}};
  ListTable table(list, style);
  for (const Value& row : list["items"].items()) (table.*kAdders.at(route))(row);
  return table.text();
}

}  // namespace muster::cli
