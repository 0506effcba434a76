#include "agent/cache/overlay.h"

#include <algorithm>
#include <functional>

namespace secateur::agent {
namespace {

const char* Begin(std::string_view text) { return text.data(); }
const char* End(std::string_view text) { return text.data() + text.size(); }

bool Contains(std::string_view whole, std::string_view part) {
  constexpr std::less_equal<> kInOrder;
  return kInOrder(Begin(whole), Begin(part)) && kInOrder(End(part), End(whole));
}

}  // namespace

Overlay::Overlay(std::string_view original, std::span<const std::string_view> pieces)
    : pieces_(pieces.begin(), pieces.end()) {
  if (pieces_.empty()) pieces_.push_back(original);
  for (const std::string_view piece : pieces_) {
    if (!piece.empty() && Contains(original, piece)) intact_.push_back(piece);
  }
  std::ranges::sort(intact_, {}, Begin);
}

bool Overlay::Intact(std::string_view span) const {
  const auto after = std::ranges::upper_bound(intact_, Begin(span), {}, Begin);
  return after != intact_.begin() && Contains(after[-1], span);
}

void Overlay::Replace(std::string_view span, std::string_view text) {
  const auto place = std::ranges::upper_bound(
      changes_, Begin(span), {}, [](const Change& other) { return Begin(other.span); });
  changes_.insert(place, {span, text});
}

std::vector<std::string_view> Overlay::Gather() const {
  std::vector<std::string_view> gathered;
  const auto add = [&](std::string_view piece) {
    if (!piece.empty()) gathered.push_back(piece);
  };
  for (const std::string_view piece : pieces_) {
    const char* rest = Begin(piece);
    for (const Change& change : changes_) {
      // An insertion at a piece's very start belongs to the piece before.
      if (!Contains(piece, change.span) || End(change.span) == Begin(piece)) continue;
      add({rest, Begin(change.span)});
      add(change.text);
      rest = End(change.span);
    }
    add({rest, End(piece)});
  }
  return gathered;
}

}  // namespace secateur::agent
