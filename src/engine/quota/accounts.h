#pragma once

#include <map>
#include <set>
#include <string>

#include "model/queue.h"
#include "model/settings.h"

namespace muster::engine {

// What each account has used of late: an exponential average over time.
class Accounts {
 public:
  explicit Accounts(UsageSharing settings) : settings_(std::move(settings)) {}

  // What was saved counts only if it is newer than what is known here.
  void open(const std::string& name, double weight, const PastUsage& saved);
  void close(const std::string& name);

  // Takes effect at the next `settle`.
  void change(const std::string& name, const std::string& resource, Amount amount);
  void settle(Time now);
  // So that one account cannot fill a queue before its use has had time to show.
  void count_entry(const std::string& name, const std::string& resource, Amount amount, Time now);

  PastUsage past_usage(const std::string& name, Time now) const;
  // The lower goes first.
  double score(const std::string& name, Time now) const;

 private:
  struct Account {
    PastUsage past = {};
    std::map<std::string, Amount> in_use = {};
    std::map<std::string, Amount> changes = {};
    double weight = 1;
    bool open = false;
  };

  double faded(Duration time) const;
  PastUsage advanced(const Account& account, Time now) const;

  UsageSharing settings_;
  std::map<std::string, Account> accounts_;
  std::set<std::string> unsettled_;
};

}  // namespace muster::engine
