#pragma once

#include <string>
#include <utility>
#include <vector>

#include "clients/kube/reflector.h"

namespace muster::tests {

// Writes down each call: "began", "+name", "-name", "ended", "interrupted", "resumed".
struct RecordingSink : kube::Sink {
  void list_began() override { calls.emplace_back("began"); }
  void list_ended() override { calls.emplace_back("ended"); }
  void caught_up() override { calls.emplace_back("caught up"); }
  void changed(const formats::Value& object) override { record("+", object); }
  void deleted(const formats::Value& object) override { record("-", object); }
  void resumed() override { calls.emplace_back("resumed"); }
  void interrupted(const std::string& cause) override {
    calls.emplace_back("interrupted");
    message = cause;
  }
  bool forbidden(const std::string& /*message*/) override { return is_optional; }

  void record(const std::string& sign, const formats::Value& object) {
    calls.push_back(sign + object["metadata"]["name"].text());
  }

  std::vector<std::string> take() { return std::exchange(calls, {}); }

  std::vector<std::string> calls;
  bool is_optional = false;
  std::string message;  // of the last interruption
};

}  // namespace muster::tests
