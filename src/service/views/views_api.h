#pragma once

#include "service/views/snapshot_publisher.h"
#include "service/views/view_query.h"

namespace muster::views {

// Serves the JSON routes of docs/api.md. Safe to call on any thread.
class ViewsApi {
 public:
  ViewsApi(RunOnLoop run_on_loop, const Settings& settings)
      : run_on_loop_(run_on_loop), publisher_(std::move(run_on_loop)), catalog_(settings) {}

  // Returns JSON. Throws HttpError for a bad request, and std::runtime_error if the scheduling loop
  // cannot answer.
  std::string answer(const ViewQuery& query, const MayRead& may_read);

 private:
  boost::json::object explain(const ViewQuery& query, const MayRead& may_read);
  boost::json::object plan(const ViewQuery& query, const MayRead& may_read);

  RunOnLoop run_on_loop_;
  SnapshotPublisher publisher_;
  dialects::Catalog catalog_;
};

}  // namespace muster::views
