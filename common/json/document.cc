#include "common/json/document.h"

#include <algorithm>

#include <simdjson.h>

#include "common/json/escapes.h"
#include "common/json/memory.h"

namespace secateur::json {
namespace {

constexpr size_t kSmallestCapacity = 4096;
// A larger text would only push all others out of a Memory.
constexpr size_t kLargestRemembered = 16 << 20;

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

// Puts a block's tokens in their place: it starts at byte `at`, and with the token `first`.
void Widen(std::span<const Memory::Token> tokens, uint32_t at, uint32_t first, uint32_t* starts,
           uint32_t* closers) {
  for (size_t i = 0; i < tokens.size(); ++i, ++first) {
    starts[i] = at + tokens[i].offset;
    closers[i] = first + tokens[i].reach;
  }
}

bool IsAtom(std::string_view text) {
  return text == "true" || text == "false" || text == "null" || IsNumber(text);
}

}  // namespace

// simdjson's first stage: it checks UTF-8 and control characters, and finds the tokens. Its second
// stage is of no use here, since it rejects "\ud83d" and 1e400, which providers accept, and copies
// every string while keeping no spans.
struct Document::Indexer {
  std::unique_ptr<simdjson::internal::dom_parser_implementation> stage;
};

Document::Document() : indexer_(std::make_unique<Indexer>()) {}

Document::~Document() = default;

bool Document::Reserve(size_t size) {
  if (size < capacity_) return true;
  // Pages that no token reaches are never touched, so room to spare costs no memory.
  const size_t capacity = std::max(size + size / 2 + 1, kSmallestCapacity);
  capacity_ = 0;
  if (capacity > simdjson::SIMDJSON_MAXSIZE_BYTES ||
      simdjson::get_active_implementation()->create_dom_parser_implementation(
          capacity, 1, indexer_->stage) != simdjson::SUCCESS) {
    return false;
  }
  closers_ = std::make_unique_for_overwrite<uint32_t[]>(capacity);
  joined_starts_ = std::make_unique_for_overwrite<uint32_t[]>(capacity);
  capacity_ = capacity;
  return true;
}

std::span<const uint32_t> Document::Index(std::string_view part) {
  auto& stage = *indexer_->stage;
  if (part.empty() || stage.stage1(reinterpret_cast<const uint8_t*>(part.data()), part.size(),
                                   simdjson::stage1_mode::regular) != simdjson::SUCCESS) {
    return {};
  }
  const Escapes escapes = CheckEscapes(part);
  if (escapes == Escapes::kInvalid) return {};
  escapes_ascii_ = escapes == Escapes::kValidWithAscii;
  return {stage.structural_indexes.get(), stage.n_structural_indexes};
}

Value Document::Parse(std::string_view text) {
  too_complex_ = false;
  if (text.empty() || !Reserve(text.size())) return {};
  // simdjson ends them with the size of the text.
  const std::span<const uint32_t> starts = Index(text);
  text_ = text;
  starts_ = starts.data();
  return CheckGrammar<false>(starts.size()) ? Value(this, 0) : Value();
}

Value Document::Parse(std::string_view text, Memory& memory) {
  if (text.size() < Memory::kSmallestBlockBytes || text.size() > kLargestRemembered)
    return Parse(text);
  if (!Reserve(text.size())) return Parse(text);
  const Memory::Known known = memory.Recall(text);
  uint32_t* const starts = joined_starts_.get();
  uint32_t* const closers = closers_.get();
  uint32_t count = 0;
  uint32_t at = 0;
  bool escapes_ascii = false;
  const auto append = [&](const Memory::Block& block) {
    Widen(block.tokens, at, count, starts + count, closers + count);
    count += block.tokens.size();
    at += known.block_bytes;
    escapes_ascii |= block.escapes_ascii;
  };

  for (const auto& block : known.front.blocks) append(*block);
  // What is new is indexed from the last known token, up to the first one of the known back.
  const uint32_t from = count == 0 ? 0 : starts[--count];
  size_t to = text.size();
  at = text.size();
  for (const auto& block : known.back.blocks) {
    at -= known.block_bytes;
    if (!block->tokens.empty()) to = at + block->tokens.front().offset;
  }
  const std::span<const uint32_t> middle = Index(text.substr(from, to - from));
  std::ranges::transform(middle, starts + count, [from](uint32_t start) { return start + from; });
  std::fill_n(closers + count, middle.size(), 0);
  count += middle.size();
  for (size_t i = known.back.blocks.size(); i-- > 0;) append(*known.back.blocks[i]);
  starts[count] = text.size();

  text_ = text;
  starts_ = starts;
  escapes_ascii_ |= escapes_ascii;
  // The known back may have stood in other surroundings, such as inside a string.
  if (middle.empty() || !CheckGrammar<true>(count)) return Parse(text);
  memory.Learn(text, known, {starts, count}, closers, escapes_ascii_);
  return {this, 0};
}

// While a bracket is open, its slot in `closers_` holds the bracket around it, so the nesting needs
// no stack of its own.
template <bool kTrusting>
bool Document::CheckGrammar(uint32_t count) {
  too_complex_ = count > kMostTokens;
  if (too_complex_) return false;
  constexpr uint32_t kOutside = UINT32_MAX;
  const char* const text = text_.data();
  const uint32_t* const starts = starts_;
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
    const bool opens = first == '{' || first == '[';
    if (kTrusting && opens && closers[token] > token) {
      token = closers[token] + 1;
    } else if (opens) {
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
