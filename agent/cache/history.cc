#include "agent/cache/history.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "agent/cache/lifetimes.h"
#include "common/base/hash.h"

namespace secateur::agent {
namespace {

using ledger::Cause;

// OpenAI rounds a read down to 128 tokens, and a prompt's last few tokens are never cached.
constexpr int64_t kSmallestMiss = 256;
// Two system prompts whose sizes are within one part in this many are taken for one with a detail
// that varies.
constexpr int64_t kAlikeSizes = 50;

int64_t Part(int64_t tokens, double share) {
  return static_cast<int64_t>(static_cast<double>(tokens) * share);
}

int64_t SharedTokens(const CacheUse& use) {
  const PromptOutline& outline = use.notes.outline;
  const int64_t tools = std::min(use.tool_tokens, use.billed.Prompt());
  const auto bytes = std::max<int64_t>(outline.system_bytes + outline.message_bytes, 1);
  return tools + Part(use.billed.Prompt() - tools,
                      static_cast<double>(outline.system_bytes) / static_cast<double>(bytes));
}

// Blames `cause` for what was not read of the first `readable` tokens. False if there is no miss.
bool Blame(const CacheUse& use, int64_t readable, Cause cause, CacheFinding& finding) {
  const int64_t missed = std::min(readable, use.billed.Prompt()) - use.billed.cache_read;
  if (readable < use.minimum_tokens || missed < kSmallestMiss) return false;
  finding.cause = cause;
  finding.missed_tokens = finding.wasted_tokens = missed;
  return true;
}

// For a cause that wastes nothing.
void BlameAll(const CacheUse& use, Cause cause, CacheFinding& finding) {
  finding.missed_tokens = use.billed.Prompt() - use.billed.cache_read;
  if (finding.missed_tokens > 0) finding.cause = cause;
}

}  // namespace

uint64_t CacheHistory::LastRequest::SentTools() const { return Mix(Mix(model, tools), edit); }

std::optional<Cause> CacheHistory::FirstChange(const LastRequest& before, const LastRequest& now) {
  if (before.model != now.model) return Cause::kModelChanged;
  if (before.tool_set != now.tool_set) return Cause::kToolsChanged;
  if (before.tools != now.tools) return Cause::kToolOrder;
  if (before.edit != now.edit) return Cause::kOurEdit;
  if (before.outline.system != now.outline.system && !now.outline.partial) {
    return Cause::kSystemChanged;
  }
  return std::nullopt;
}

void CacheHistory::ExplainTurn(const CacheUse& use, const LastRequest& before,
                               const LastRequest& now, CacheFinding& finding) {
  const std::optional<Cause> change = FirstChange(before, now);
  // With the same tools, a prompt that has shrunk has lost some of its history.
  if (!change && now.prompt_tokens + kSmallestMiss < before.prompt_tokens) {
    return BlameAll(use, Cause::kCompaction, finding);
  }
  finding.extends_last = !change && before.cached_tokens > 0;
  const bool expired = use.start > std::max(before.start + before.lifetime, before.kept_until);
  const bool read_all_cached = use.billed.cache_read + kSmallestMiss > before.cached_tokens;
  // After a long pause a change costs nothing: the cache was cold anyway.
  if (expired && !read_all_cached) {
    Blame(use, before.cached_tokens, Cause::kExpired, finding);
  } else if (change && !expired) {
    Blame(use, before.prompt_tokens, *change, finding);
  } else if (!read_all_cached) {
    Blame(use, before.cached_tokens, Cause::kUnknown, finding);
  } else if (use.needs_markers) {
    Blame(use, before.prompt_tokens, expired ? Cause::kExpired : Cause::kNoBreakpoints, finding);
  }
}

void CacheHistory::ExplainOpening(const CacheUse& use, const LastRequest& now,
                                  CacheFinding& finding) {
  LastRequest& stored = openings_[Mix(use.notes.caller, now.tool_set)];
  const LastRequest before = std::exchange(stored, now);
  const int64_t repeated = Part(now.prompt_tokens, use.notes.shares.repeated);
  if (before.start + before.lifetime >= use.start) {
    const std::optional<Cause> change = FirstChange(before, now);
    const int64_t system_bytes = now.outline.system_bytes;
    const bool alike =
        std::abs(before.outline.system_bytes - system_bytes) <= system_bytes / kAlikeSizes;
    const bool avoidable =
        change == Cause::kToolOrder || (change == Cause::kSystemChanged && alike);
    if (avoidable && Blame(use, now.shared_tokens, *change, finding)) return;
  }
  if (Blame(use, repeated, Cause::kNoBreakpoints, finding)) return;
  BlameAll(use, now.outline.opening ? Cause::kFirstRequest : Cause::kUnknown, finding);
}

void CacheHistory::FindRescue(const CacheUse& use, const LastRequest* before,
                              const LastRequest& now, CacheFinding& finding) {
  SharedStart& start = starts_[now.SentTools()];
  const int64_t read = use.billed.cache_read;
  const bool start_expired = start.expiry < use.start;
  const bool start_kept = start.kept_until >= use.start;
  if (start_expired && !start_kept && now.cached_tokens > 0) start.warm_elsewhere = read > 0;
  if (start.warm_elsewhere) finding.warm_elsewhere_tokens = now.shared_tokens;

  const bool start_rescued = start_expired && start_kept && !start.warm_elsewhere;
  const bool thread_expired = before == nullptr || before->start + before->lifetime < use.start;
  if (thread_expired && before != nullptr && before->kept_until >= use.start) {
    finding.rescued_tokens = std::max<int64_t>(read - (start_rescued ? 0 : now.shared_tokens), 0);
    finding.rescuer = before->keeper;
  } else if (thread_expired && start_rescued) {
    finding.rescued_tokens = std::min(read, now.shared_tokens);
    finding.rescuer = start.keeper;
  }

  if (now.cached_tokens == 0) return;
  start.expiry = std::max(start.expiry, use.start + use.lifetime);
  // A start that was read here, and not written, keeps the lifetime that it was written with.
  if (use.notes.lengthened && (read == 0 || start_kept)) {
    start.kept_until = std::max(start.kept_until, now.kept_until);
    start.keeper = now.keeper;
  }
}

CacheFinding CacheHistory::Note(const CacheUse& use) {
  const PromptOutline& outline = use.notes.outline;
  const int64_t prompt = use.billed.Prompt();
  LastRequest now{
      .start = use.start,
      .lifetime = use.lifetime,
      .kept_until = use.notes.lengthened ? use.start + kLongLifetime : absl::InfinitePast(),
      .keeper = use.notes.levers.keep_warm,
      .model = use.model,
      .tools = use.tools,
      .tool_set = use.tool_set,
      .edit = use.edit,
      .outline = outline,
      .prompt_tokens = prompt,
      .cached_tokens = use.needs_markers ? prompt - use.billed.input : prompt,
      .shared_tokens = SharedTokens(use)};

  CacheFinding finding;
  const LastRequest* before = outline.opening ? nullptr : threads_.Find(use.notes.thread);
  const uint64_t latest = std::exchange(
      lines_[Mix(Mix(use.conversation, use.tool_set), outline.system)], use.notes.thread);
  const LastRequest* ended = before == nullptr && latest != use.notes.thread && !outline.partial
                                 ? threads_.Find(latest)
                                 : nullptr;
  if (before != nullptr) {
    finding.gap = std::max(use.start - before->start, absl::ZeroDuration());
    // The estimate from the shortest prompt is the best.
    if (!FirstChange(*before, now)) now.shared_tokens = before->shared_tokens;
  }
  if (before != nullptr && (outline.partial || outline.messages > before->outline.messages)) {
    ExplainTurn(use, *before, now, finding);
  } else if (before != nullptr && outline.messages < before->outline.messages) {
    BlameAll(use, Cause::kCompaction, finding);
  } else if (ended != nullptr && !ended->outline.opening) {
    finding.replaced_thread = latest;
    BlameAll(use, Cause::kCompaction, finding);
  } else {
    ExplainOpening(use, now, finding);
  }
  FindRescue(use, before, now, finding);
  threads_[use.notes.thread] = std::move(now);
  return finding;
}

void CacheHistory::NotePing(uint64_t thread, absl::Time time) {
  LastRequest* last = threads_.Find(thread);
  if (last == nullptr) return;
  last->kept_until = std::max(last->kept_until, time + last->lifetime);
  SharedStart& start = starts_[last->SentTools()];
  start.kept_until = std::max(start.kept_until, last->kept_until);
  start.keeper = last->keeper;
}

}  // namespace secateur::agent
