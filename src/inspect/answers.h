#pragma once

#include "inspect/gazette.h"
#include "inspect/query.h"

namespace muster::inspect {

// The routes of docs/api.md. Safe on any thread.
class Answers {
 public:
  Answers(Consult consult, const Settings& settings)
      : consult_(consult), gazette_(std::move(consult)), catalog_(settings) {}

  // As JSON. Throws Declined, or std::runtime_error as `Consult` does.
  std::string answer(const Query& query, const MayRead& may_read);

 private:
  boost::json::object explain(const Query& query, const MayRead& may_read);
  boost::json::object plan(const Query& query, const MayRead& may_read);

  Consult consult_;
  Gazette gazette_;
  dialects::Catalog catalog_;
};

}  // namespace muster::inspect
