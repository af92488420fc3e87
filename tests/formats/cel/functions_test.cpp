#include <gmock/gmock.h>

#include "formats/cel/sample.h"

namespace muster::test {
namespace {

// The texts may call the sample device's attributes `gpu`.
std::string outcome_with_gpu(const std::string& text) {
  return outcome_of("cel.bind(gpu, device.attributes['gpu'], " + text + ")");
}

void expect_truths(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) EXPECT_EQ(outcome_with_gpu(text), "true") << text;
}

void expect_errors(const std::vector<std::pair<std::string, std::string>>& cases) {
  for (const auto& [text, words] : cases)
    EXPECT_THAT(outcome_with_gpu(text), testing::HasSubstr(words)) << text;
}

// Binds `a` to `seed` added to itself until it is 2 to the power of `doublings` times as long.
std::string with_long(const std::string& seed, int doublings, const std::string& body) {
  std::string text = "cel.bind(a, " + seed + ", ";
  for (int level = 0; level < doublings; ++level) text += "cel.bind(a, a + a, ";
  return text + body + std::string(doublings + 1, ')');
}

TEST(CelFunctions, ConvertBetweenTypes) {
  expect_truths({
      "int('-12') == -12 && int('+7') == 7 && int(2.9) == 2 && int(-2.9) == -2 && 0x1e == 30",
      "double('1.5') * 2.0 == 3.0 && double(gpu.index) / 2.0 - 0.5 + 1.0 == 2.0",
      "string(gpu.index) == '3' && string(true) == 'true' && string(dyn('a')) == 'a'",
      "string(1.5) == '1.5' && string(100000.0) == '100000' && string(1000000.0) == '1e+06'",
      "string(1234567.0) == '1.234567e+06' && string(1.0 / 0.0) == '+Inf'",
      "bool('True') && bool('1') && !bool('f') && bool(true)",
  });
  expect_errors({
      {"int('rdma') == 1", "\"rdma\" cannot be converted to int"},
      {"int(' 1') == 1", "cannot be converted"},
      {"int('1.0') == 1", "cannot be converted"},
      {"int('9223372036854775808') == 1", "cannot be converted"},
      {"int(1e19) == 1", "cannot be converted"},
      {"int(0.0 / 0.0) == 1", "cannot be converted"},
      {"int(true) == 1", "cannot be converted"},
      {"double('1e999') > 1.0", "cannot be converted"},
      {"bool('yes')", "cannot be converted"},
      {"string([1]) == ''", "cannot be converted"},
      {"1.0 + 1 == 2.0", "expected a decimal"},
  });
}

TEST(CelFunctions, CountCodePointsInStrings) {
  expect_truths({
      "'größe'.substring(2, 4) == 'öß' && 'größe'.substring(4) == 'e' && 'a'.substring(1) == ''",
      "'größe'.charAt(3) == 'ß' && 'größe'.charAt(5) == ''",
      "'öaöa'.indexOf('a') == 1 && 'öaöa'.indexOf('a', 2) == 3 && 'öa'.indexOf('b') == -1",
      "'öaöa'.lastIndexOf('a') == 3 && 'öaöa'.lastIndexOf('a', 2) == 1",
      "'ab'.indexOf('', 9) == 2 && 'ab'.lastIndexOf('') == 2 && 'ab'.lastIndexOf('a', 2) == -1",
      "'aöb'.split('') == ['a', 'ö', 'b'] && 'aöb'.split('', 2) == ['a', 'öb']",
      "'ö'.replace('', '-') == '-ö-'",
  });
  expect_errors({
      {"'ab'.substring(3) == ''", "index out of range: 3"},
      {"'ab'.substring(0, 3) == ''", "index out of range: 3"},
      {"'ab'.substring(2, 1) == ''", "starts at 2 and ends at 1"},
      {"'ab'.charAt(-1) == ''", "index out of range: -1"},
      {"'ab'.indexOf('a', -1) == 0", "index out of range: -1"},
      {"'ab'.substring() == ''", "not with these arguments"},
  });
}

TEST(CelFunctions, SplitJoinAndReplace) {
  expect_truths({
      "'a,,b,'.split(',') == ['a', '', 'b', ''] && ''.split(',') == [''] && ''.split('') == []",
      "'a,b,c'.split(',', 2) == ['a', 'b,c'] && 'a,b'.split(',', 0) == []",
      "'a,b'.split(',', 1) == ['a,b'] && 'a,b'.split(',', -1) == ['a', 'b']",
      "'aaa'.replace('aa', 'b') == 'ba' && 'aaa'.replace('a', 'b', 2) == 'bba'",
      "['', 'a', 'b'].join('-') == '-a-b' && ['a', 'b'].join() == 'ab'",
      R"(' \t\u00a0a b\n'.trim() == 'a b' && ' '.trim() == '')",
      "gpu.model.find('[0-9]+') == '100' && gpu.model.find('z') == ''",
  });
  expect_errors({{"[1].join() == '1'", "expected a string"}});
}

TEST(CelFunctions, WorkOnLists) {
  expect_truths({
      "gpu.numaNodes.includes(1) && !gpu.numaNodes.includes(2) && !gpu.numaNodes.includes('1')",
      "gpu.index.includes(3) && !gpu.model.includes('A100')",
      "gpu.driver.includes(semver('550.54.15')) && [gpu.driver].includes(semver('550.54.15'))",
      "gpu.numaNodes + [2] == [0, 1, 2] && [1, 2, 3].slice(1, 2) == [2]",
      "[1, 2, 1].indexOf(1) == 0 && [1, 2, 1].lastIndexOf(1) == 2 && [1].indexOf(2) == -1",
      "[2, 1, 3].min() == 1 && [2, 3, 1].max() == 3 && [1, 2].sum() == 3 && [0.5].sum() == 0.5",
      "sets.contains([1, 2], [2]) && !sets.contains([2], [1, 2])",
      "sets.intersects(gpu.numaNodes, [1, 5]) && !sets.intersects([1], [])",
      "sets.equivalent([1, 2, 2], [2, 1]) && !sets.equivalent([1, 2], [1])",
      "cel.bind(sets, 'ab', sets.contains('a'))",
  });
  expect_errors({{"[].min() == 0", "an empty list"}, {"[1].slice(0, 2) == []", "has no slice"}});
}

TEST(CelFunctions, LoopOverListsAndMaps) {
  expect_truths({
      "gpu.numaNodes.all(n, n < 2) && !gpu.numaNodes.all(n, n < 1) && [].all(n, false)",
      "gpu.numaNodes.exists(n, n == 1) && !gpu.numaNodes.exists(n, n == 2)",
      "[1, 2].exists_one(n, n > 1) && ![1, 2].exists_one(n, n > 0)",
      "[1, 2, 3].filter(n, n != 2).map(n, n * 2) == [2, 6] && [1, 2].map(n, n > 1, -n) == [-2]",
      "device.attributes.exists_one(domain, domain == 'gpu') && gpu.exists(key, key == 'ok')",
      "[0, 1].exists(n, 1 / n == 1) && ![0, 1].all(n, 1 / n == 0)",
      "[1].all(n, ([0].all(n, 1 / n == 1) || true) && n == 1)",
  });
  expect_errors({
      {"[0, 1].all(n, 1 / n == 1)", "divided by zero"},
      {"[1, 0].exists_one(n, 1 / n == 1)", "divided by zero"},
      {"gpu.index.exists(n, n == 3)", "expected a list or a map"},
      {"[1].all(n, true) && n == 1", "the name n is not known"},
      {"[1].filter(n, n) == []", "expected true or false"},
  });
}

TEST(CelFunctions, AllowForAbsentAttributes) {
  expect_truths({
      "gpu.?index.orValue(0) == 3 && gpu.?age.orValue(0) == 0 && gpu[?'ok'].value()",
      "!gpu.?age.years.hasValue() && device.?attributes.gpu.ok.hasValue()",
      "device.attributes[?'other'].hasValue() && !device.attributes['other'].?ok.hasValue()",
      "gpu.?age.or(gpu.?index) == optional.of(3) && gpu.?age == optional.none()",
      "gpu.?index.orValue(gpu.age) == 3 && gpu.numaNodes[?2].orValue(-1) == -1",
      "has(device.?attributes.gpu.ok) && !has(gpu.?age.years)",
      "gpu == device.attributes.gpu && gpu != device.capacity.gpu",
  });
  expect_errors({{"gpu.?age.value() == 1", "is absent"},
                 {"gpu.index.orValue(1) == 3", "expected an optional value"}});
}

TEST(CelFunctions, CalculateWithQuantitiesAndVersions) {
  expect_truths({
      "device.capacity['gpu'].memory.sub(quantity('79Gi')).asInteger() == 1073741824",
      "quantity('100m').add(quantity('200m')) == quantity('300m')",
      "quantity('1k').add(1).sub(2).asApproximateFloat() == 999.0",
      "sign(quantity('-1')) == -1 && sign(quantity('0')) == 0 && sign(quantity('1m')) == 1",
      "quantity('2').isInteger() && !quantity('1.5').isInteger()",
      "isQuantity('1Gi') && !isQuantity('1GiB')",
      "isSemver('1.2.3') && !isSemver('v1.2') && isSemver('v1.2', true)",
      "semver('v01', true) == semver('1.0.0') && !isSemver('1.2-rc', true)",
  });
  expect_errors({{"quantity('1.5').asInteger() == 1", "cannot be converted"}});
}

TEST(CelFunctions, AreChargedBeforeTheyOutgrowTheirArguments) {
  for (const std::string& text : {
           with_long("'aaaaaaaa'", 12, "a.replace('', a) == ''"),
           with_long("'aaaaaaaa'", 12, "a.split('').join(a) == ''"),
           with_long("'aaaaaaaa'", 12, "(a + a).contains(a + 'b')"),
           with_long("'aaaaaaaa'", 12, "a.matches('(a{30}){30}b')"),
           with_long("[1]", 14, "sets.intersects(a, a.map(n, 2))"),
           with_long("[1]", 10, "a.all(x, a.all(y, a.all(z, true)))"),
           with_long("[1]", 14, "a.exists(x, x / 0 == 1) || true"),
           with_long("[1]", 10, "a.all(x, " + std::string(5000, '!') + "true)"),
       }) {
    EXPECT_THAT(outcome_of(text), testing::HasSubstr("costs over")) << text;
  }
}

}  // namespace
}  // namespace muster::test
