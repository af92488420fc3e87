#pragma once

#include <list>
#include <thread>

#include "clients/http/curl_transport.h"
#include "service/informer.h"
#include "service/metrics.h"
#include "service/version_watch.h"

namespace muster::service {

// Watches every kind that the scheduler needs, on a thread and a connection of their own.
class Watches {
 public:
  Watches(http::ApiServer server, const dialects::Catalog& catalog, EventQueue& event_queue,
          Metrics& metrics);
  Watches(const Watches&) = delete;
  Watches& operator=(const Watches&) = delete;
  ~Watches();

  // Reports a won election to the scheduler's thread. The watches of Pods and Workloads must catch
  // up first, because they may lag behind the previous leader's last binds and admissions. Safe to
  // call from any thread.
  void report_election();
  bool is_stalled() const { return transport_.is_stalled(); }

 private:
  struct Watch {
    Watch(const dialects::Kind& watched, Watches& owner, Metrics& metrics);

    const dialects::Kind& kind;
    Informer informer;
    kube::Reflector reflector;
  };

  EventQueue& event_queue_;
  http::CurlTransport transport_;
  std::list<Watch> watches_;
  VersionWatch versions_;
  std::jthread thread_;
};

}  // namespace muster::service
