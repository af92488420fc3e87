#pragma once

#include <string>

namespace muster::sandbox {

// A free port on loopback, kept for a child to listen on. Were it merely found free, the kernel
// could hand it to someone else before the child starts, or while the child restarts.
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
