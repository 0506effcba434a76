#pragma once

#include <array>
#include <string_view>

// The words of the ledger's `lever` and `cause` keys.
namespace secateur::ledger {

// A way of saving.
enum class Lever { kRemove, kDefer, kCompact, kBreakpoints, kKeepWarm };

constexpr std::string_view NameOf(Lever lever) {
  constexpr std::array<std::string_view, 5> kNames = {"remove", "defer", "compact", "breakpoints",
                                                      "keep-warm"};
  return kNames.at(static_cast<size_t>(lever));
}

// Why prompt tokens were not read from the provider's cache.
enum class Cause {
  // The ledger has no rows for this one: it is whatever no other cause accounts for.
  kNewContent,
  kFirstRequest,
  kCompaction,
  kNoBreakpoints,
  kExpired,
  kToolsChanged,
  kToolOrder,
  kSystemChanged,
  kModelChanged,
  kOurEdit,
  kUnknown,
};

struct CauseText {
  std::string_view name;
  // Empty for a cause that cannot be avoided, and so wastes nothing.
  std::string_view fix;
};

// In the order of Cause.
inline constexpr std::array<CauseText, 11> kCauses = {{
    {"new-content", ""},
    {"first-request", ""},
    {"compaction", ""},
    {"no-breakpoints",
     "The program sets no cache markers on what it repeats. Add `cache: [breakpoints]` to its "
     "list, or set markers in the program."},
    {"expired",
     "The cache ran out during a pause. For Claude, add `cache: [keep-warm]` to the list, and "
     "`keep_warm` to "
     "each host's file."},
    {"tools-changed",
     "The tools change during a conversation. Declare them all at its start, and keep their "
     "descriptions fixed."},
    {"tool-order", "The tools come in another order each time. Sort them in the program."},
    {"system-changed",
     "The system prompt differs from one request to the next. Move what varies, such as the time, "
     "into the newest message."},
    {"model-changed",
     "The model changes during a conversation, and each model has its own cache. Switch between "
     "conversations."},
    {"our-edit",
     "The agent changed a running conversation's tools. Change lists without --now, and do not "
     "defer tools that are loaded often."},
    {"unknown",
     "Nothing that the agent compares had changed. Look for edited history, changed thinking "
     "settings, or a gateway that spreads requests over accounts."},
}};

constexpr std::string_view NameOf(Cause cause) {
  return kCauses.at(static_cast<size_t>(cause)).name;
}

// What would stop the waste of the cause with that name; empty if nothing would, or it is not
// known.
constexpr std::string_view FixFor(std::string_view cause) {
  for (const CauseText& text : kCauses) {
    if (text.name == cause) return text.fix;
  }
  return "";
}

}  // namespace secateur::ledger
