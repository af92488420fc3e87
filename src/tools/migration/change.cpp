#include "tools/migration/change.h"

#include <algorithm>
#include <thread>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "dialects/json_edits.h"
#include "tools/admin/finding.h"

namespace muster::migration {
namespace {

namespace json = boost::json;
using formats::Value;

constexpr Duration kWriteTimeout = std::chrono::seconds(30);

// Makes a patch that gets a conflict if the object has changed since it was read.
std::string conditional_patch(const Value& object, json::array operations) {
  operations.push_back(
      put("/metadata/resourceVersion", json::string(object["metadata"]["resourceVersion"].text())));
  return json::serialize(operations);
}

// Reads the object again and returns the patch that it still needs, which is empty if it needs none
// or is gone.
std::string fresh_patch(http::Client& client, const Change& change) {
  const auto text = admin::read_object(client, change.target.path, change.target.label);
  if (!text) return {};
  formats::JsonParser parser;
  const Value object = parser.parse(*text);
  if (object["metadata"]["uid"].text() != change.target.uid) return {};
  json::array operations = change.edit(object);
  return operations.empty() ? "" : conditional_patch(object, std::move(operations));
}

}  // namespace

Target target_in(const std::string& collection, std::string_view kind, const Value& object) {
  const Value metadata = object["metadata"];
  const std::string ns = metadata["namespace"].text();
  const std::string name = metadata["name"].text();
  return {fmt::format("{} {}{}{}", kind, ns, ns.empty() ? "" : "/", name),
          collection + '/' + kube::escape(name), metadata["uid"].text()};
}

Change creation(std::string action, const std::string& collection, const json::value& object) {
  std::string body = json::serialize(object);
  formats::JsonParser parser;
  const Value parsed = parser.parse(body);
  return {std::move(action),
          target_in(collection, parsed["kind"].text(), parsed),
          {"POST", collection, std::move(body)}};
}

Change deletion(std::string action, Target target, const Value& object) {
  const json::object options = {{"preconditions", json::object{{"uid", target.uid}}}};
  kube::Request request{"DELETE", target.path, json::serialize(options)};
  return {std::move(action), std::move(target), std::move(request), dialects::copy_of(object)};
}

Change alteration(std::string action, Target target, const Value& object, Edit edit,
                  json::value before) {
  kube::Request request{"PATCH", target.path, conditional_patch(object, edit(object)),
                        kube::kJsonPatch};
  return {std::move(action), std::move(target), std::move(request), std::move(before),
          std::move(edit)};
}

json::value put(std::string_view pointer, json::value value) {
  return json::object{{"op", "add"}, {"path", pointer}, {"value", std::move(value)}};
}

json::value put_entry(const Value& object, std::string_view map, std::string_view key,
                      const char* value) {
  json::object entries;
  for (const Value& entry : object["metadata"][map].fields()) entries[entry.key()] = entry.text();
  if (value) {
    entries[key] = value;
  } else {
    entries.erase(key);
  }
  return put(fmt::format("/metadata/{}", map), std::move(entries));
}

void lift_gates(const Value& pod, std::initializer_list<std::string_view> gates,
                json::array& operations) {
  const std::vector<Value> all = pod["spec"]["schedulingGates"].items();
  json::array others;
  for (const Value& gate : all) {
    if (std::ranges::count(gates, gate["name"].text()) == 0)
      others.push_back(dialects::copy_of(gate));
  }
  if (others.size() < all.size())
    operations.push_back(put("/spec/schedulingGates", std::move(others)));
}

void execute(http::Client& client, const Change& change) {
  const auto deadline = std::chrono::steady_clock::now() + kWriteTimeout;
  kube::Request request = change.request;
  while (!request.body.empty()) {
    const kube::Response response = client.call(request);
    const bool is_gone = response.status == 404 && request.method != "POST";
    const bool is_conflict = response.status == 409;
    if (response.ok() || is_gone || (is_conflict && !change.edit)) return;
    if ((!is_conflict && response.status < 500) || std::chrono::steady_clock::now() > deadline)
      throw http::ApiError(request, response);
    if (is_conflict) {
      request.body = fresh_patch(client, change);
    } else {
      // The write is retried, because the API server goes on calling a webhook for a moment after
      // its removal.
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
  }
}

}  // namespace muster::migration
