#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <absl/time/time.h>

#include "agent/cache/notes.h"
#include "agent/cache/state.h"
#include "agent/dialect/request.h"
#include "agent/exchange/exchange.h"

namespace secateur::agent {

// The cache's part in one request: it outlines the prompt, adds or lengthens markers on top of the
// edit of the tools, and holds a copy for pings. Markers change nothing that the model reads, so
// they need no pin, and the lists in force decide. Call it in the order below.
class CacheTurn {
 public:
  // What is known of the request once its tools have been edited.
  struct Facts {
    const Request& request;
    std::string_view text;
    MarkerSyntax syntax = MarkerSyntax::kNone;
    std::string_view client;
    std::string_view model;
    uint64_t conversation = 0;
    // A hash of the tools as they are sent.
    uint64_t tools = 0;
    const CacheLevers& levers;
    // Otherwise no byte of the body may change, and no request like it may be sent.
    bool may_edit = false;
    // False on a flat fee, and where the billing is not known.
    bool pays_by_token = false;
  };

  // `state` is borrowed, and what `head` points to must last until OnResponseHead or OnEnd.
  CacheTurn(CacheState& state, const RequestHead& head, absl::Time start)
      : state_(state), head_(head), start_(start) {}

  // Takes the body that the edit made, and gives the one to send.
  Outgoing OnRequest(const Facts& facts, Outgoing edited);

  // Whether the body that was sent last has markers of ours.
  bool marked() const { return !marked_.empty(); }
  // Returns whether it had, in which case the next one must be the same without them. If that
  // passes, the caller gets no markers for a day.
  bool OnRejection(int status);
  // The status with which a body with our markers was refused; or 0.
  int refused_with() const { return refused_with_; }

  // The pieces that OnRequest was given must still be there.
  void OnResponseHead(const ResponseHead& head);
  CacheNotes OnEnd(const std::optional<pricing::Usage>& usage);

 private:
  void PlaceBreakpoints(const Facts& facts, Overlay& body);
  void PrepareToKeepWarm(const Facts& facts, Overlay& body);

  CacheState& state_;
  const RequestHead head_;
  const absl::Time start_;
  CacheNotes notes_;
  // Set if markers were wanted.
  std::optional<BreakpointPlan> plan_;
  std::vector<std::string_view> marked_;
  std::vector<std::string_view> ping_;
  int refused_with_ = 0;
  bool markers_suspected_ = false;
};

}  // namespace secateur::agent
