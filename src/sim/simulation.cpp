#include "sim/simulation.h"

#include <algorithm>
#include <list>
#include <ranges>

#include "sim/worker_link.h"
#include "views/fleet_report.h"

namespace muster::sim {
namespace {

// One cluster, or a manager and its workers, on one clock.
class Simulation {
 public:
  Simulation(Scenario scenario, const Settings& settings, std::optional<Duration> until,
             const Experiment& experiment)
      : start_(scenario.start), until_(until ? start_ + *until : kNever), experiment_(experiment) {
    auto workers = std::move(scenario.workers);
    add_site(std::move(scenario), settings);
    for (auto& [name, acts] : workers) {
      add_site({std::move(acts), start_}, settings);
      links_.try_emplace(name, name, manager(), sites_.back());
    }
    manager().send_abroad = [this](const control::WriteAbroad& write) {
      return links_.at(write.cluster).carry_out(write);
    };
  }

  views::Report run() {
    for (Time now = start_;;) {
      settle(now);
      if (experiment_.on_progress) experiment_.on_progress(now - start_, manager().ended());
      Time wake = std::min(next_look(), next_purchase(now));
      if (wake == kNever && std::ranges::all_of(sites_, &Site::is_at_rest))
        return finish(last_change());
      for (const Site& site : sites_) wake = std::min({wake, site.next_act(), site.wake()});
      now = std::min(wake, until_);
      for (Site& site : sites_) site.cluster().advance_to(now);
      if (now < wake) return finish(now);
    }
  }

 private:
  Site& manager() { return sites_.front(); }

  void add_site(Scenario scenario, const Settings& settings) {
    History::Network network{.model = experiment_.model};
    if (experiment_.is_blind) network.topology = hide_network(scenario);
    sites_.emplace_back(std::move(scenario), settings, std::move(network), until_ == kNever);
  }

  // The workers go first, so that their bids are true.
  void settle(Time now) {
    for (Site& site : sites_) {
      if (site.next_act() <= now) last_news_ = now;
      site.perform_acts();
    }
    for (Site& worker : sites_ | std::views::drop(1)) worker.settle();
    for (auto& [name, link] : links_) link.deliver();
    manager().settle();
    size_t ended = 0;
    for (const Site& site : sites_) ended += site.ended();
    if (std::exchange(ended_, ended) != ended) last_news_ = now;
  }

  Time last_change() const {
    Time last = start_;
    for (const Site& site : sites_) last = std::max(last, site.last_change());
    return last;
  }

  // Once every job that waits has had a look at the workers as they are, more looks are idle.
  Time next_look() {
    const runtime::Scheduler& scheduler = manager().scheduler();
    const Time look = scheduler.next_look();
    return look <= last_change() + 2 * scheduler.look_interval() ? look : kNever;
  }

  // A group that keeps failing would be tried for ever. So with no end given, one more try is
  // awaited only after news, without which it would fail as the last did.
  Time next_purchase(Time now) {
    Time next = kNever;
    for (Site& site : sites_) {
      if (site.scheduler().engine().waiting_workloads() == 0) continue;
      for (const auto& [key, group] : site.scheduler().autoscaler().groups()) {
        if (until_ != kNever || group.failed_at() <= last_news_)
          next = std::min(next, group.idle_wake(now));
      }
    }
    return next;
  }

  views::Report finish(Time end) {
    views::Report report = manager().finish(end);
    auto worker = sites_.begin();
    for (const auto& [name, link] : links_)
      views::add_worker(report, name, (++worker)->finish(end));
    return report;
  }

  Time start_;
  Time until_;
  Time last_news_ = {};  // when the input last did something, or work ended
  size_t ended_ = 0;
  const Experiment& experiment_;
  std::list<Site> sites_;  // the manager, and then the workers in order of name
  std::map<std::string, WorkerLink> links_;
};

}  // namespace

views::Report simulate(Scenario scenario, Settings settings, std::optional<Duration> until,
                       const Experiment& experiment) {
  // Work that can never become ready would be tried for ever.
  constexpr int kMostRetries = 5;
  if (!settings.readiness.most_retries) settings.readiness.most_retries = kMostRetries;
  settings.is_simulated = true;
  settings.pilot = {};  // there is no other scheduler to leave work to
  return Simulation(std::move(scenario), settings, until, experiment).run();
}

}  // namespace muster::sim
