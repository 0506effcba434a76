#include "agent/hostfile/callers.h"

#include <algorithm>
#include <string>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/ledger/groups.h"

namespace secateur::agent {
namespace {

bool MayHoldASecret(const std::string& header) {
  return std::ranges::any_of(
      std::initializer_list<const char*>{"authorization", "key", "cookie", "token", "secret"},
      [&](const char* word) { return header.find(word) != std::string::npos; });
}

absl::StatusOr<CallerHeader> ParseCaller(const yaml::Entry& entry) {
  if (!ledger::IsCallerName(entry.key)) {
    return entry.key_node.Error("a name has up to 32 lower-case letters, digits, - and _");
  }
  const yaml::Node& node = entry.value;
  if (!node.is_scalar()) RETURN_IF_ERROR(node.ExpectKeys({"header", "hash", "salt"}));
  const yaml::Node header = node.is_scalar() ? node : node["header"];
  ASSIGN_OR_RETURN(const std::string typed, header.String());
  CallerHeader caller{.name = entry.key, .header = Lowercase(Trim(typed))};
  if (caller.header.empty() || caller.header.find_first_of(": \t") != std::string::npos) {
    return header.Error("give the name of a request header, such as x-team");
  }
  ASSIGN_OR_RETURN(caller.hashed, node["hash"].BoolOr(false));
  ASSIGN_OR_RETURN(caller.salt, node["salt"].StringOr(""));
  if (!caller.hashed && !caller.salt.empty()) return node["salt"].Error("it needs `hash: true`");
  if (!caller.hashed && MayHoldASecret(caller.header)) {
    return header.Error(fmt::format(
        "{0} may hold a credential, which the ledger must not; write {{header: {0}, hash: true}}",
        Printable(caller.header)));
  }
  return caller;
}

}  // namespace

absl::StatusOr<std::vector<CallerHeader>> ParseCallers(const yaml::Node& section) {
  ASSIGN_OR_RETURN(const std::vector<yaml::Entry> entries, section.Entries());
  if (std::ssize(entries) > ledger::kMaxCallerNames) {
    return section.Error(fmt::format("name at most {} headers", ledger::kMaxCallerNames));
  }
  std::vector<CallerHeader> callers;
  for (const yaml::Entry& entry : entries) {
    ASSIGN_OR_RETURN(callers.emplace_back(), ParseCaller(entry));
  }
  std::ranges::sort(callers, {}, &CallerHeader::name);
  return callers;
}

}  // namespace secateur::agent
