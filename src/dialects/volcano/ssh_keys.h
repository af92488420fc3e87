#pragma once

#include <string>

namespace muster::dialects::volcano {

struct SshKeys {
  std::string private_key;  // PEM
  std::string public_key;   // a line of authorized_keys
};

// Generates ECDSA keys, because an RSA key would stall the scheduler. Throws std::runtime_error.
SshKeys new_ssh_keys();

}  // namespace muster::dialects::volcano
