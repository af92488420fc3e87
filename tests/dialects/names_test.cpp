#include "dialects/names.h"

#include <gmock/gmock.h>

namespace muster::dialects {
namespace {

TEST(Names, ADnsSubdomainIsLabelsJoinedByDots) {
  for (const char* name : {"a", "0", "a--b", "a-b.c0"}) EXPECT_TRUE(is_dns_subdomain(name)) << name;
  for (const char* name : {"", "A", "-a", "a-", "a..b", "a.-b", "a-.b", ".a", "a_b"})
    EXPECT_FALSE(is_dns_subdomain(name)) << name;
  EXPECT_TRUE(is_dns_subdomain(std::string(253, 'a')));
  EXPECT_FALSE(is_dns_subdomain(std::string(254, 'a')));
}

TEST(Names, ADnsLabelIsShortAndHasNoDot) {
  EXPECT_TRUE(is_dns_label(std::string(63, 'a')));
  EXPECT_FALSE(is_dns_label(std::string(64, 'a')));
  EXPECT_FALSE(is_dns_label("a.b"));
}

}  // namespace
}  // namespace muster::dialects
