#include "demo/standin/thinking.h"

#include <cstring>
#include <optional>

#include <absl/strings/escaping.h>

#include "common/base/status.h"

namespace secateur::standin {
namespace {

struct Signature {
  uint64_t id;
  uint64_t previous;
  uint64_t fingerprint;
  uint64_t seal;
};

uint64_t Seal(const Signature& signature) {
  return Mix(Mix(signature.id, signature.previous), signature.fingerprint);
}

std::optional<Signature> Open(std::string_view text) {
  std::string bytes;
  Signature signature{};
  if (!absl::Base64Unescape({text.data(), text.size()}, &bytes)) return std::nullopt;
  if (bytes.size() != sizeof signature) return std::nullopt;
  std::memcpy(&signature, bytes.data(), sizeof signature);
  if (signature.seal != Seal(signature)) return std::nullopt;
  return signature;
}

bool Refuses(const Prompt& prompt, bool tolerant) {
  if (!prompt.on_stale_thinking.empty()) return prompt.on_stale_thinking == "error";
  return prompt.model.binding == Binding::kRefuses || !tolerant;
}

}  // namespace

ThinkingCheck CheckThinking(Prompt& prompt, bool tolerant) {
  ThinkingCheck check;
  if (prompt.model.binding == Binding::kNone) return check;
  check.dropped = prompt.on_stale_thinking == "drop_block";
  for (const ReplayedThinking& block : prompt.thinking) {
    const std::optional<Signature> signature = Open(block.signature);
    if (!signature) {
      check.status = Invalid("{}: Invalid `signature` in `thinking` block", block.path);
      return check;
    }
    // The oldest blocks may be left out, but none from the middle.
    const bool follows = check.newest == 0 || signature->previous == check.newest;
    const bool stale = !follows || signature->fingerprint != block.fingerprint;
    if (stale) check.stale_paths.push_back(block.path);
    if (stale && check.dropped) {
      prompt.blocks[block.block] = {};
    } else {
      check.newest = signature->id;
    }
  }
  if (!check.stale_paths.empty() && Refuses(prompt, tolerant)) {
    check.status = Invalid(
        "{}: Invalid `signature` in `thinking` block. The block is bound to a different "
        "conversation. Remove the block, or set "
        "`thinking.block_binding.prefix_mismatch_behavior` to \"drop_block\".",
        check.stale_paths.front());
  }
  return check;
}

std::string SignThinking(const Prompt& prompt, const ThinkingCheck& check, uint64_t id) {
  Signature signature{id, check.newest, prompt.fingerprint()};
  signature.seal = Seal(signature);
  return absl::Base64Escape({reinterpret_cast<const char*>(&signature), sizeof signature});
}

}  // namespace secateur::standin
