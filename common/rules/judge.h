#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "common/rules/glob_index.h"
#include "common/rules/selector.h"
#include "common/rules/tool_id.h"
#include "secateur/v1/lists.pb.h"

// What lists do to a tool. The agent's edit, the guard, the gates and every command that explains
// or proposes a list ask here, so that they cannot disagree. `keep` outranks `remove`, which
// outranks `defer`, in whichever lists they stand; and what is still sent may be compacted.
//
// A request can overrule the answer: a tool that it forces stays, for one. That is agent/edit's
// job.
namespace secateur::rules {

// In order of how much each takes away.
enum class Action : uint8_t { kKeep, kCompact, kDefer, kRemove };

enum class Reason : uint8_t {
  // No list names the tool.
  kUnlisted,
  // A list asks for the action: its `keep`, `remove`, `defer` or `compact` has the tool.
  kListed,
  // A list asks for more, but the client finds other tools through this one.
  kLoadsTools,
  // A list asks to defer it, but the model must always see it.
  kNeverDeferred,
};

// "kept", "compacted", "deferred" or "removed".
std::string_view PastTense(Action action);

struct Rewrites {
  bool enums = false;
  bool patterns = false;
  bool schemas = false;
};

struct Verdict {
  Action action = Action::kKeep;
  Reason reason = Reason::kUnlisted;
  // The list that decides, and its entry. Of several, the first by name, which gets the saving.
  // Null with kUnlisted.
  const v1::ToolList* list = nullptr;
  std::string_view entry;
  // For whenever the definition is sent: with kCompact, and with kDefer.
  Rewrites rewrites;
  // The first list that asks for one of them; null if none does.
  const v1::ToolList* compacted_by = nullptr;
};

enum class Modes : uint8_t {
  // What happens: observed lists have no say.
  kAsTheyAre,
  // What is projected: all count as enforced, and of two revisions of a list the later stands.
  kAllEnforced,
};

// Whose request it is. What is left out narrows nothing: every list counts as being for it.
struct Scope {
  // With the host's name as kNameLabel. An agent has only its own lists, and gives none.
  const Labels* host = nullptr;
  std::optional<std::string_view> client;
  // With no query.
  std::optional<std::string_view> path;
  Modes modes = Modes::kAsTheyAre;
};

// Whether the list is for that host, client and path, whatever its mode.
bool Applies(const v1::ToolList& list, const Scope& scope);

// Making one takes time in proportion to the lists' entries; a verdict then takes next to none.
// The lists are borrowed, and verdicts point into them. Thread-safe.
class Judge {
 public:
  Judge(std::span<const v1::ToolList* const> lists, const Scope& scope);
  Judge(const google::protobuf::RepeatedPtrField<v1::ToolList>& lists, const Scope& scope);

  Verdict Of(const ToolId& tool) const;

  // Those that have a say, by name.
  const std::vector<const v1::ToolList*>& lists() const { return lists_; }

 private:
  enum Field : uint8_t { kKeep, kRemove, kDefer, kEnums, kPatterns, kSchemas, kFieldCount };

  struct Entry {
    Field field;
    const v1::ToolList* list;
    std::string_view text;
  };

  std::vector<const v1::ToolList*> lists_;
  // In the order of `lists_`.
  std::vector<Entry> entries_;
  GlobIndex index_;
};

}  // namespace secateur::rules
