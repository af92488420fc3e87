#include <random>

#include <gmock/gmock.h>

#include "formats/cel/sample.h"

namespace muster::test {
namespace {

using testing::HasSubstr;

const std::vector<std::string>& truths() {
  static const std::vector<std::string> all = {
      R"(device.driver == "gpu" && device.attributes['gpu'].ok)",
      R"(device.attributes["gpu"].model.lowerAscii().matches('^a100.*$'))",
      R"(device.capacity["gpu"].memory.compareTo(quantity("80Gi")) == 0)",
      R"(device.capacity["gpu"].memory.isGreaterThan(quantity("80G")))",
      R"(quantity("500m").isLessThan(quantity("0.6")))",
      R"(device.attributes["gpu"].driver.isGreaterThan(semver("550.9.0")))",
      R"(semver("1.0.0-rc.9").isLessThan(semver("1.0.0-rc.10")) && semver("1.0.0-rc.10").isLessThan(semver("1.0.0")))",
      R"(cel.bind(gpu, device.attributes["gpu"], gpu.index in [1, 3] && !has(gpu.age)))",
      R"(!has(device.attributes["other"].model) && "gpu" in device.attributes)",
      R"((1 + 2 * 3 - -1) % 5 == 3 ? "a\tb".contains("\t") : false)",
      R"(r"a\b".size() == 3 && "ab".startsWith("a") && "ab".endsWith("b") && "a" < "b")",
      "1 <= 1 // a comment\n && 2 >= 1.5 && 1 != 2",
      R"(device.attributes["gpu"].age > 1 || true)",
      R"(!(device.attributes["gpu"].age > 1 && false))",
      R"(int(device.attributes["gpu"].ifName.substring(3, 4)) < 4)",
      R"(device.attributes["gpu"].numaNodes.map(n, n > 0, [n]).exists(l, l.includes(1)))",
      R"(device.attributes[?"gpu"].?age.orValue("a-b".split("-", 2).join("").size()) == 2)",
  };
  return all;
}

TEST(Cel, HoldsWhatIsTrueAndNotItsOpposite) {
  for (const std::string& text : truths()) {
    EXPECT_EQ(outcome_of(text), "true") << text;
    EXPECT_EQ(outcome_of("!(" + text + "\n)"), "false") << text;
  }
}

TEST(Cel, NamesWhatIsWrong) {
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {R"(device.attributes["gpu"].age > 1 || false)", "no such key: age"},
           {"device.driver", "the result to be true or false"},
           {"[1].sortBy(x, x) == [1]", "the function sortBy is not supported"},
           {"node.name == 'a'", "the name node is not known"},
           {"1u == 1u", "the number 1u is not supported"},
           {"true &&", "cannot be read at \"&&\""},
           {"1 / 0 == 1", "divided by zero"},
           {"9223372036854775807 + 1 > 0", "overflows"},
           {"'a' < 1", "cannot be compared"},
           {"'a'.matches('(')", "missing )"},
           {"quantity('much') == quantity('1')", "is not a quantity"}}) {
    EXPECT_THAT(outcome_of(text), HasSubstr(words)) << text;
  }
}

TEST(Cel, RefusesWhatIsPastItsLimits) {
  EXPECT_THAT(outcome_of(std::string(cel::kMaxBytes, ' ') + "true"), HasSubstr("bytes long"));
  EXPECT_THAT(outcome_of(std::string(5000, '(')), HasSubstr("nested over 32 deep"));
  EXPECT_EQ(outcome_of(std::string(10'000, '!') + "true"), "true");
  std::string doubling = "cel.bind(a, 'aaaaaaaa', ";
  for (int level = 0; level < 25; ++level) doubling += "cel.bind(a, a + a, ";
  EXPECT_THAT(outcome_of(doubling + "a == ''" + std::string(26, ')')), HasSubstr("costs over"));
}

// The quick share of what `./dev fuzz` does.
TEST(Cel, AnswersOrRefusesWhateverItIsGiven) {
  std::mt19937 random(1);
  int answers = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text = truths()[random() % truths().size()];
    const std::string& other = truths()[random() % truths().size()];
    text.replace(random() % text.size(), random() % 4,
                 other.substr(random() % other.size(), random() % 4));
    const std::string outcome = outcome_of(text);
    ASSERT_NE(outcome, "") << text;
    answers += outcome == "true" || outcome == "false" ? 1 : 0;
  }
  EXPECT_GT(answers, 200);
}

}  // namespace
}  // namespace muster::test
