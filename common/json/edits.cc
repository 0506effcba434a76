#include "common/json/edits.h"

#include <algorithm>
#include <utility>

namespace secateur::json {

std::string_view ItemSpan(Value container, Value item) {
  return {(container.IsObject() ? item.Key() : item).Raw().begin(), item.Raw().end()};
}

std::string_view ObjectTail(Value object) {
  const std::string_view raw = object.Raw();
  return raw.substr(raw.find_last_not_of(" \t\r\n", raw.size() - 2) + 1);
}

void Edits::Replace(std::string_view span, std::string replacement) {
  replacements_.push_front(std::move(replacement));
  ReplaceWithBorrowed(span, replacements_.front());
}

void Edits::ReplaceWithBorrowed(std::string_view span, std::string_view replacement) {
  splices_.push_back({span.begin(), span.end(), replacement});
}

void Edits::Erase(Value container, std::span<const Value> items) {
  std::vector<const char*> doomed;
  doomed.reserve(items.size());
  for (const Value item : items) doomed.push_back(item.Raw().begin());
  std::ranges::sort(doomed);

  // A run of items takes the comma after it or, at the container's end, the one before it.
  const char* run_begin = nullptr;
  const char* run_end = nullptr;
  const char* kept_end = nullptr;
  for (const Value item : container.Items()) {
    const std::string_view span = ItemSpan(container, item);
    if (std::ranges::binary_search(doomed, item.Raw().begin())) {
      if (run_begin == nullptr) run_begin = span.begin();
      run_end = span.end();
    } else {
      if (run_begin != nullptr) splices_.push_back({run_begin, span.begin(), {}});
      run_begin = nullptr;
      kept_end = span.end();
    }
  }
  if (run_begin != nullptr) {
    splices_.push_back({kept_end != nullptr ? kept_end : run_begin, run_end, {}});
  }
}

void Edits::Append(Value object, std::string_view member) {
  Replace(ObjectTail(object).substr(0, 0), std::string(",").append(member));
}

std::vector<std::string_view> Edits::Gather() {
  std::ranges::stable_sort(splices_, [](const Splice& a, const Splice& b) {
    if (a.begin != b.begin) return a.begin < b.begin;
    // An insertion comes before a span that starts there, and a span before those inside it.
    if ((a.begin == a.end) != (b.begin == b.end)) return a.begin == a.end;
    return a.end > b.end;
  });
  std::vector<std::string_view> pieces;
  pieces.reserve(2 * splices_.size() + 1);
  const char* copied = text_.begin();
  for (const Splice& splice : splices_) {
    if (splice.begin < copied) continue;
    if (splice.begin > copied) pieces.emplace_back(copied, splice.begin);
    if (!splice.replacement.empty()) pieces.push_back(splice.replacement);
    copied = splice.end;
  }
  if (copied < text_.end() || pieces.empty()) pieces.emplace_back(copied, text_.end());
  return pieces;
}

std::string Edits::Apply() {
  std::string edited;
  edited.reserve(text_.size());
  for (const std::string_view piece : Gather()) edited += piece;
  return edited;
}

}  // namespace secateur::json
