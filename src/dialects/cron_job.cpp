#include "dialects/cron_job.h"

#include <map>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

using objects::InputError;

struct Field {
  int least;
  int most;
  std::string_view names = {};  // of three letters each
};

enum : size_t { Minute, Hour, Day, Month, Weekday };
constexpr std::array<Field, 5> kFields = {{{0, 59},
                                           {0, 23},
                                           {1, 31},
                                           {1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
                                           {0, 6, "sunmontuewedthufrisat"}}};

int number_of(const std::string& word, const Field& field) {
  const size_t at = word.size() == 3 ? field.names.find(word) : std::string_view::npos;
  if (at != std::string_view::npos && at % 3 == 0) return field.least + static_cast<int>(at / 3);
  int number = 0;
  if (absl::SimpleAtoi(word, &number) && number >= field.least && number <= field.most)
    return number;
  throw InputError(
      fmt::format("schedule: \"{}\" is not from {} to {}", word, field.least, field.most));
}

std::bitset<60> parse_field(const std::string& text, const Field& field) {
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

}  // namespace

CronSchedule::CronSchedule(const std::string& text, const std::string& time_zone) {
  static const std::map<std::string, std::string> words = {
      {"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
      {"@weekly", "0 0 * * 0"},  {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
      {"@annually", "0 0 1 1 *"}};
  const std::string lower = absl::AsciiStrToLower(text);
  const std::vector<std::string> parts = absl::StrSplit(
      words.contains(lower) ? words.at(lower) : lower, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  if (parts.size() != kFields.size())
    throw InputError(fmt::format("schedule: \"{}\" does not have five fields", text));
  for (size_t index = 0; index < parts.size(); ++index)
    fields_.at(index) = parse_field(parts[index], kFields.at(index));
  const auto is_open = [](const std::string& part) { return part == "*" || part == "?"; };
  either_day_ = !is_open(parts[Day]) && !is_open(parts[Weekday]);
  // The name is that of a file among the system's zones.
  if (!time_zone.empty() &&
      (time_zone.find_first_of(".:") != std::string::npos || time_zone.starts_with('/') ||
       !absl::LoadTimeZone(time_zone, &zone_))) {
    throw InputError(fmt::format("timeZone: \"{}\" is not known", time_zone));
  }
}

bool CronSchedule::has_day(absl::CivilDay day) const {
  const bool of_month = fields_[Day][day.day()];
  const bool of_week = fields_[Weekday][(static_cast<size_t>(absl::GetWeekday(day)) + 1) % 7];
  return fields_[Month][day.month()] && (either_day_ ? of_month || of_week : of_month && of_week);
}

Time CronSchedule::next_after(Time time) const {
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

CronJob decode_cron_job(const objects::Value& object) {
  using enum CronJob::Overlap;
  CronJob cron{decode_metadata(object, Scope::Namespaced)};
  note_problem(cron.problem, [&] {
    const objects::Value spec = object["spec"];
    cron.schedule = CronSchedule(spec["schedule"].text(), spec["timeZone"].text());
    cron.overlap = decode_choice<CronJob::Overlap>(
        spec, "concurrencyPolicy",
        {{"", Allow}, {"Allow", Allow}, {"Forbid", Forbid}, {"Replace", Replace}});
    cron.suspended = spec["suspend"].boolean().value_or(false);
    cron.job = decode_job_template(spec["jobTemplate"], {cron.metadata.space});
    cron.job.owner = {"CronJob.batch", cron.metadata.name, cron.metadata.uid};
  });
  return cron;
}

}  // namespace muster::dialects
