#include "cli/audit/mcp.h"

#include <set>

#include <absl/time/clock.h>

#include "agent/meter/sse.h"
#include "common/base/embedded.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/http/client.h"

namespace secateur::audit {

std::span<const EmbeddedFile> EmbeddedScripts();

namespace {

constexpr size_t kMaxPages = 10'000;
constexpr const char* kHandshakeVersion = "2025-11-25";
// From this version on there is no handshake, and each request says what it speaks.
constexpr const char* kStatelessVersion = "2026-07-28";

// One conversation with a server. A value that it returns lasts until its next call.
class Session {
 public:
  Session(const McpServer& server, absl::Time deadline) : server_(server), deadline_(deadline) {}

  ~Session() {
    if (!session_id_.empty()) http::Fetch(HttpRequest("DELETE", "")).IgnoreError();
  }

  // Adds the name that the server gives itself, if it differs.
  absl::Status Open(std::string& name) {
    if (server_.url.empty()) {
      if (server_.launch.arguments.empty()) return Invalid("has neither a command nor a URL");
      ASSIGN_OR_RETURN(child_, Child::Start(server_.launch, server_.folder, deadline_));
    }
    const absl::StatusOr<json::Value> hello =
        Call("initialize", fmt::format(R"("protocolVersion":"{}","capabilities":{{}},)"
                                       R"("clientInfo":{{"name":"secateur","version":"1"}})",
                                       kHandshakeVersion));
    if (absl::IsFailedPrecondition(hello.status())) {
      version_ = kStatelessVersion;
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(hello.status());
    version_ = (*hello)["protocolVersion"].String();
    const std::string own = (*hello)["serverInfo"]["name"].String();
    if (!own.empty() && own != name) name += " (" + own + ")";
    return Send("notifications/initialized", "", "");
  }

  // `cursor` is JSON, or empty for the first page.
  absl::StatusOr<json::Value> ListTools(const std::string& cursor) {
    std::vector<std::string> members;
    if (!cursor.empty()) members.push_back(R"("cursor":)" + cursor);
    if (version_ == kStatelessVersion) {
      members.push_back(fmt::format(R"("_meta":{{"io.modelcontextprotocol/protocolVersion":"{}",)"
                                    R"("io.modelcontextprotocol/clientCapabilities":{{}}}})",
                                    version_));
    }
    return Call("tools/list", Join(members, ","));
  }

 private:
  // FAILED_PRECONDITION if the server refuses.
  absl::StatusOr<json::Value> Call(const std::string& method, const std::string& members) {
    ++id_;
    answer_ = {};
    RETURN_IF_ERROR(Send(method, fmt::format(R"("id":{},)", id_), members));
    while (child_ && !answer_) {
      ASSIGN_OR_RETURN(const std::string line, child_->ReadLine());
      Receive(line);
    }
    if (!answer_) return absl::UnavailableError(method + " got no answer; is this MCP?");
    if (!answer_["error"].IsSet()) return answer_["result"];
    return absl::FailedPreconditionError(
        fmt::format("{} was refused: {}", method, Printable(answer_["error"]["message"].String())));
  }

  // Servers also write logs, notifications and requests of their own.
  void Receive(std::string_view message) {
    if (answer_) return;
    text_ = message;
    const json::Value root = document_.Parse(text_);
    if (!root["method"] && root["id"].Int() == id_) answer_ = root;
    if (child_ && root["method"].Is("ping") && root["id"]) {
      child_->WriteLine(
          fmt::format(R"({{"jsonrpc":"2.0","id":{},"result":{{}}}})", root["id"].Raw()));
    }
  }

  http::ClientRequest HttpRequest(const std::string& verb, const std::string& method) const {
    http::ClientRequest request{.method = verb, .url = server_.url, .headers = server_.headers};
    request.timeout =
        absl::ToChronoMilliseconds(std::max(deadline_ - absl::Now(), absl::Milliseconds(1)));
    const auto add = [&](const char* name, const std::string& value) {
      if (!value.empty()) request.headers.emplace_back(name, Printable(value));
    };
    add("Content-Type", "application/json");
    add("Accept", "application/json, text/event-stream");
    add("Mcp-Session-Id", session_id_);
    add("MCP-Protocol-Version", version_);
    add("Mcp-Method", method);
    return request;
  }

  absl::Status Send(const std::string& method, const std::string& id, const std::string& members) {
    const std::string message =
        fmt::format(R"({{"jsonrpc":"2.0",{}"method":"{}","params":{{{}}}}})", id, method, members);
    if (child_) {
      child_->WriteLine(message);
      return absl::OkStatus();
    }
    http::ClientRequest request = HttpRequest("POST", method);
    request.body = message;
    // The answer is one JSON text, or an event of a stream that need not end with it.
    std::string body;
    agent::SseSplitter events(kMaxAnswerBytes);
    const auto receive = [&](std::string_view data) { Receive(data); };
    request.on_data = [&](std::string_view piece) {
      body += piece;
      events.Feed(piece, receive);
      return !answer_ && body.size() <= kMaxAnswerBytes;
    };
    ASSIGN_OR_RETURN(const http::ClientResponse response, http::Fetch(request));
    events.Finish(receive);
    Receive(body + response.body);
    if (session_id_.empty()) session_id_ = response.Header("mcp-session-id");
    if (response.status == 401 || response.status == 403) {
      return absl::PermissionDeniedError(fmt::format(
          "HTTP {}; give it a token with --header 'Authorization: Bearer ...'", response.status));
    }
    if (response.status / 100 == 2 || (answer_ && !id.empty())) return absl::OkStatus();
    return absl::FailedPreconditionError(fmt::format(
        "{} got HTTP {}; the URL must be a Streamable HTTP endpoint, which often ends in /mcp",
        method, response.status));
  }

  const McpServer& server_;
  const absl::Time deadline_;
  std::unique_ptr<Child> child_;
  std::string session_id_;
  std::string version_;
  int64_t id_ = 0;
  std::string text_;
  json::Document document_;
  json::Value answer_;
};

absl::Status AddPages(Session& session, Source& source) {
  RETURN_IF_ERROR(session.Open(source.name));
  std::set<std::string> cursors;
  for (std::string cursor; cursors.insert(cursor).second && cursors.size() <= kMaxPages;) {
    ASSIGN_OR_RETURN(const json::Value page, session.ListTools(cursor));
    RETURN_IF_ERROR(AddTools(page, source.tools));
    if (page["nextCursor"].String().empty()) return absl::OkStatus();
    cursor = page["nextCursor"].Raw();
  }
  return absl::UnavailableError("its pages of tools never end");
}

absl::Status AddPluginTools(Source& source, absl::Duration timeout) {
  const std::string script(EmbeddedScripts()[0].contents);
  ASSIGN_OR_RETURN(const std::unique_ptr<Child> node,
                   Child::Start({.arguments = {"node", "--input-type=module", "--eval", script},
                                 .environment = {{"SECATEUR_PLUGIN", source.name}}},
                                "", absl::Now() + timeout));
  json::Document document;
  while (true) {
    ASSIGN_OR_RETURN(const std::string line, node->ReadLine());
    const json::Value answer = document.Parse(line)["secateur"];
    if (answer["error"]) return Invalid("{}", Printable(answer["error"].String()));
    if (answer) return AddTools(answer, source.tools);
  }
}

}  // namespace

absl::StatusOr<Source> ListMcpTools(const McpServer& server, absl::Duration timeout) {
  Source source{.name = server.name};
  Session session(server, absl::Now() + timeout);
  RETURN_IF_ERROR(Within("MCP server " + Printable(server.name), AddPages(session, source)));
  return source;
}

absl::StatusOr<Source> ListPluginTools(const std::string& module, absl::Duration timeout) {
  Source source{.name = module};
  RETURN_IF_ERROR(Within("plugin " + module, AddPluginTools(source, timeout)));
  return source;
}

}  // namespace secateur::audit
