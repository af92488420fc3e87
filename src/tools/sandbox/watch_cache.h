#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>

#include "clients/kube/reflector.h"
#include "formats/value.h"

namespace muster::sandbox {

// A decoded copy of one collection, which a reflector keeps current. T is constructed from an
// object.
template <typename T>
class WatchCache final : kube::Sink {
 public:
  struct Options {
    std::string path;
    std::string key_field;                                  // of `metadata`
    std::function<void()> on_list;                          // after which anything may have changed
    std::function<void(const std::string& key)> on_change;  // also for a deletion
  };

  WatchCache(kube::Transport& transport, Options options)
      : options_(std::move(options)), reflector_(transport, {options_.path}, *this, /*seed=*/1) {}

  const std::map<std::string, T>& items() const { return items_; }

  const T* find(const std::string& key) const {
    const auto found = items_.find(key);
    return found == items_.end() ? nullptr : &found->second;
  }

 private:
  void list_began() override {
    listing_ = true;
    listed_.clear();
  }

  void list_ended() override {
    listing_ = false;
    items_ = std::exchange(listed_, {});
    options_.on_list();
  }

  void changed(const formats::Value& object) override {
    const std::string key = key_of(object);
    (listing_ ? listed_ : items_).insert_or_assign(key, T(object));
    if (!listing_) options_.on_change(key);
  }

  void deleted(const formats::Value& object) override {
    const std::string key = key_of(object);
    items_.erase(key);
    options_.on_change(key);
  }

  // Interruptions are ignored, because a stale copy does no harm to a reader whose writes are
  // conditional.
  void interrupted(const std::string& /*message*/) override {}
  void resumed() override {}

  std::string key_of(const formats::Value& object) const {
    return object["metadata"][options_.key_field].text();
  }

  Options options_;
  std::map<std::string, T> items_;
  std::map<std::string, T> listed_;
  bool listing_ = false;
  kube::Reflector reflector_;
};

}  // namespace muster::sandbox
