#include "service/outcomes.h"

#include <gmock/gmock.h>

namespace muster::service {
namespace {

using Cause = controllers::Outcome::Cause;
using enum controllers::Outcome::Kind;

TEST(Outcomes, AreUnknownWheneverTheWriteMayStillHappen) {
  for (const int status : {0, 302, 408, 500, 503, 504}) {
    EXPECT_EQ(outcome_of({status}).kind, Unknown) << status;
  }
  for (const int status : {400, 401, 403, 422})
    EXPECT_EQ(outcome_of({status}).kind, Refused) << status;
  EXPECT_EQ(outcome_of({409}).kind, Outdated);
  EXPECT_EQ(outcome_of({429}).kind, Throttled);
}

TEST(Outcomes, AWriteThatIsNotKeptOrThatAWebhookCannotJudgeIsRefused) {
  const auto api = std::make_shared<dialects::ApiResource>(
      "Sweep", "example.com", "sweeps", std::vector(1, dialects::FieldKeys{"spec", "paused"}));
  const controllers::Write suspension{dialects::SetSuspended{{}, true, false, {api, "v1"}}};
  EXPECT_EQ(outcome_of(suspension, {200, R"({"spec": {"paused": true}})"}).kind, Done);
  const controllers::Outcome dropped = outcome_of(suspension, {200, R"({"spec": {}})"});
  EXPECT_EQ(dropped.kind, Refused);
  EXPECT_THAT(dropped.message, testing::HasSubstr("did not keep spec.paused"));
  EXPECT_EQ(outcome_of(suspension, {200, "<html>"}).kind, Unknown);
  const controllers::Outcome unjudged =
      outcome_of(suspension, {500, R"({"message": "failed calling webhook"})"});
  EXPECT_EQ(unjudged.kind, Refused);
  EXPECT_EQ(unjudged.cause, Cause::WebhookUnreachable);
}

TEST(Outcomes, OnlyAFailedValidationMakesAnObjectInvalid) {
  EXPECT_EQ(outcome_of({422, R"({"reason": "Invalid", "details": {"kind": "Pod"}})"}).cause,
            Cause::InvalidObject);
  // An admission policy's denial, a JSON patch whose test failed, and a proxy's answers.
  for (const char* body :
       {R"({"reason": "Invalid", "details": {"kind": "pods"}})",
        R"({"reason": "Invalid", "details": {}})", R"({"details": 1})", "<html>"})
    EXPECT_EQ(outcome_of({422, body}).cause, Cause::Other) << body;
}

}  // namespace
}  // namespace muster::service
