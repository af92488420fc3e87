#include "cli/decision_history.h"

#include <cerrno>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "dialects/fields.h"
#include "formats/documents.h"
#include "formats/text.h"
#include "model/spelling.h"

namespace muster::cli {
namespace {

constexpr int64_t kReadableLogFormat = 1;
// These limits bound the memory in use, whatever the size of the log.
constexpr size_t kMaxLogLineBytes = size_t{1} << 20;
constexpr size_t kMaxLoggedDecisions = 10'000;
constexpr size_t kMaxHintNames = 1000;

struct LoggedDecision {
  std::string kind;
  std::string uid;
  std::string decision;
  std::string reason;
  bool is_dry_run = false;
};

// A line that is too long to be a record is truncated before the visitor gets it.
void for_each_log_line(std::FILE* stream, const std::function<void(std::string_view)>& visit) {
  std::string chunk(size_t{1} << 16, '\0');
  std::string line;
  while (const size_t count = std::fread(chunk.data(), 1, chunk.size(), stream)) {
    for (std::string_view rest(chunk.data(), count);;) {
      const size_t end = rest.find('\n');
      line += rest.substr(0, std::min(end, kMaxLogLineBytes - line.size()));
      if (end == std::string_view::npos) break;
      visit(line);
      line.clear();
      rest.remove_prefix(end + 1);
    }
  }
  if (!line.empty()) visit(line);
}

class DecisionLogReader {
 public:
  explicit DecisionLogReader(DecisionHistoryQuery subject)
      : subject_(std::move(subject)), key_(subject_.ns + '/' + subject_.name) {}

  void read(const std::filesystem::path& path) {
    const bool is_piped = path == "-";
    file_ = is_piped ? "standard input" : path.string();
    line_ = records_ = 0;
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
        is_piped ? nullptr : std::fopen(path.c_str(), "rbe"), std::fclose);
    std::FILE* stream = is_piped ? stdin : file.get();
    if (stream) for_each_log_line(stream, std::bind_front(&DecisionLogReader::take_line, this));
    if (!stream || std::ferror(stream) != 0) throw fmt::system_error(errno, "{}", file_);
    if (records_ > 0) return;
    fmt::print(stderr, "notice: {} has no decisions; a log is lines of JSON, in plain UTF-8\n",
               formats::printable(file_));
  }

  // Returns JSON, with the runs in the order of their first decisions.
  std::string finish() const {
    if (decisions_.empty()) {
      throw std::runtime_error(fmt::format(
          "the log has no {} {} in the namespace {}{}",
          subject_.kind.empty() ? "workload" : subject_.kind, subject_.name, subject_.ns,
          hint_.empty() ? did_you_mean(subject_.name, other_names_) : hint_));
    }
    boost::json::array runs;
    std::map<std::pair<std::string, std::string>, size_t> places;
    for (const auto& [time, one] : decisions_) {
      const auto [place, added] = places.try_emplace({one.kind, one.uid}, runs.size());
      if (added) {
        runs.push_back(boost::json::object{
            {"kind", one.kind}, {"uid", one.uid}, {"decisions", boost::json::array()}});
      }
      runs[place->second]
          .at("decisions")
          .as_array()
          .push_back(boost::json::object{{"time", format_time(time)},
                                         {"decision", one.decision},
                                         {"reason", one.reason},
                                         {"dryRun", one.is_dry_run}});
    }
    return boost::json::serialize(boost::json::object{{"namespace", subject_.ns},
                                                      {"name", subject_.name},
                                                      {"omitted", omitted_},
                                                      {"runs", std::move(runs)}});
  }

 private:
  // A record may be preceded by a byte order mark, by kubectl's prefix, or by a truncated record.
  void take_line(std::string_view line) {
    constexpr size_t kNowhere = std::string_view::npos;
    ++line_;
    if (line.find(R"("decision")") == kNowhere) return;
    const auto takes_from = [&](size_t at) { return at != kNowhere && take(line.substr(at)); };
    if (takes_from(line.find('{'))) return;
    if (const size_t last = line.rfind(R"({"format")"); takes_from(last))
      line = line.substr(0, last);
    if (line.find('"' + key_ + '"') == kNowhere) return;
    fmt::print(stderr, "notice: {}:{}: passed over a damaged record\n", formats::printable(file_),
               line_);
  }

  // Returns false if the text is not a valid record.
  bool take(std::string_view json) try {
    const formats::Value record = parser_.parse(json);
    const int64_t format = record["format"].integer().value_or(0);
    if (!record["decision"]) return true;
    if (format < 1) return false;
    if (format > kReadableLogFormat) {
      throw std::runtime_error(
          fmt::format("{}:{}: the record is of format {}, and this Muster reads format {}; use a "
                      "later one",
                      file_, line_, format, kReadableLogFormat));
    }
    ++records_;
    if (!is_wanted(record)) return true;
    const std::optional<Time> time = parse_time(record["time"].text());
    if (!time) return false;
    decisions_.emplace(*time, LoggedDecision{record["kind"].text(), record["uid"].text(),
                                             record["decision"].text(), record["reason"].text(),
                                             record["dryRun"].boolean().value_or(false)});
    if (decisions_.size() > kMaxLoggedDecisions) {
      decisions_.erase(decisions_.begin());
      ++omitted_;
    }
    return true;
  } catch (const formats::InputError&) {
    return false;
  }

  // Also remembers near matches, for the hint that is shown if the workload is not found.
  bool is_wanted(const formats::Value& record) {
    const std::string key = record["workload"].text();
    if (key == key_) {
      const std::string kind = record["kind"].text();
      if (subject_.kind.empty() || dialects::equals_ignoring_case(subject_.kind, kind)) return true;
      hint_ = fmt::format("; there is {}/{}", kind, subject_.name);
      return false;
    }
    const size_t slash = key.find('/');
    if (slash == std::string::npos) return false;
    const std::string_view ns = std::string_view(key).substr(0, slash);
    const std::string_view name = std::string_view(key).substr(slash + 1);
    if (name == subject_.name && hint_.empty())
      hint_ = fmt::format("; there is one in the namespace {0}: add -n {0}", ns);
    if (ns == subject_.ns && other_names_.size() < kMaxHintNames &&
        (other_names_.empty() || other_names_.back() != name))
      other_names_.emplace_back(name);
    return false;
  }

  DecisionHistoryQuery subject_;
  std::string key_;
  formats::JsonParser parser_;
  std::string file_;
  int64_t line_ = 0;
  int64_t records_ = 0;  // in the current file
  std::multimap<Time, LoggedDecision> decisions_;
  int64_t omitted_ = 0;
  std::string hint_;
  std::vector<std::string> other_names_;
};

}  // namespace

std::string read_decision_history(const std::vector<std::filesystem::path>& logs,
                                  const DecisionHistoryQuery& subject) {
  DecisionLogReader reader(subject);
  for (const std::filesystem::path& log : logs) reader.read(log);
  return reader.finish();
}

std::string decision_history_text(const formats::Value& history) {
  std::vector<std::string> parts;
  if (const int64_t omitted = history["omitted"].integer().value_or(0); omitted > 0)
    parts.push_back(fmt::format("Left out: {}\n", formats::counted(omitted, "earlier decision")));
  for (const formats::Value& run : history["runs"].items()) {
    formats::TextTable rows = {{"TIME", "DECISION", "REASON"}};
    for (const formats::Value& one : run["decisions"].items()) {
      rows.push_back({one["time"].text(),
                      one["decision"].text() + (*one["dryRun"].boolean() ? " (dry run)" : ""),
                      one["reason"].text()});
    }
    const std::string uid = run["uid"].text();
    const std::string title =
        fmt::format("{} {}/{}{}", run["kind"].text(), history["namespace"].text(),
                    history["name"].text(), uid.empty() ? "" : ", uid " + uid);
    parts.push_back(formats::printable(title) + '\n' + formats::format_table(rows));
  }
  return fmt::format("{}", fmt::join(parts, "\n"));
}

}  // namespace muster::cli
