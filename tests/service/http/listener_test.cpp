#include "service/http/listener.h"

#include <filesystem>

#include <absl/cleanup/cleanup.h>
#include <gtest/gtest.h>
#include <httplib.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "tools/sandbox/port.h"

namespace muster::service {
namespace {

// Of this process's socket that listens on the port. Linux reports it in that field.
std::optional<uint32_t> backlog_at(int port) {
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int file = std::stoi(entry.path().filename());
    sockaddr_in address{};
    tcp_info info{};
    socklen_t address_size = sizeof address;
    socklen_t info_size = sizeof info;
    if (getsockname(file, reinterpret_cast<sockaddr*>(&address), &address_size) == 0 &&
        std::cmp_equal(ntohs(address.sin_port), port) &&
        getsockopt(file, IPPROTO_TCP, TCP_INFO, &info, &info_size) == 0 &&
        info.tcpi_state == TCP_LISTEN)
      return info.tcpi_sacked;
  }
  return std::nullopt;
}

// Moves this thread, and those that it starts, to a network that has only loopback.
bool isolate_thread() {
  if (unshare(CLONE_NEWNET) != 0) return false;
  const int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  const absl::Cleanup close_control = [&] { close(control); };
  ifreq loopback{.ifr_ifrn = {"lo"}};
  loopback.ifr_flags = IFF_UP;
  return ioctl(control, SIOCSIFFLAGS, &loopback) == 0;
}

bool answers_at(const std::string& host, int port) {
  return static_cast<bool>(httplib::Client(host, port).Get("/"));
}

TEST(Listener, LetsABurstOfConnectionsWait) {
  const sandbox::Port port;
  const Listener listener(std::make_unique<httplib::Server>(), port.address());
  // The kernel caps it, and older ones at this.
  EXPECT_GE(backlog_at(port.number()).value_or(0), 128);
}

TEST(Listener, APortWithNoHostIsOpenToBothFamilies) {
  std::thread([] {
    if (!isolate_thread()) GTEST_SKIP() << "only root can make network namespaces";
    if (httplib::Server().bind_to_any_port("::1") < 0) GTEST_SKIP() << "this kernel has no IPv6";
    const Listener listener(std::make_unique<httplib::Server>(), ":9443");
    EXPECT_TRUE(answers_at("127.0.0.1", 9443));
    EXPECT_TRUE(answers_at("::1", 9443));
  }).join();
}

}  // namespace
}  // namespace muster::service
