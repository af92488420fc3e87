#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/api_server/fake_api_server.h"

namespace muster::faults {

// Every change there has been, as the watches of an API server give it: in order within a kind, and
// in no order between kinds.
class Journal final : public sim::Watcher {
 public:
  struct Entry {
    Time time;
    dialects::Object object;
    bool is_gone = false;
  };

  struct Stream {
    std::vector<Entry> entries;
    std::map<std::string, size_t> latest;  // by the object's key
  };

  explicit Journal(sim::FakeApiServer& cluster) : cluster_(cluster) { cluster.add_watcher(*this); }

  void changed(const dialects::Object& object) override { add(object, false); }
  void deleted(const dialects::Object& object) override { add(object, true); }

  const std::vector<Stream>& streams() const { return streams_; }

 private:
  void add(dialects::Object object, bool is_gone) {
    const dialects::OwnerObject* work = dialects::as_owner_object(object);
    const auto [known, added] =
        kinds_.try_emplace({object.index(), work ? work->type() : ""}, streams_.size());
    Stream& stream = added ? streams_.emplace_back() : streams_[known->second];
    stream.latest[dialects::metadata_of(object).key()] = stream.entries.size();
    stream.entries.push_back({cluster_.now(), std::move(object), is_gone});
  }

  const sim::FakeApiServer& cluster_;
  std::map<std::pair<size_t, std::string>, size_t> kinds_;
  std::vector<Stream> streams_;
};

}  // namespace muster::faults
