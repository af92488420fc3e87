#include <chrono>
#include <cstdio>

#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands.h"
#include "views/words.h"

namespace muster::cli {
namespace {

// A line on standard error, for a run that takes long. A terminal has it rewritten in place.
class Progress {
 public:
  explicit Progress(const SimulateOptions& options)
      : is_shown_(options.shows_progress.value_or(true)),
        pause_(on_terminal_ ? std::chrono::milliseconds(250) : std::chrono::seconds(10)),
        next_(Clock::now() + (options.shows_progress ? Clock::duration() : pause_)) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (on_terminal_ && is_shown_) std::fputs("\r\x1b[K", stderr);
  }

  void show(const std::string& policy, Duration time, size_t ended) {
    if (!is_shown_ || Clock::now() < next_) return;
    next_ = Clock::now() + pause_;
    fmt::print(stderr, "{}: {} simulated, {} ended{}", views::printable(policy),
               format_duration(std::chrono::floor<std::chrono::minutes>(time)),
               views::counted(static_cast<int64_t>(ended), "workload"),
               on_terminal_ ? "\x1b[K\r" : "\n");
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool is_shown_;
  Clock::duration pause_;
  Clock::time_point next_;
};

std::vector<views::Trial> run_trials(sim::Scenario scenario, const SimulateOptions& options) {
  Progress progress(options);
  std::vector<views::Trial> trials;
  const auto run = [&](const Policy& policy, sim::Scenario input) {
    const sim::Experiment experiment{
        policy.is_blind, options.model,
        [&](Duration time, size_t ended) { progress.show(policy.name, time, ended); }};
    trials.push_back(
        {policy.name, sim::simulate(std::move(input), policy.settings, options.until, experiment)});
  };
  for (const Policy& policy : options.rivals) run(policy, scenario);
  if (trials.empty()) run(options.policy, std::move(scenario));
  return trials;
}

std::string render(const std::vector<views::Trial>& trials, const SimulateOptions& options) {
  const bool is_json = options.output == "json";
  if (options.output == "html") return views::to_html(trials);
  if (options.rivals.empty() && options.output != "summary") {
    return is_json ? views::to_json(trials[0].report) : views::to_text(trials[0].report);
  }
  return is_json ? views::to_json(trials) : views::to_text(trials);
}

}  // namespace

void simulate(const SimulateOptions& options) {
  sim::Scenario scenario =
      sim::read_scenario(options.files, options.policy.settings, options.backdrop);
  scenario.notices.insert(scenario.notices.begin(), options.notices.begin(), options.notices.end());
  for (const std::string& notice : scenario.notices) {
    fmt::print(stderr, "notice: {}\n", views::printable(notice));
  }
  fmt::print("{}", render(run_trials(std::move(scenario), options), options));
}

}  // namespace muster::cli
