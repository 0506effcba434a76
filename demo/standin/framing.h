#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "demo/standin/json.h"

// How a stream's events are laid out as bytes.
namespace secateur::standin {

enum class Framing {
  kSse,
  // SSE that ends with `data: [DONE]`.
  kSseWithDone,
  // One JSON array, sent piecemeal.
  kJsonArray,
  // AWS's binary frames.
  kEventStream,
  // Those frames, each holding an event in base64.
  kWrappedEventStream,
};

struct Event {
  // Empty where the dialect does not name its events.
  std::string name;
  Json data;
  bool is_error = false;
};

std::string_view ContentType(Framing framing);

// One piece for each event, and one for whatever closes the stream.
std::vector<std::string> Frame(Framing framing, const std::vector<Event>& events);
absl::StatusOr<std::vector<Event>> Unframe(Framing framing, std::string_view stream);

}  // namespace secateur::standin
