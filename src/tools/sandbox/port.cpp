#include "tools/sandbox/port.h"

#include <cerrno>
#include <system_error>

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

namespace muster::sandbox {

Port::Port() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in loopback{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&loopback);
  socklen_t size = sizeof loopback;
  if (socket_ < 0 || bind(socket_, generic, size) < 0 || getsockname(socket_, generic, &size) < 0) {
    const int cause = errno;
    close(socket_);
    throw std::system_error(cause, std::generic_category(), "cannot reserve a port on loopback");
  }
  number_ = ntohs(loopback.sin_port);

  // This socket never listens, so a server that sets either option can bind the same port.
  const int on = 1;
  setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  setsockopt(socket_, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on);
}

Port::~Port() { close(socket_); }

}  // namespace muster::sandbox
