#include "agent/dialect/caller.h"

#include "common/base/hash.h"

namespace secateur::agent {

Caller ReadCaller(std::span<const Header> headers) {
  Caller caller{.user_agent = FindHeader(headers, "user-agent")};
  // Claude Code's two, Codex's two, opencode's.
  for (const std::string_view name : {"x-claude-code-session-id", "x-claude-code-agent-id",
                                      "session-id", "thread-id", "x-session-id"}) {
    if (const std::string_view id = FindHeader(headers, name); !id.empty()) {
      caller.session = Mix(caller.session, Hash(id));
    }
  }
  const std::string_view credential = FindHeader(headers, "authorization");
  caller.signs_body = credential.starts_with("AWS4-");
  caller.attested = !FindHeader(headers, "x-oai-attestation").empty();
  return caller;
}

}  // namespace secateur::agent
