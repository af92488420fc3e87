#include "service/requests.h"

#include <gmock/gmock.h>

#include "formats/value.h"

namespace muster::service {
namespace {

using enum controllers::Outcome::Kind;

TEST(Requests, ABindHoldsForOneVersionOfOnePodAndItsNamesStayText) {
  const controllers::Bind bind{{"team", "a/../\"b", "u1", "7"}, "node\"1", 3};
  const kube::Request request = requests_for({bind}, {}).at(0);
  EXPECT_EQ(request.path, "/api/v1/namespaces/team/pods/a%2F..%2F%22b/binding");
  formats::JsonParser parser;
  const formats::Value body = parser.parse(request.body);
  EXPECT_EQ(body["metadata"]["uid"].text(), "u1");
  EXPECT_EQ(body["metadata"]["resourceVersion"].text(), "7");
  EXPECT_EQ(body["metadata"]["annotations"]["muster.dev/rank"].text(), "3");
  EXPECT_EQ(body["target"]["name"].text(), "node\"1");
}

TEST(Requests, ALongNoteIsCutBetweenCharacters) {
  std::string note;
  for (int count = 0; count < 1000; ++count) note += "é";
  const kube::Request request = requests_for({controllers::CreateEvent{.note = note}}, {}).at(0);
  formats::JsonParser parser;
  EXPECT_THAT(parser.parse(request.body)["note"].text(),
              testing::AllOf(testing::SizeIs(testing::Le(1024)), testing::EndsWith("é...")));
}

TEST(Outcomes, AreUnknownWheneverTheWriteMayStillHappen) {
  for (const int status : {0, 302, 408, 500, 503, 504}) {
    EXPECT_EQ(outcome_of({status}).kind, Unknown) << status;
  }
  for (const int status : {400, 401, 403, 422})
    EXPECT_EQ(outcome_of({status}).kind, Refused) << status;
  EXPECT_EQ(outcome_of({409}).kind, Outdated);
  EXPECT_EQ(outcome_of({429}).kind, Throttled);
}

}  // namespace
}  // namespace muster::service
