#include "common/json/document.h"

#include <algorithm>

#include "common/json/tokens.h"

namespace secateur::json {
namespace {

constexpr size_t kSmallestCapacity = 4096;

bool IsNumber(std::string_view text) {
  size_t at = 0;
  const auto take = [&](char a, char b) {
    const bool found = at < text.size() && (text[at] == a || text[at] == b);
    at += found ? 1 : 0;
    return found;
  };
  const auto take_digits = [&] {
    const size_t from = at;
    while (at < text.size() && text[at] >= '0' && text[at] <= '9') ++at;
    return at > from;
  };
  take('-', '-');
  if (!take('0', '0') && !take_digits()) return false;
  if (take('.', '.') && !take_digits()) return false;
  if (take('e', 'E')) {
    take('+', '-');
    if (!take_digits()) return false;
  }
  return at == text.size();
}

bool IsAtom(std::string_view text) {
  return text == "true" || text == "false" || text == "null" || IsNumber(text);
}

}  // namespace

bool Document::Reserve(size_t size) {
  if (size < capacity_) return true;
  // Pages that no token reaches are never touched, so room to spare costs no memory.
  const size_t capacity = std::max(size + size / 2 + 1, kSmallestCapacity);
  if (capacity > UINT32_MAX) return false;
  capacity_ = 0;
  starts_ = std::make_unique_for_overwrite<uint32_t[]>(capacity + kSpareStarts);
  closers_ = std::make_unique_for_overwrite<uint32_t[]>(capacity);
  capacity_ = capacity;
  return true;
}

Value Document::Parse(std::string_view text) {
  too_complex_ = false;
  if (text.empty() || !Reserve(text.size())) return {};
  const Tokens tokens = TokenFinders().front()(text, starts_.get());
  starts_[tokens.count] = text.size();
  text_ = text;
  escapes_ascii_ = tokens.escapes_ascii;
  return CheckGrammar(tokens.count) ? Value(this, 0) : Value();
}

// While a bracket is open, its slot in `closers_` holds the bracket around it, so the nesting needs
// no stack of its own.
bool Document::CheckGrammar(uint32_t count) {
  too_complex_ = count > kMostTokens;
  if (too_complex_) return false;
  constexpr uint32_t kOutside = UINT32_MAX;
  const char* const text = text_.data();
  const uint32_t* const starts = starts_.get();
  uint32_t* const closers = closers_.get();
  const auto lead = [&](uint32_t token) { return token < count ? text[starts[token]] : '\0'; };

  uint32_t token = 0;
  uint32_t open = kOutside;
  char closer = '\0';
  while (true) {
    if (closer == '}') {
      if (lead(token) != '"' || lead(token + 1) != ':') return false;
      token += 2;
    }
    const char first = lead(token);
    if (first == '{' || first == '[') {
      closers[token] = open;
      open = token++;
      closer = static_cast<char>(first + 2);
      if (lead(token) != closer) continue;
    } else if (first == '"' || (first != '\0' && IsAtom(Scalar(token)))) {
      ++token;
    } else {
      return false;
    }

    for (; open != kOutside && lead(token) == closer; ++token) {
      const uint32_t outer = closers[open];
      closers[open] = token;
      open = outer;
      closer = static_cast<char>(lead(open) + 2);
    }
    if (open == kOutside) return token == count;
    if (lead(token++) != ',') return false;
  }
}

}  // namespace secateur::json
