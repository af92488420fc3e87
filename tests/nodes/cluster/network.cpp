#include "nodes/cluster/network.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "nodes/machine/layout.h"
#include "nodes/machine/system.h"

namespace muster::test {

ClusterNetwork::Namespace::Namespace()
    : outside_(check_call(open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC), "open")) {
  check_call(unshare(CLONE_NEWNET), "make a network namespace");
}

ClusterNetwork::Namespace::~Namespace() {
  setns(outside_, CLONE_NEWNET);
  close(outside_);
}

ClusterNetwork::ClusterNetwork(int nodes) {
  output_of({"ip", "link", "set", "lo", "up"});
  // Without a MAC address of its own, a bridge changes it as nodes come and go.
  output_of({"ip", "link", "add", kBridge, "up", "address", "02:00:00:00:00:01", "type", "bridge"});
  output_of({"ip", "address", "add", std::string(kGateway) + "/24", "dev", kBridge});
  output_of({"ip", "address", "add", kServiceNetwork.first_address, "dev", "lo"});
  for (int index = 0; index < nodes; ++index) {
    output_of({"ip", "route", "add", pod_range(index), "via", node_address(index)});
  }
  write_text("/proc/sys/net/ipv4/ip_forward", "1");  // a setting of this namespace alone
}

}  // namespace muster::test
