#include "cli/audit/mcp.h"

#include <algorithm>
#include <set>

#include <absl/time/clock.h>

#include "cli/audit/mcp_transport.h"
#include "common/base/embedded.h"
#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::audit {

std::span<const EmbeddedFile> EmbeddedScripts();

namespace {

constexpr size_t kMaxPages = 10'000;
constexpr const char* kHandshakeVersion = "2025-11-25";
// From this version on there is no handshake, and each request says what it speaks.
constexpr const char* kStatelessVersion = "2026-07-28";
constexpr int64_t kMethodNotFound = -32601;

// One connection to a server. A value that it returns lasts until its next call.
class Connection {
 public:
  Connection(const McpServer& server, absl::Time deadline) : server_(server), deadline_(deadline) {}

  // Returns what the server says of itself; nothing if it has no handshake.
  absl::StatusOr<json::Value> Open() {
    const auto open = server_.url.empty() ? OpenStdio : server_.sse ? OpenSse : OpenStreamableHttp;
    ASSIGN_OR_RETURN(transport_, open(server_, deadline_));
    absl::StatusOr<json::Value> hello = Initialize();
    if (open == OpenStreamableHttp && absl::IsFailedPrecondition(hello.status()) && !answer_) {
      if (OpenedTransport older = OpenSse(server_, deadline_); older.ok()) {
        transport_ = *std::move(older);
        hello = Initialize();
      } else if (absl::IsInvalidArgument(older.status())) {
        return older.status();
      }
    }
    if (absl::IsFailedPrecondition(hello.status())) {
      version_ = kStatelessVersion;
      return json::Value();
    }
    RETURN_IF_ERROR(hello.status());
    version_ = (*hello)["protocolVersion"].String();
    RETURN_IF_ERROR(transport_->Tell(MessageOf("notifications/initialized", "", "")));
    return hello;
  }

  // `cursor` is JSON, or empty for the first page. Nothing if the server has no such method.
  absl::StatusOr<json::Value> ListTools(const std::string& cursor) {
    std::vector<std::string> members;
    if (!cursor.empty()) members.push_back(R"("cursor":)" + cursor);
    if (version_ == kStatelessVersion) {
      members.push_back(fmt::format(R"("_meta":{{"io.modelcontextprotocol/protocolVersion":"{}",)"
                                    R"("io.modelcontextprotocol/clientCapabilities":{{}}}})",
                                    version_));
    }
    absl::StatusOr<json::Value> page = Call("tools/list", Join(members, ","));
    if (cursor.empty() && answer_["error"]["code"].Int() == kMethodNotFound) return json::Value();
    return page;
  }

 private:
  absl::StatusOr<json::Value> Initialize() {
    return Call("initialize", fmt::format(R"("protocolVersion":"{}","capabilities":{{}},)"
                                          R"("clientInfo":{{"name":"secateur","version":"1"}})",
                                          kHandshakeVersion));
  }

  Transport::Message MessageOf(const std::string& method, const std::string& id,
                               const std::string& members) const {
    return {
        method, version_,
        fmt::format(R"({{"jsonrpc":"2.0",{}"method":"{}","params":{{{}}}}})", id, method, members)};
  }

  // FAILED_PRECONDITION if the server refuses.
  absl::StatusOr<json::Value> Call(const std::string& method, const std::string& members) {
    answer_ = {};
    RETURN_IF_ERROR(transport_->Ask(MessageOf(method, fmt::format(R"("id":{},)", ++id_), members),
                                    [&](std::string_view text) { return Receive(text); }));
    if (answer_["result"].IsSet()) return answer_["result"];
    if (!answer_["error"]) return absl::UnavailableError(method + " got no answer; is this MCP?");
    return absl::FailedPreconditionError(
        fmt::format("{} was refused: {}", method, Printable(answer_["error"]["message"].String())));
  }

  // Servers also write logs, notifications and requests of their own.
  bool Receive(std::string_view message) {
    text_ = message;
    const json::Value root = document_.Parse(text_);
    if (!root["method"] && root["id"].Int() == id_) answer_ = root;
    if (root["method"].Is("ping") && root["id"]) {
      const std::string pong =
          fmt::format(R"({{"jsonrpc":"2.0","id":{},"result":{{}}}})", root["id"].Raw());
      transport_->Tell({.version = version_, .text = pong}).IgnoreError();
    }
    return static_cast<bool>(answer_);
  }

  const McpServer& server_;
  const absl::Time deadline_;
  std::unique_ptr<Transport> transport_;
  std::string version_;
  int64_t id_ = 0;
  std::string text_;
  json::Document document_;
  json::Value answer_;
};

absl::Status AddHelpersHeaders(McpServer& server, absl::Time deadline) {
  if (server.headers_command.empty()) return absl::OkStatus();
  cli::Launch launch{
      {"/bin/sh", "-c", R"(eval "$1" | tr -d '\n'; echo)", "sh", server.headers_command},
      server.launch.environment};
  ASSIGN_OR_RETURN(const auto helper, Child::Start(launch, server.folder, deadline));
  ASSIGN_OR_RETURN(const std::string line, helper->ReadLine());
  json::Document document;
  const json::Value headers = document.Parse(line);
  if (!headers.IsObject()) return Invalid("its headersHelper did not print a JSON object");
  for (const json::Value value : headers.Members()) {
    const std::string name = value.Key().String();
    std::erase_if(server.headers,
                  [&](const auto& each) { return EqualsIgnoringCase(each.first, name); });
    server.headers.emplace_back(name, value.String());
  }
  return absl::OkStatus();
}

absl::Status AddPages(McpServer server, absl::Time deadline, Source& source) {
  RETURN_IF_ERROR(AddHelpersHeaders(server, deadline));
  Connection connection(server, deadline);
  ASSIGN_OR_RETURN(const json::Value hello, connection.Open());
  const std::string own_name = hello["serverInfo"]["name"].String();
  if (!own_name.empty() && own_name != source.name) source.name += " (" + own_name + ")";
  // One that declares nothing at all is asked anyway, as some clients do.
  const json::Value offers = hello["capabilities"];
  if (!offers["tools"] && (offers["prompts"] || offers["resources"])) return absl::OkStatus();
  std::set<std::string> cursors;
  for (std::string cursor; cursors.insert(cursor).second && cursors.size() <= kMaxPages;) {
    ASSIGN_OR_RETURN(const json::Value page, connection.ListTools(cursor));
    if (page) RETURN_IF_ERROR(AddTools(page, source.tools));
    if (page["nextCursor"].String().empty()) return absl::OkStatus();
    cursor = page["nextCursor"].Raw();
  }
  return absl::UnavailableError("its pages of tools never end");
}

// Gemini CLI also takes `name(arguments)` for a name.
bool IsOffered(const McpServer& server, const std::string& tool) {
  const auto names_it = [&](const std::string& entry) {
    return entry.substr(0, entry.find('(')) == tool;
  };
  return std::ranges::count(server.excluded_tools, tool) == 0 &&
         (server.only_tools.empty() || std::ranges::any_of(server.only_tools, names_it));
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
  std::string subject = "MCP server " + server.name;
  if (!server.missing.empty()) {
    subject += ", which lacks " + Join(std::vector(server.missing.begin(), server.missing.end()));
  }
  RETURN_IF_ERROR(Within(Printable(subject), AddPages(server, absl::Now() + timeout, source)));
  std::erase_if(source.tools, [&](const Tool& tool) { return !IsOffered(server, tool.name); });
  return source;
}

absl::StatusOr<Source> ListPluginTools(const std::string& module, absl::Duration timeout) {
  Source source{.name = module};
  RETURN_IF_ERROR(Within("plugin " + module, AddPluginTools(source, timeout)));
  return source;
}

}  // namespace secateur::audit
