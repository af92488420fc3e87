#pragma once

#include <map>
#include <set>
#include <string>

#include "model/queue.h"
#include "model/settings/usage_sharing.h"

namespace muster::engine {

// The recent usage of each account, as an exponentially decaying average over time.
class DecayedUsage {
 public:
  explicit DecayedUsage(UsageSharingSettings settings) : settings_(std::move(settings)) {}

  // `saved` is used only if it is newer than the usage known here.
  void open(const std::string& name, double weight, const PastUsage& saved);
  void close(const std::string& name);

  // Records a change in what the account uses. It takes effect at the next `apply_changes`.
  void change(const std::string& name, const std::string& resource, Amount amount);
  void apply_changes(Time now);
  // Charges an admission in advance, so that one account cannot fill a queue before its usage has
  // had time to show.
  void add_entry_penalty(const std::string& name, const std::string& resource, Amount amount,
                         Time now);

  PastUsage past_usage(const std::string& name, Time now) const;
  // The account's weighted usage. The account with the lower score goes first.
  double score(const std::string& name, Time now) const;

 private:
  struct Account {
    PastUsage past = {};
    std::map<std::string, Amount> in_use = {};
    std::map<std::string, Amount> changes = {};
    double weight = 1;
    bool open = false;
  };

  double decay_over(Duration time) const;
  PastUsage advanced(const Account& account, Time now) const;

  UsageSharingSettings settings_;
  std::map<std::string, Account> accounts_;
  std::set<std::string> changed_;
};

}  // namespace muster::engine
