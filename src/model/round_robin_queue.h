#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include <absl/container/flat_hash_map.h>

namespace muster {

// Keys that wait for their turn, each in the line of one tenant. The tenants take turns, so a long
// line delays another tenant's key by one turn only.
template <typename Key>
class RoundRobinQueue {
 public:
  // A key that is queued already keeps its place.
  void push(const std::string& tenant, const Key& key) {
    const auto [place, added] = places_.try_emplace(key);
    if (!added) return;
    const auto line = lines_.try_emplace(tenant).first;
    place->second = {line, line->second.insert(line->second.end(), key)};
  }

  // Returns whether the key was queued.
  bool erase(const Key& key) {
    const auto place = places_.find(key);
    if (place == places_.end()) return false;
    const auto [line, position] = place->second;
    places_.erase(place);
    line->second.erase(position);
    if (line->second.empty()) lines_.erase(line);
    return true;
  }

  bool empty() const { return lines_.empty(); }

  // Takes the oldest key of the next tenant that `may_serve` accepts.
  std::optional<Key> pop(const auto& may_serve) {
    const auto line = next_line(may_serve);
    if (line == lines_.end()) return std::nullopt;
    last_served_ = line->first;
    Key key = line->second.front();
    erase(key);
    return key;
  }
  std::optional<Key> pop() {
    return pop([](const std::string& /*tenant*/) { return true; });
  }
  bool can_pop(const auto& may_serve) const { return next_line(may_serve) != lines_.end(); }

 private:
  using Lines = std::map<std::string, std::list<Key>>;

  Lines::const_iterator next_line(const auto& may_serve) const {
    auto line = lines_.upper_bound(last_served_);
    for (size_t left = lines_.size(); left > 0; --left, ++line) {
      if (line == lines_.end()) line = lines_.begin();
      if (may_serve(line->first)) return line;
    }
    return lines_.end();
  }

  Lines lines_;  // none is empty
  absl::flat_hash_map<Key, std::pair<typename Lines::iterator, typename std::list<Key>::iterator>>
      places_;
  std::string last_served_;
};

}  // namespace muster
