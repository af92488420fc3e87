#pragma once

#include <string>

namespace muster::sandbox {

// A free port on loopback, reserved for a child to listen on. Without the reservation the kernel
// could give it to another process before the child starts, or while the child restarts.
class Port {
 public:
  Port();
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;
  ~Port();

  int number() const { return number_; }
  std::string address() const { return "127.0.0.1:" + std::to_string(number_); }

 private:
  int socket_;
  int number_ = 0;
};

}  // namespace muster::sandbox
