#include "dialects/core/cron_job.h"

#include <map>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

using formats::InputError;

struct CronField {
  int least;
  int most;
  std::string_view names = {};  // of three letters each
};

enum : size_t { Minute, Hour, Day, Month, Weekday };
constexpr std::array<CronField, 5> kFields = {{{0, 59},
                                               {0, 23},
                                               {1, 31},
                                               {1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
                                               {0, 6, "sunmontuewedthufrisat"}}};

int number_of(const std::string& word, const CronField& field) {
  const size_t at = word.size() == 3 ? field.names.find(word) : std::string_view::npos;
  if (at != std::string_view::npos && at % 3 == 0) return field.least + static_cast<int>(at / 3);
  int number = 0;
  if (absl::SimpleAtoi(word, &number) && number >= field.least && number <= field.most)
    return number;
  throw InputError(
      fmt::format("schedule: \"{}\" is not from {} to {}", word, field.least, field.most));
}

std::bitset<60> parse_field(const std::string& text, const CronField& field) {
  std::bitset<60> chosen;
  for (const absl::string_view item : absl::StrSplit(text, ',')) {
    const std::pair<std::string, std::string> stepped = absl::StrSplit(item, '/');
    const std::pair<std::string, std::string> ends = absl::StrSplit(stepped.first, '-');
    const bool is_all = stepped.first == "*" || stepped.first == "?";
    const int first = is_all ? field.least : number_of(ends.first, field);
    int last = is_all || !stepped.second.empty() ? field.most : first;
    if (!ends.second.empty()) last = number_of(ends.second, field);
    if (last < first) throw InputError(fmt::format("schedule: \"{}\" runs backwards", text));
    const int step = stepped.second.empty() ? 1 : number_of(stepped.second, {1, 1000});
    for (int number = first; number <= last; number += step) chosen.set(number);
  }
  return chosen;
}

// The name selects a file in the system's time zone database, so it must not be a path.
absl::TimeZone zone_named(const std::string& name) {
  absl::TimeZone zone;
  if (!name.empty() && (name.find_first_of(".:") != std::string::npos || name.starts_with('/') ||
                        !absl::LoadTimeZone(name, &zone))) {
    throw InputError(fmt::format("timeZone: \"{}\" is not known", name));
  }
  return zone;
}

// Rounds the interval down to whole seconds, with a minimum of one.
Duration interval_in(const std::string& text) {
  const std::optional<Duration> interval = parse_duration(text);
  if (!interval) throw InputError(fmt::format("schedule: \"{}\" is not a time such as 90m", text));
  return std::max(std::chrono::floor<std::chrono::seconds>(*interval), std::chrono::seconds(1));
}

}  // namespace

CronSchedule::CronSchedule(const std::string& text, const std::string& time_zone)
    : zone_(zone_named(time_zone)) {
  static const std::map<std::string, std::string> words = {
      {"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
      {"@weekly", "0 0 * * 0"},  {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
      {"@annually", "0 0 1 1 *"}};
  const std::string lower = absl::AsciiStrToLower(text);
  if (constexpr std::string_view kEvery = "@every "; lower.starts_with(kEvery)) {
    interval_ = interval_in(lower.substr(kEvery.size()));
    return;
  }
  const std::vector<std::string> parts = absl::StrSplit(
      words.contains(lower) ? words.at(lower) : lower, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  if (parts.size() != kFields.size())
    throw InputError(fmt::format("schedule: \"{}\" does not have five fields", text));
  for (size_t index = 0; index < parts.size(); ++index)
    fields_.at(index) = parse_field(parts[index], kFields.at(index));
  const auto is_open = [](const std::string& part) {
    return part == "*" || part == "?" || part == "*/1";
  };
  either_day_ = !is_open(parts[Day]) && !is_open(parts[Weekday]);
}

bool CronSchedule::has_day(absl::CivilDay day) const {
  const bool of_month = fields_[Day][day.day()];
  const bool of_week = fields_[Weekday][(static_cast<size_t>(absl::GetWeekday(day)) + 1) % 7];
  return fields_[Month][day.month()] && (either_day_ ? of_month || of_week : of_month && of_week);
}

Time CronSchedule::next_after(Time time) const {
  if (interval_ > Duration::zero())
    return std::chrono::floor<std::chrono::seconds>(time) + interval_;
  constexpr int kLongestGap = 8 * 366;  // between two days of 29 February
  const absl::Time after = absl::FromUnixMillis(time.time_since_epoch().count());
  absl::CivilMinute next = absl::ToCivilMinute(after, zone_);
  for (const absl::CivilDay last = absl::CivilDay(next) + kLongestGap; next < last;) {
    if (!has_day(absl::CivilDay(next))) {
      next = absl::CivilDay(next) + 1;
    } else if (fields_[Hour][next.hour()] && fields_[Minute][next.minute()] &&
               absl::FromCivil(next, zone_) > after) {
      return Time(Duration(absl::ToUnixMillis(absl::FromCivil(next, zone_))));
    } else {
      ++next;
    }
  }
  return kNever;
}

// The search window doubles, so that a long pause does not cost a step for each missed run.
std::optional<Time> CronSchedule::last_run(Time after, Time until) const {
  const Time first = next_after(after);
  if (first > until) return std::nullopt;
  if (interval_ > Duration::zero()) return first + (until - first) / interval_ * interval_;
  Time last = kNever;
  for (Duration span = std::chrono::minutes(1); last > until; span *= 2)
    last = next_after(std::max(after, until - span));
  for (Time next = next_after(last); next <= until; next = next_after(next)) last = next;
  return last;
}

std::string CronSchedule::format_in_zone(Time time) const {
  const absl::Time instant = absl::FromUnixMillis(time.time_since_epoch().count());
  if (zone_.At(instant).offset == 0) return format_time(time);
  return absl::FormatTime(absl::RFC3339_sec, instant, zone_);
}

CronSpec decode_cron_spec(const formats::Value& spec) {
  using enum CronSpec::ConcurrencyPolicy;
  return {CronSchedule(spec["schedule"].text(), spec["timeZone"].text()),
          decode_choice<CronSpec::ConcurrencyPolicy>(
              spec, "concurrencyPolicy",
              {{"", Allow}, {"Allow", Allow}, {"Forbid", Forbid}, {"Replace", Replace}}),
          spec["suspend"].boolean().value_or(false)};
}

std::string cron_job_run_name(const std::string& cron_job, Time scheduled) {
  return fmt::format("{}-{}", cron_job, scheduled.time_since_epoch() / std::chrono::minutes(1));
}

CronJob decode_cron_job(const formats::Value& object) {
  CronJob cron{decode_metadata(object, ResourceScope::Namespaced)};
  capture_error(cron.error, [&] {
    const formats::Value spec = object["spec"];
    cron.spec = decode_cron_spec(spec);
    cron.job = decode_job_template(spec["jobTemplate"], {cron.metadata.ns});
    cron.job.owner = {"CronJob.batch", cron.metadata.name, cron.metadata.uid};
  });
  return cron;
}

}  // namespace muster::dialects
