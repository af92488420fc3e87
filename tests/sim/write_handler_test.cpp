#include "sim/api_server/write_handler.h"

#include <concepts>
#include <type_traits>
#include <variant>

#include <gmock/gmock.h>

#include "sim/api_server/fake_api_server.h"

namespace muster::sim {
namespace {

template <typename Write>
concept IsHandled = requires(WriteHandler handler, const Write& write) { handler.handle(write); };

template <typename Write>
concept IsIgnored = requires(const Write& write) {
  { WriteHandler::handle(write) } -> std::same_as<IgnoredWrite>;
};

template <typename Visit, typename... Writes>
void for_each_write(std::type_identity<std::variant<Writes...>> /*variant*/, const Visit& visit) {
  (visit(Writes{}), ...);
}

// It has all that dialects/writes.h asks of a write's struct.
struct UnknownWrite {
  [[maybe_unused]] static constexpr std::string_view kMetricLabel = "unknown";
  dialects::ObjectMeta object;
};

TEST(WriteHandler, AWriteWithoutAnOverloadOfItsOwnDoesNotCompile) {
  EXPECT_FALSE(IsHandled<UnknownWrite>);
  for_each_write(std::type_identity<dialects::WriteVariant>(),
                 []<typename Write>(const Write& /*write*/) { EXPECT_TRUE(IsHandled<Write>); });
}

class ChangeCounter final : public Watcher {
 public:
  void changed(const dialects::Object& /*object*/) override { ++changes; }
  void deleted(const dialects::Object& /*object*/) override { ++changes; }

  int changes = 0;
};

TEST(WriteHandler, AnIgnoredWriteSaysWhyAndIsDoneWithoutAChange) {
  const Settings settings;
  FakeApiServer server(Time(), settings);
  ChangeCounter counter;
  server.add_watcher(counter);
  int ignored = 0;
  for_each_write(std::type_identity<dialects::WriteVariant>(), [&]<typename Write>(
                                                                   const Write& write) {
    if constexpr (IsIgnored<Write>) {
      ++ignored;
      EXPECT_NE(WriteHandler::handle(write).why, "");
      EXPECT_EQ(server.perform(controllers::Write{write}).kind, controllers::Outcome::Kind::Done);
    }
  });
  EXPECT_GT(ignored, 0);
  EXPECT_EQ(counter.changes, 0);
}

}  // namespace
}  // namespace muster::sim
