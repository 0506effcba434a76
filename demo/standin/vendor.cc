#include "demo/standin/vendor.h"

#include "common/base/status.h"

namespace secateur::standin {
namespace {

constexpr int kMostBreakpoints = 4;

Breakpoint OpenAiBreakpoint(const Json& body) {
  const bool is_long = Text(At(body, "prompt_cache_options", "ttl")) == "12h";
  return is_long ? Breakpoint::kLong : Breakpoint::kShort;
}

}  // namespace

std::string Reply::Id(std::string_view prefix, size_t part) const {
  return fmt::format("{}{:016x}{:08x}", prefix, Mix(id, part), part);
}

std::vector<std::string_view> Deltas(std::string_view text) {
  constexpr size_t kLeastBytes = 12;
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, text.find(' ', kLeastBytes)));
    text.remove_prefix(pieces.back().size());
  }
  return pieces;
}

Json ArgumentsOf(const Call& call) {
  absl::StatusOr<Json> arguments = Parse(call.arguments);
  return arguments.ok() ? *std::move(arguments) : Json(Object());
}

Breakpoint ClaudeBreakpoint(const Json& marker) {
  if (marker.is_null()) return Breakpoint::kNone;
  return Text(At(marker, "ttl")) == "1h" ? Breakpoint::kLong : Breakpoint::kShort;
}

absl::Status CheckClaudeBreakpoints(const Prompt& prompt) {
  int count = 0;
  bool seen_short = false;
  for (const Block& block : prompt.blocks) {
    if (block.breakpoint == Breakpoint::kNone) continue;
    ++count;
    if (block.breakpoint == Breakpoint::kLong && seen_short) {
      return Invalid("a ttl='1h' cache_control block must not come after a ttl='5m' one");
    }
    seen_short |= block.breakpoint == Breakpoint::kShort;
  }
  if (count <= kMostBreakpoints) return absl::OkStatus();
  return Invalid("A maximum of 4 blocks with cache_control may be provided. Found {}.", count);
}

absl::Status ReadClaudeThinking(const Json& thinking, std::string_view betas, Prompt& prompt) {
  const std::string_view type = Text(At(thinking, "type"));
  prompt.thinking_disabled = type == "disabled" || type == "between_tools";
  prompt.binding_controls = betas.find("thinking-binding-controls-") != std::string_view::npos;
  prompt.on_stale_thinking = Text(At(thinking, "block_binding", "prefix_mismatch_behavior"));
  if (Has(thinking, "block_binding") && (!prompt.binding_controls || type != "adaptive")) {
    return Invalid("thinking.block_binding: Extra inputs are not permitted");
  }
  return absl::OkStatus();
}

void AddOpenAiContent(const Json& content, const Json& body, Prompt& prompt) {
  if (!content.is_array()) return prompt.AddValue(content);
  for (const Json& part : Items(content)) {
    if (Has(part, "text")) {
      prompt.AddValue(At(part, "text"));
    } else if (Has(part, "image_url") || Has(part, "file") || Has(part, "file_data")) {
      prompt.AddImage(part);
    } else {
      prompt.AddJson(part);
    }
    if (Has(part, "prompt_cache_breakpoint")) prompt.MarkBreakpoint(OpenAiBreakpoint(body));
  }
}

void MarkImplicitBreakpoint(const Json& body, Prompt& prompt) {
  if (prompt.model.cache == CacheKind::kImplicitBreakpoint &&
      Text(At(body, "prompt_cache_options", "mode")) != "explicit") {
    prompt.MarkBreakpoint(OpenAiBreakpoint(body));
  }
}

Json OpenAiError(int status, std::string_view message) {
  const char* type = status == 429   ? "rate_limit_error"
                     : status >= 500 ? "server_error"
                                     : "invalid_request_error";
  return Object{
      {"error", {{"message", message}, {"type", type}, {"param", nullptr}, {"code", nullptr}}}};
}

}  // namespace secateur::standin
