#pragma once

#include "scheduler/cache/cache_view.h"
#include "scheduler/cache/write_feedback.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/event_recorder.h"

namespace muster::controllers {

// Sends the server-side dry runs that show what admission plugins and webhooks do to the pods of
// each template, and gives the results to the cache. A dry run stores nothing.
class PodDryRunController final : public Controller {
 public:
  // Which dry runs one controller sends. Those of work that could start are urgent.
  enum class Scope { Urgent, All };

  PodDryRunController(Scope scope, const cache::CacheView& cache, cache::WriteFeedback& feedback,
                      EventRecorder& event_recorder)
      : scope_(scope), cache_(cache), feedback_(feedback), event_recorder_(event_recorder) {}

  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override;

 private:
  Scope scope_;
  const cache::CacheView& cache_;
  cache::WriteFeedback& feedback_;
  EventRecorder& event_recorder_;
};

}  // namespace muster::controllers
