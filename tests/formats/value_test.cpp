#include "formats/value.h"

#include <gmock/gmock.h>

namespace muster::formats {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::StrEq;
using testing::ThrowsMessage;

TEST(Value, AbsentAndNullAreTheSame) {
  JsonParser parser;
  const Value pod = parser.parse(R"({"spec": null})");
  EXPECT_FALSE(pod["spec"]);
  EXPECT_EQ(pod["spec"]["nodeName"].text(), "");
  EXPECT_EQ(pod["status"]["count"].integer(), std::nullopt);
  EXPECT_EQ(pod["status"]["ready"].boolean(), std::nullopt);
  EXPECT_THAT(pod["spec"].items(), IsEmpty());
  EXPECT_THAT(pod["spec"].fields(), IsEmpty());
}

TEST(Value, ReadsScalarsAsPeopleTypeThem) {
  JsonParser parser;
  for (const char* four : {"4", "4.0", R"("4")", R"("004")", R"("4e0")"}) {
    EXPECT_EQ(parser.parse(four).integer(), 4) << four;
  }
  for (const char* yes : {"true", R"("True")", R"("yes")"}) {
    EXPECT_EQ(parser.parse(yes).boolean(), true) << yes;
  }
  EXPECT_THAT(parser.parse(R"([0.1, 8, null, false, "a"])").texts(),
              ElementsAre("0.1", "8", "false", "a"));
}

TEST(Value, FindsFieldsInAnyLetterCaseAndKeepsTheirNames) {
  JsonParser parser;
  const Value spec = parser.parse(R"({"NodeName": "n1", "ports": [ 1, 2 ]})");
  EXPECT_EQ(spec["nodeName"].text(), "n1");
  EXPECT_EQ(spec.fields().at(0).key(), "NodeName");
  EXPECT_EQ(spec["ports"].json(), "[1,2]");
}

TEST(Value, NamesTheFieldOfTheWrongKind) {
  JsonParser parser;
  const Value spec = parser.parse(R"({"count": 1.5, "ports": [{}]})");
  const auto rejects = [](const char* message) {
    return ThrowsMessage<InputError>(StrEq(message));
  };
  EXPECT_THAT([&] { spec["count"].integer(); }, rejects(R"(count: "1.5" is not a whole number)"));
  EXPECT_THAT([&] { spec["count"].boolean(); },
              rejects(R"(count: "1.5" is neither true nor false)"));
  EXPECT_THAT([&] { spec["count"].items(); }, rejects("count: expected a list"));
  EXPECT_THAT([&] { spec["ports"]["name"]; }, rejects("ports: expected a mapping"));
  EXPECT_THAT([&] { spec["ports"].texts(); }, rejects("ports: expected text"));
  EXPECT_THROW(parser.parse("{"), InputError);
}

}  // namespace
}  // namespace muster::formats
