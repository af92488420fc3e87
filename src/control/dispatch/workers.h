#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "assembly/records.h"
#include "dialects/dispatch/copy.h"

namespace muster::control::dispatch {

// A time in which a worker's objects of one kind cannot be seen.
struct Outage {
  Time since;
  std::string cause = {};  // none while nothing has failed yet
};

// What is known of the worker clusters, as their watches tell it.
class Workers {
 public:
  using Copies = std::map<std::string, dialects::Copy>;  // by cluster

  // How a worker has been answering.
  struct Manner {
    int open_questions = 0;
    bool is_slow = false;
    Time expects_copy_until = {};  // a bid that it made before that copy came would be too good
  };

  struct News {
    std::set<assembly::Identity> copies = {};
    bool sight = false;  // an outage began or ended
  };

  // An object of a kind that can travel has changed there, or is gone.
  void set(const std::string& cluster, dialects::Object object, bool exists);
  // `failure` is nothing when all objects of the type are known.
  void set_sight(const std::string& cluster, const std::string& type,
                 const std::optional<std::string>& failure, Time now);
  void forget(const std::string& cluster);
  News take_news() { return std::exchange(news_, {}); }

  const Copies& copies_of(const assembly::Identity& work) const;
  // Null if there is none. What has never been seen is out of sight from the first time of asking.
  const Outage* outage(const std::string& cluster, const std::string& type, Time now);
  Manner& manner(const std::string& cluster) { return manners_[cluster]; }

 private:
  std::map<assembly::Identity, Copies> copies_;
  std::map<std::string, std::map<std::string, std::optional<Outage>>> outages_;  // by cluster, type
  std::map<std::string, Manner> manners_;
  News news_;
};

}  // namespace muster::control::dispatch
