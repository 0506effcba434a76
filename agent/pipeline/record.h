#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/time/time.h>

#include "agent/cache/notes.h"
#include "agent/conversation/pin_state.h"
#include "agent/dialect/dialect.h"
#include "agent/edit/cut.h"
#include "agent/exchange/fail_open.h"
#include "agent/pipeline/upstream_trust.h"
#include "common/pricing/usage.h"

// What the request path hands to the accounts. Definitions and samples are for counting tokens in
// memory: they are never stored, logged or reported.
namespace secateur::agent {

struct ListRevision {
  std::string list;
  int64_t revision = 0;
  bool observed = false;
};

enum class Outcome {
  kAnswered,
  // The client left; `usage` is what was seen by then.
  kAbandoned,
  // An error status, an error inside the stream, or no answer.
  kFailed,
};

enum class Resent {
  // The edit was refused.
  kOriginal,
  // Thinking was bound to other tools.
  kEarlierEdit,
  // The cache markers that the agent had added or changed may have been refused.
  kWithoutMarkers,
};

// As users see it.
constexpr std::string_view NameOf(Resent body) {
  if (body == Resent::kWithoutMarkers) return "without_markers";
  return body == Resent::kOriginal ? "original" : "earlier_edit";
}

// A time that the agent sent a request again.
struct Resend {
  // What the provider had answered.
  int status = 0;
  Resent body = Resent::kOriginal;
};

// Why tools that a list defers were sent whole.
enum class NotDeferred {
  kNone,
  // The conversation opened without one.
  kNoLoader,
  // Its model and upstream have no safe way to load a tool.
  kCannotLoad,
};

constexpr std::string_view NameOf(NotDeferred reason) {
  return reason == NotDeferred::kNoLoader ? "no_loader" : "cannot_load";
}

// One finished inference request. Token counting requests make none.
struct RequestRecord {
  absl::Time start;
  absl::Time end;

  // Opaque, and the same for every turn. Empty if the body could not be read.
  std::string conversation;
  PinState pin_state = PinState::kOpening;
  // Such as "claude-code"; "other" if User-Agent tells nothing.
  std::string client;
  // Null if neither its path nor its body told.
  const Dialect* dialect = nullptr;
  std::string upstream;
  std::string host;
  // 0 stands for 443.
  int port = 0;
  // The answer's, else the request's; and the request's, which alone may name a cloud's region.
  std::string model;
  std::string requested_model;
  // A flat-fee login; with `billing_unknown`, a login that may be one.
  bool subscription = false;
  bool billing_unknown = false;
  // The value of each caller's name that the host's file has, in order of name.
  std::vector<std::pair<std::string, std::string>> callers;
  // What `verify` has found at the upstream; null if it has not run.
  std::shared_ptr<const UpstreamTrust> trust;

  // Null if the request offers no tools or could not be read.
  std::shared_ptr<const Manifest> manifest;
  // What the body that was answered lacked; null if it was the client's own.
  std::shared_ptr<const Cut> applied;
  // What observed lists would have taken out besides; null if nothing.
  std::shared_ptr<const Cut> projected;
  // With kMoved, which a load by restoring is too: the edit of the turn before, or null for none.
  std::shared_ptr<const Cut> moved_from;
  // The lists that this conversation runs under; never null. The enforced ones come first, by name.
  std::shared_ptr<const std::vector<ListRevision>> lists;

  // How a conversation that opened with this request would load tools, whether or not a list
  // defers any; kNone if it could not.
  Loading loading = Loading::kNone;
  NotDeferred not_deferred = NotDeferred::kNone;
  // Into the manifest: the deferred tools that the loads in its newest turn name. If there are any,
  // this request is the extra one that loading costs.
  std::vector<size_t> loaded_now;

  int64_t received_bytes = 0;
  int64_t sent_bytes = 0;
  // The request asks for caching in so many words (a breakpoint), and its first breakpoint asks
  // for the long lifetime. OpenAI and Gemini cache unasked.
  bool asks_caching = false;
  bool asks_long_lifetime = false;
  // That breakpoint asks for the cache that organisations share, as Claude Code's direct ones may.
  bool asks_global_cache = false;
  // If a sample was wanted, and the prompt is all text and all in this request: the prompt's
  // text apart from the tools.
  std::optional<std::string> prompt_sample;
  // The messages were not all text, so the sample is the system prompt alone.
  bool sample_is_system_prompt = false;
  CacheNotes cache;

  FailOpen fail_open = FailOpen::kNone;
  std::vector<Resend> resends;
  // The edit was rejected and the original passed.
  bool fallback = false;
  // The client got the provider's "bound to a different conversation".
  bool binding_rejected = false;

  // 0 if no answer came.
  int status = 0;
  Outcome outcome = Outcome::kAnswered;
  std::optional<pricing::Usage> usage;
  // The tools that the answer calls, once for each call, named as in the manifest.
  std::vector<std::string> calls;
};

struct CacheState;

// Thread-safe. Called on the request path, so neither call blocks or throws.
class RecordSink {
 public:
  virtual ~RecordSink() = default;

  // Asked for opening requests: whether to fill in `prompt_sample`, which costs a copy.
  virtual bool WantsSample(const std::string& requested_model) = 0;
  virtual void Book(RequestRecord record) = 0;
  // Null for a sink that takes no part in caching. Then no list's `cache` has any effect.
  virtual CacheState* cache() { return nullptr; }
  // A request was relayed, but a fault of ours kept it from being fully metered.
  virtual void NoteFault(std::string_view /*what*/) {}
};

}  // namespace secateur::agent
