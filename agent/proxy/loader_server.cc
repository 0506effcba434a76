#include "agent/proxy/loader_server.h"

#include <algorithm>
#include <array>
#include <optional>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "agent/dialect/loader.h"
#include "common/json/scratch.h"
#include "common/rules/protected_tools.h"

namespace secateur::agent::proxy {
namespace {

using boost::json::array;
using boost::json::object;

// Each request names it, and there is no handshake.
constexpr std::string_view kStatelessVersion = "2026-07-28";
// The newest first.
constexpr std::array<std::string_view, 4> kHandshakeVersions = {"2025-11-25", "2025-06-18",
                                                                "2025-03-26", "2024-11-05"};
constexpr std::string_view kVersionKey = "io.modelcontextprotocol/protocolVersion";
constexpr int kCacheMilliseconds = 3'600'000;

enum class RpcError {
  kParse = -32700,
  kInvalidRequest = -32600,
  kMethodNotFound = -32601,
  kInvalidParams = -32602,
  kHeaderMismatch = -32020,
  kUnsupportedVersion = -32022,
};

// A JSON-RPC response but for its id.
struct Outcome {
  int status = 200;
  std::string_view key = "result";
  object value;
};

Outcome Failure(int status, RpcError code, std::string_view message) {
  return {status, "error", {{"code", static_cast<int>(code)}, {"message", message}}};
}

McpAnswer Respond(json::Value id, const Outcome& outcome) {
  return {outcome.status, std::string(R"({"jsonrpc":"2.0","id":)")
                              .append(id ? id.Raw() : "null")
                              .append(",\"")
                              .append(outcome.key)
                              .append("\":")
                              .append(boost::json::serialize(outcome.value))
                              .append("}")};
}

bool HasHandshake(std::string_view version) {
  return std::ranges::count(kHandshakeVersions, version) > 0;
}

object ServerInfo() { return {{"name", rules::kLoaderServer}, {"version", "1"}}; }

object Capabilities() {
  object capabilities;
  capabilities["tools"] = object();
  return capabilities;
}

array Versions() {
  array versions(kHandshakeVersions.begin(), kHandshakeVersions.end());
  versions.emplace(versions.begin(), kStatelessVersion);
  return versions;
}

Outcome ListTools() {
  Outcome outcome;
  outcome.value["tools"].emplace_array().push_back(
      object{{"name", kLoaderName},
             {"description", kLoaderDescription},
             {"inputSchema", boost::json::parse(kLoaderSchema)},
             {"annotations", object{{"readOnlyHint", true},
                                    {"destructiveHint", false},
                                    {"idempotentHint", true},
                                    {"openWorldHint", false}}}});
  return outcome;
}

Outcome CallTool(json::Value params) {
  if (!params["name"].Is(kLoaderName)) {
    return Failure(200, RpcError::kInvalidParams, "the only tool is load_tools");
  }
  const json::Value names = params["arguments"]["names"];
  bool valid = names.IsArray();
  for (const json::Value name : names.Elements()) valid = valid && name.IsString();
  Outcome outcome{.value = {{"isError", !valid}}};
  outcome.value["content"].emplace_array().push_back(
      object{{"type", "text"},
             {"text", valid ? "Those of these tools that exist are loaded, and can be called now."
                            : "`names` must be an array of tool names."}});
  return outcome;
}

std::optional<Outcome> ServeWithHandshake(json::Value method, json::Value params) {
  if (method.Is("initialize")) {
    const std::string asked = params["protocolVersion"].String();
    const std::string_view version = HasHandshake(asked) ? asked : kHandshakeVersions.front();
    return Outcome{.value = {{"protocolVersion", version},
                             {"capabilities", Capabilities()},
                             {"serverInfo", ServerInfo()}}};
  }
  if (method.Is("ping")) return Outcome();
  if (method.Is("tools/list")) return ListTools();
  if (method.Is("tools/call")) return CallTool(params);
  return std::nullopt;
}

std::optional<Outcome> ServeStateless(json::Value method, json::Value params) {
  Outcome outcome;
  if (method.Is("tools/call")) {
    outcome = CallTool(params);
    if (outcome.key == "error") return outcome;
  } else {
    if (method.Is("tools/list")) {
      outcome = ListTools();
    } else if (method.Is("server/discover")) {
      outcome.value = {{"supportedVersions", Versions()}, {"capabilities", Capabilities()}};
    } else {
      return std::nullopt;
    }
    outcome.value["ttlMs"] = kCacheMilliseconds;
    outcome.value["cacheScope"] = "public";
  }
  outcome.value["resultType"] = "complete";
  outcome.value["_meta"].emplace_object()["io.modelcontextprotocol/serverInfo"] = ServerInfo();
  return outcome;
}

// Headers repeat parts of the body for those who route by them, and must not say otherwise.
bool HeadersAgree(const RequestHead& head, json::Value request) {
  const auto agrees = [&](std::string_view header, json::Value value) {
    const std::string_view said = FindHeader(head.headers, header);
    return said.empty() || !value || said == value.String();
  };
  const json::Value params = request["params"];
  return agrees("mcp-protocol-version", params["_meta"][kVersionKey]) &&
         agrees("mcp-method", request["method"]) && agrees("mcp-name", params["name"]);
}

Outcome Serve(const RequestHead& head, json::Value request) {
  const json::Value method = request["method"];
  const json::Value params = request["params"];
  if (!HeadersAgree(head, request)) {
    return Failure(400, RpcError::kHeaderMismatch, "the headers do not match the body");
  }
  std::string version = params["_meta"][kVersionKey].String();
  if (version.empty() && !method.Is("initialize")) {
    version = FindHeader(head.headers, "mcp-protocol-version");
  }
  const bool stateless = version == kStatelessVersion;
  if (!stateless && !version.empty() && !HasHandshake(version)) {
    Outcome failure = Failure(400, RpcError::kUnsupportedVersion, "unsupported protocol version");
    failure.value["data"] = object{{"supported", Versions()}, {"requested", version}};
    return failure;
  }
  // With a handshake, a 404 would mean that the session has ended.
  return (stateless ? ServeStateless(method, params) : ServeWithHandshake(method, params))
      .value_or(Failure(stateless ? 404 : 200, RpcError::kMethodNotFound, "method not found"));
}

McpAnswer AnswerMessage(const RequestHead& head, json::Value message) {
  if (!message["jsonrpc"].Is("2.0")) {
    return Respond({}, Failure(400, RpcError::kInvalidRequest, "not a JSON-RPC 2.0 message"));
  }
  if (!message["method"] || !message["id"].IsSet()) return {.status = 202};
  return Respond(message["id"], Serve(head, message));
}

}  // namespace

bool IsLoaderPath(std::string_view target, const Upstreams& upstreams) {
  std::string_view path = target.substr(0, target.find('?'));
  if (path.ends_with('/')) path.remove_suffix(1);
  return path == "/.secateur/mcp" || (path == "/mcp" && !upstreams.contains("mcp"));
}

McpAnswer AnswerMcp(const RequestHead& head, std::string_view body) {
  // It has nothing to say unasked, and no session to end.
  if (head.method != "POST") return {.status = 405};
  const json::Scratch document;
  const json::Value root = document->Parse(body);
  if (!root) return Respond({}, Failure(400, RpcError::kParse, "the body is not JSON"));
  if (root.Elements().empty()) return AnswerMessage(head, root);

  // 2025-03-26 allows a batch.
  std::string answers;
  for (const json::Value message : root.Elements()) {
    const std::string answer = AnswerMessage(head, message).body;
    if (!answer.empty()) answers.append(answers.empty() ? "[" : ",").append(answer);
  }
  return answers.empty() ? McpAnswer{.status = 202} : McpAnswer{.body = answers + "]"};
}

}  // namespace secateur::agent::proxy
