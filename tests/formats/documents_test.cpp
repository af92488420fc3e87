#include "formats/documents.h"

#include <string>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace muster::formats {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

// Each document as "line json".
std::vector<std::string> read(std::string_view text) {
  std::vector<std::string> documents;
  read_documents(text, "f", [&](const Value& value, const Origin& origin) {
    documents.push_back(fmt::format("{} {}", origin.line, value.json()));
  });
  return documents;
}

std::string error_in(std::string_view text) {
  try {
    read(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

std::string nested(int levels, std::string_view inner = "") {
  return fmt::format("{}{}{}", std::string(levels, '['), inner, std::string(levels, ']'));
}

TEST(Documents, SkipsCommentsAndEmptyDocuments) {
  EXPECT_THAT(read("# one\n---\na: 1 # two\n---\n---\nb: [x, {}]\n...\n---\n"),
              ElementsAre(R"(3 {"a":1})", R"(6 {"b":["x",{}]})"));
  EXPECT_THAT(read({}), IsEmpty());
  EXPECT_THAT(read(" \t\n"), IsEmpty());
}

TEST(Documents, ReadsFilesAsEditorsSaveThem) {
  using namespace std::string_view_literals;
  const auto expected = ElementsAre(R"(1 {"a":"b"})");
  EXPECT_THAT(read("a:\r\n  b\r\n"), expected);
  EXPECT_THAT(read("\uFEFFa: b"), expected);
  EXPECT_THAT(read("\uFEFF{\"a\":\t\"b\"}\r\n"), expected);
  EXPECT_THAT(read("\xFF\xFE\x61\0:\0 \0\x62\0"sv), expected);
}

TEST(Documents, TypesOnlyScalarsThatRoundTrip) {
  EXPECT_THAT(read("a: [1, -2, true, false, null, ~, '3', !!str 4]\n5:"),
              ElementsAre(R"(1 {"a":[1,-2,true,false,null,null,"3","4"],"5":null})"));
  EXPECT_THAT(read("a: [0.5, 1.10, 129e6, 007, -0, yes, 99999999999999999999]"),
              ElementsAre(R"(1 {"a":["0.5","1.10","129e6","007","-0","yes",)"
                          R"("99999999999999999999"]})"));
}

TEST(Documents, EscapesText) {
  EXPECT_THAT(read("a: |\n  \"é\"\\\n"), ElementsAre(R"(1 {"a":"\"é\"\\\n"})"));
}

TEST(Documents, ExpandsAliases) {
  EXPECT_THAT(read("a: &x {b: &y 1}\nc: [*x, *y]"),
              ElementsAre(R"(1 {"a":{"b":1},"c":[{"b":1},1]})"));
  EXPECT_THAT(error_in("a: 1\nb: &x [*x]"), StartsWith("f:2: *x refers to no earlier anchor"));
}

TEST(Documents, OwnFieldsAndEarlierMergesWin) {
  EXPECT_THAT(read("- &x {a: 1, b: 1}\n- &y {<<: *x, b: 2, c: 2}\n- {<<: [*x, *y], '<<': 3}"),
              ElementsAre(R"(1 {"a":1,"b":1})", R"(2 {"b":2,"c":2,"a":1})",
                          R"(3 {"<<":3,"a":1,"b":1,"c":2})"));
  EXPECT_THAT(error_in("<<: text"), StartsWith("f:1: << takes a mapping"));
}

TEST(Documents, ReadsJsonDocumentsInARow) {
  EXPECT_THAT(read("{\"a\":\"}\\\"\"}\n\n{\n\"b\":2}{\"c\":3}\n---\nd: 4"),
              ElementsAre(R"(1 {"a":"}\""})", R"(3 {"b":2})", R"(4 {"c":3})", R"(6 {"d":4})"));
}

TEST(Documents, OpensTopLevelArrays) {
  const auto expected = ElementsAre(R"(2 {"a":1})", R"(4 {"b":2})");
  EXPECT_THAT(read("[\n{\"a\":1},\nnull,\n{\"b\":2}]"), expected);
  EXPECT_THAT(read("\n- a: 1\n-\n- b: 2"), expected);
}

TEST(Documents, NamesTheLineAndCauseOfAnError) {
  EXPECT_THAT(error_in("{\"a\":1}\n{\"a\":1,\n\"b\":[2}"),
              StartsWith("f:3: did not find expected"));
  EXPECT_THAT(error_in("a: 1\nb: \"open\n\n"), HasSubstr("quoted scalar that begins on line 2"));
  EXPECT_THAT(error_in("a:\n\tb: 1"), StartsWith("f:2: a tab is used for indentation"));
  EXPECT_THAT(error_in("a:\n  b: 1\n\tc: 1"), StartsWith("f:3: a tab is used for indentation"));
  EXPECT_THAT(error_in("a: 1\nb: \xFF"), AllOf(StartsWith("f:2: "), HasSubstr("UTF-8")));
  EXPECT_THAT(error_in("a: 1\n---\nhello"), StartsWith("f:3: expected a mapping"));
  EXPECT_THAT(error_in("a: {{ .Values.a }}"), HasSubstr("template"));
}

TEST(Documents, ARepeatedKeySuggestsTheMissingSeparator) {
  EXPECT_EQ(error_in("kind: Pod\nspec: {}\nkind: Job"),
            R"(f:3: the key "kind" is repeated; is a --- missing between documents?)");
  EXPECT_EQ(error_in("a:\n  b: 1\n  'b': 2"), R"(f:3: the key "b" is repeated)");
}

TEST(Documents, LimitsNesting) {
  const std::string refusal = "f:1: nested more than 100 levels deep";
  EXPECT_EQ(error_in("a: " + nested(99)), "no error");
  EXPECT_EQ(error_in("a: " + nested(100)), refusal);
  EXPECT_EQ(error_in(nested(100)), "no error");
  EXPECT_EQ(error_in(nested(101)), refusal);
  EXPECT_EQ(error_in(nested(1'000'000)), refusal);
  EXPECT_EQ(error_in(fmt::format("{{a: &a {}, b: {}}}", nested(60), nested(60, "*a"))), refusal);
}

TEST(Documents, LimitsAliasExpansion) {
  std::string doubling = "a0: &a0 [text]\n";
  for (int i = 1; i < 60; ++i) doubling += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(error_in(doubling), HasSubstr("aliases expand to more than 16 MiB"));

  std::string shared = fmt::format("- &node {{status: {}}}\n", std::string(4000, 'x'));
  for (int i = 1; i < 5000; ++i) shared += fmt::format("- {{<<: *node, name: n{}}}\n", i);
  EXPECT_EQ(read(shared).size(), 5000);
}

}  // namespace
}  // namespace muster::formats
