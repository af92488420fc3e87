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

  // Safe on any thread. Pods and Workloads catch up first, since our watches may lag behind
  // the last binds and admissions of the leader before us.
  void pass_on_election();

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
