#include "dialects/multikueue/bid.h"

#include <array>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "dialects/fields.h"

namespace muster::dialects {

std::string_view name_of(Bid::Kind kind) {
  constexpr std::array kStarts = {"Now", "Later", "Never", "AskAgain"};
  return kStarts.at(static_cast<size_t>(kind));
}

std::string encode_bid(const Bid& bid) {
  boost::json::object encoded = {{"starts", name_of(bid.kind)}, {"reason", bid.reason}};
  if (bid.wait) encoded["seconds"] = std::chrono::ceil<std::chrono::seconds>(*bid.wait).count();
  return boost::json::serialize(encoded);
}

Bid decode_bid(std::string_view object) try {
  using enum Bid::Kind;
  formats::JsonParser parser;
  const std::string text = parser.parse(object)["metadata"]["annotations"][kBidAnnotation].text();
  if (text.empty()) return {Never, "it made no bid; its Muster must serve the webhook"};
  const formats::Value bid = parser.parse(text);
  return {decode_choice<Bid::Kind>(
              bid, "starts",
              {{"Now", Now}, {"Later", Later}, {"Never", Never}, {"AskAgain", AskAgain}}),
          bid["reason"].text(), decode_seconds(bid["seconds"])};
} catch (const formats::InputError& error) {
  return {Bid::Kind::Never, std::string("its bid cannot be read: ") + error.what()};
}

}  // namespace muster::dialects
