#include "clients/http/curl_transport.h"

#include <latch>
#include <thread>

#include <gmock/gmock.h>

#include "support/eventually.h"
#include "support/stand_in_server.h"

namespace muster::http {
namespace {

using namespace std::chrono_literals;

TEST(CurlTransport, IsStalledWhileItsThreadIsStuck) {
  const test::StandInServer server;
  CurlTransport transport(server.as_api_server(), 200ms);
  std::latch goes_on(1);
  transport.post([&] { goes_on.wait(); });
  const std::jthread thread([&](const std::stop_token& stop) { transport.run(stop); });
  const auto state = [&]() -> std::string { return transport.is_stalled() ? "stalled" : "polls"; };
  EXPECT_TRUE(test::eventually(state, "stalled"));
  goes_on.count_down();
  EXPECT_TRUE(test::eventually(state, "polls"));
}

TEST(CurlTransport, LargeAnswersThatArriveTogetherAreWhole) {
  constexpr int kRequests = 6;
  const std::string body(size_t{3} << 20, 'x');
  test::StandInServer server;
  server.answer_with([&](const httplib::Request&, httplib::Response& response) {
    response.set_content(body, "application/octet-stream");
  });
  CurlTransport transport(server.as_api_server());
  std::vector<size_t> sizes(kRequests);
  int done = 0;
  for (size_t& size : sizes) {
    transport.stream(
        {.path = "/"}, [&size](std::string_view bytes) { size += bytes.size(); },
        [&](const kube::Response&) { ++done; });
  }
  while (done < kRequests) transport.poll(1s);
  EXPECT_THAT(sizes, testing::Each(body.size()));
}

}  // namespace
}  // namespace muster::http
