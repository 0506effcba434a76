#pragma once

#include <forward_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/json/document.h"

namespace secateur::json {

// Changes to a JSON text that leave every other byte as it is. They may be made in any order, and
// one that lies inside a span that is replaced or erased has no effect. The caller keeps the
// result valid: nothing is appended to an object whose members are all erased.
class Edits {
 public:
  // `text` is borrowed, and is the text of every value and span that is passed in.
  explicit Edits(std::string_view text) : text_(text) {}
  Edits() = default;

  void Replace(std::string_view span, std::string replacement);
  // The same with no copy: `replacement` must outlive the pieces.
  void ReplaceWithBorrowed(std::string_view span, std::string_view replacement);

  // Takes items out of an array or object, each with one comma. Call it once for a container.
  void Erase(Value container, std::span<const Value> items);

  // Adds `member`, written as `"key":value`, to an object that has members.
  void Append(Value object, std::string_view member);

  // The edited text, in pieces of the original and of this object. At least one piece.
  std::vector<std::string_view> Gather();
  std::string Apply();

 private:
  struct Splice {
    const char* begin;
    const char* end;
    std::string_view replacement;
  };

  std::string_view text_;
  std::vector<Splice> splices_;
  std::forward_list<std::string> replacements_;
};

// An item's bytes: for a member of an object, from its key on.
std::string_view ItemSpan(Value container, Value item);

// The white space and the brace after an object's last member.
std::string_view ObjectTail(Value object);

}  // namespace secateur::json
