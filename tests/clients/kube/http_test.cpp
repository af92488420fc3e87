#include "clients/kube/http.h"

#include <gtest/gtest.h>

namespace muster::kube {
namespace {

TEST(Describe, GivesTheMessageOfAStatus) {
  EXPECT_EQ(describe({.status = 404, .body = R"({"kind":"Status","message":"no \"a\""})"}),
            "HTTP 404: no \"a\"");
}

TEST(Describe, PutsAnyOtherBodyOnOneLine) {
  EXPECT_EQ(describe({.status = 502, .body = "<h1>Bad\r\n  gateway</h1>\n"}),
            "HTTP 502: <h1>Bad gateway</h1>");
  EXPECT_EQ(describe({.status = 500, .body = "[1]"}), "HTTP 500: [1]");
  EXPECT_EQ(describe({.status = 503}), "HTTP 503");
}

TEST(Describe, CutsALongBodyBetweenCharacters) {
  const std::string start(496, 'x');
  EXPECT_EQ(describe({.status = 500, .body = start + "ééé"}), "HTTP 500: " + start + "...");
}

TEST(Describe, SaysWhyNoAnswerCame) { EXPECT_EQ(describe({.error = "refused"}), "refused"); }

TEST(Escape, KeepsOnlyUnreservedCharacters) {
  EXPECT_EQ(escape("aZ9-._~"), "aZ9-._~");
  EXPECT_EQ(escape("a/b?c=d&e+ é"), "a%2Fb%3Fc%3Dd%26e%2B%20%C3%A9");
}

}  // namespace
}  // namespace muster::kube
